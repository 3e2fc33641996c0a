"""What the compiler writes and the runtime reads."""
