"""Queries on a vault."""
