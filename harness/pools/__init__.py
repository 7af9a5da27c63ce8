"""Pools: their description, start-up, nodes and injections."""
