"""The language server and project templates."""
