"""Pools that run a site's own config, with the site built around it."""
