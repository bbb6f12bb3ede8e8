"""What a tournament shows and writes."""
