"""The `hxc` command: thin, over the Python API."""
