"""What must hold in every pool, and the one meaning of recovered, lost and an attempt."""
