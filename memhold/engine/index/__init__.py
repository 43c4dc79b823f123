"""A vault's passages, postings and vectors: how they are made, and how they are held in memory."""
