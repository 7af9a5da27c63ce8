"""Hosts that run HTCondor."""
