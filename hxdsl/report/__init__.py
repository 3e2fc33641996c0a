"""Explanations for people: terminal, PNG and HTML."""
