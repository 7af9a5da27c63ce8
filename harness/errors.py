"""The one error that is a verdict on the pool."""

import time


class ExpectationFailed(AssertionError):
    """The pool did not do what the test said it must."""

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        self.raised_at = time.monotonic()
