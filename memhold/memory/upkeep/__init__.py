"""Keeping a vault in order: the scan for conflicts and repeats, the report, and the daily run."""
