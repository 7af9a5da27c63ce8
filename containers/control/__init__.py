"""The control channel into a node."""
