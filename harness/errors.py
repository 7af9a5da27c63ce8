"""The one error that is a verdict on the pool."""


class ExpectationFailed(AssertionError):
    """The pool did not do what the test said it must."""
