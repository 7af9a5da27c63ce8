"""What pytest does for a run that uses pools. `pytest_condor_chaos` loads it on first need."""
