"""The embedding model and its files."""
