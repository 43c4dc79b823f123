"""Reads a note into claims with word lists and rules. Pure, and mostly English."""
