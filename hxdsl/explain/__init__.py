"""From an instance to its labels, its symbolic reason and its neural reasons."""
