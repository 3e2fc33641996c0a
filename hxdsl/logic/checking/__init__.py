"""The steps of `checker.py`: from a tree to typed, stratified clauses."""
