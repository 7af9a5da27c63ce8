"""Images: which there are, and how each is built."""
