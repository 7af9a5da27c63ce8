"""What a pool and a site are, as validated data."""
