"""Indexes, ranks and compares text. It knows no principal and no use case."""
