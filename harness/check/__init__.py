"""`condor-chaos check`: lint, baseline and drills for a site's own config."""
