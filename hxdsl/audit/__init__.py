"""Saved explanations checked again, sharing no search with the explainer."""
