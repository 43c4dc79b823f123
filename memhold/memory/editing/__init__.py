"""Changing memories: save, update, forget, links, supersession, undo and bulk erasure."""
