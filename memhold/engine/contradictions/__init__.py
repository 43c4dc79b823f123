"""Rules that tell whether two notes probably disagree. They need no model."""
