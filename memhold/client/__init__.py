"""What runs on a laptop."""
