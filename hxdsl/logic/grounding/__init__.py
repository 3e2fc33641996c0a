"""The steps of `grounder.py`: from clauses to facts, their wires and their ground rules."""
