"""A spec's text to a tree."""
