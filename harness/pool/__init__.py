"""Host plans turned into running nodes, and the Pool that a test holds."""
