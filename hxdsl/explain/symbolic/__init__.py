"""Searches among labelings. They know the circuit, and nothing of networks or values."""
