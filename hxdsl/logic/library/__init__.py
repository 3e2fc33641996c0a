"""What Scallop has built in: types, operators, functions and aggregators."""
