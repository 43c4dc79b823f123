"""Compares two claims, with one rule for each kind of contradiction."""
