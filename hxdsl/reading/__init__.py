"""Users' files as values: pictures, arrays, tables and instances."""
