"""Finding memories by keywords and by meaning."""
