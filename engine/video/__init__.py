"""The overlay as a video, in step with a cast that is already recorded."""
