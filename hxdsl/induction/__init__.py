"""Default rules learned from a table."""
