"""The incremental feature state."""
