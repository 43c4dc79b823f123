"""What a note says of itself: its properties, outline, links and status, in the ways that each tool writes them."""
