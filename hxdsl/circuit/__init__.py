"""The Boolean circuit of the rules: evaluation, CNF and decision diagram."""
