"""Networks learned from the answers of the rules."""
