"""Age of Empires II recordings."""
