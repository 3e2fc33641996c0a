"""Scallop: types, strata and grounding to a circuit."""
