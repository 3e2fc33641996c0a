"""Loads what a spec's `data` block names: labelled examples, or whole tasks."""
