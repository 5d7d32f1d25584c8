"""From a corpus to a fitted and evaluated model."""
