"""The pages of a company sign-in."""
