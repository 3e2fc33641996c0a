"""The probability that the rules give an answer, and its gradient. Needs no torch."""
