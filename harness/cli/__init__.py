"""The `condor-chaos` command."""
