"""What happened in a pool: the timeline, what feeds it, and explanations drawn from it."""
