"""Jobs: submitting them, asking about them, and what must happen to them."""
