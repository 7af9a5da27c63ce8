"""Samba: the domain, its controllers and members, and the file server."""
