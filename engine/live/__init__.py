"""One match from first byte to result, and the on-air clock."""
