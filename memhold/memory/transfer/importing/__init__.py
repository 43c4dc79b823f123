"""Importing in batches: the same rights, screening and quota as a save, and a label by which it can be undone."""
