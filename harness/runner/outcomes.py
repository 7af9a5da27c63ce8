"""Exit statuses."""

from enum import IntEnum


class Status(IntEnum):
    OK = 0
    POOL_MISBEHAVED = 1
    BAD_INPUT = 2
    HARNESS_FAILED = 3
    INTERRUPTED = 130
