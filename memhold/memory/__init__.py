"""Use cases on memories. Each takes a principal; none knows HTTP or SQL."""
