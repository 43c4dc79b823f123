"""From a query to ranked hits and their excerpts."""
