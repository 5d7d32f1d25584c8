"""From paths to matches: one, many, the process pool and the cache."""
