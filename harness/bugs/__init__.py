"""Bug scenarios: telling a bug's symptom from the right behaviour, and judging what was seen."""
