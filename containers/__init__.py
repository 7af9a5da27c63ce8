"""Hosts: their images, their isolated network and the control channel into each."""
