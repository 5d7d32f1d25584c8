"""A player's games, taken together: recordings -> digests -> a season -> findings -> a page."""
