"""A throwaway server with an invented team, for a first look."""
