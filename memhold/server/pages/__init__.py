"""What every page shares, and the pages on which a person signs in."""
