"""Turns results into what a template shows: markup, wording and geometry. Nothing here reads a database."""
