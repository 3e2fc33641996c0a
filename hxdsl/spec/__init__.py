"""A spec's tree checked and lowered: names, shapes and defaults."""
