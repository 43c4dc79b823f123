"""Queries on the accounts database."""
