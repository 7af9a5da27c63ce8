"""HTCondor's own terms: events, job states and ads."""

from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import Any, Self, cast


class _OpenEnum(IntEnum):
    """Takes any number, since a new build of HTCondor may have more than are listed."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        if not isinstance(value, int):
            return None
        member = int.__new__(cls, value)
        member._name_, member._value_ = f"UNKNOWN_{value}", value
        # One object for each number, so that `is` compares them as it does the listed ones.
        return cast(Self, cls._value2member_map_.setdefault(value, member))

    @property
    def is_known(self) -> bool:
        """Whether it is one of the listed numbers."""
        return self.name in type(self).__members__


class Event(_OpenEnum):
    """The names and numbers of HTCondor's JobEventType."""

    SUBMIT = 0
    EXECUTE = 1
    EXECUTABLE_ERROR = 2
    CHECKPOINTED = 3
    JOB_EVICTED = 4
    JOB_TERMINATED = 5
    IMAGE_SIZE = 6
    SHADOW_EXCEPTION = 7
    GENERIC = 8
    JOB_ABORTED = 9
    JOB_SUSPENDED = 10
    JOB_UNSUSPENDED = 11
    JOB_HELD = 12
    JOB_RELEASED = 13
    NODE_EXECUTE = 14
    NODE_TERMINATED = 15
    POST_SCRIPT_TERMINATED = 16
    GLOBUS_SUBMIT = 17
    GLOBUS_SUBMIT_FAILED = 18
    GLOBUS_RESOURCE_UP = 19
    GLOBUS_RESOURCE_DOWN = 20
    REMOTE_ERROR = 21
    JOB_DISCONNECTED = 22
    JOB_RECONNECTED = 23
    JOB_RECONNECT_FAILED = 24
    GRID_RESOURCE_UP = 25
    GRID_RESOURCE_DOWN = 26
    GRID_SUBMIT = 27
    JOB_AD_INFORMATION = 28
    JOB_STATUS_UNKNOWN = 29
    JOB_STATUS_KNOWN = 30
    JOB_STAGE_IN = 31
    JOB_STAGE_OUT = 32
    ATTRIBUTE_UPDATE = 33
    PRESKIP = 34
    CLUSTER_SUBMIT = 35
    CLUSTER_REMOVE = 36
    FACTORY_PAUSED = 37
    FACTORY_RESUMED = 38
    NONE = 39
    FILE_TRANSFER = 40
    RESERVE_SPACE = 41
    RELEASE_SPACE = 42
    FILE_COMPLETE = 43
    FILE_USED = 44
    FILE_REMOVED = 45
    DATAFLOW_JOB_SKIPPED = 46
    COMMON_FILES = 47


ENDINGS = (Event.JOB_TERMINATED, Event.JOB_ABORTED)


class JobStatus(_OpenEnum):
    """The values of a job's JobStatus attribute."""

    IDLE = 1
    RUNNING = 2
    REMOVED = 3
    COMPLETED = 4
    HELD = 5
    TRANSFERRING_OUTPUT = 6
    SUSPENDED = 7
    FAILED = 8
    BLOCKED = 9
    PREPARING = 10


class Ad(Mapping[str, Any]):
    """A ClassAd's attributes. Names ignore case, and an expression stays text."""

    def __init__(self, attributes: Mapping[str, Any]) -> None:
        self._attributes = attributes

    def __getitem__(self, name: str) -> Any:
        if name not in self._attributes:
            name = next((known for known in self._attributes if known.lower() == name.lower()), name)
        value = self._attributes[name]
        # This is how HTCondor's JSON marks an expression.
        if isinstance(value, str) and value.startswith("/Expr(") and value.endswith(")/"):
            return value.removeprefix("/Expr(").removesuffix(")/")
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self._attributes)

    def __len__(self) -> int:
        return len(self._attributes)

    def __repr__(self) -> str:
        return f"Ad({dict(self)})"
