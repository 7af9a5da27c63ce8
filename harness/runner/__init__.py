"""Running a body on a pool, and turning how it ended into an outcome and an exit status."""
