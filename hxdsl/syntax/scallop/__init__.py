"""Scallop's text to a tree, and back."""
