"""StarCraft II replays."""
