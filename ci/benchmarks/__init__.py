"""Each benchmark is a generator of report lines."""
