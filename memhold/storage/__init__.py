"""Records, queries and the back ends that run them. All SQL lives here."""
