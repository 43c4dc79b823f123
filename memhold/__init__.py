"""The memory that a team's AI agents share."""

__version__ = "0.1.0"
