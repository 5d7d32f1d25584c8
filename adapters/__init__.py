"""Bytes of some game in, game-neutral events out. Knows nothing of features or models."""
