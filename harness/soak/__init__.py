"""Random faults over a steady workload, and the smallest plan that breaks an invariant."""
