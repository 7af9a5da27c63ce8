"""What a fault must provide. `proof` holds it to that."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from typing import ClassVar, ParamSpec, Protocol

from containers.concurrency import attempt, raise_together
from containers.errors import InvalidInput
from containers.node import Node

Arguments = ParamSpec("Arguments")

# Pairs such as (node, "schedd"). A node by itself stands for all of its daemons.
Endangered = Sequence[tuple[Node, str] | Node]


class StepKind(StrEnum):
    """The steps of a fault's life. In a bundle, a step's text begins with its kind."""

    PROBE = "probe"
    INJECTING = "injecting"
    HIT = "hit"
    FIRED = "fired"
    NOT_INJECTED = "not injected"
    ON = "on"
    OFF = "off"
    HEALING = "healing"


BEGINS_EFFECT = (StepKind.INJECTING, StepKind.ON)
# A fault that strikes once is over when it has hit.
ENDS_EFFECT = (StepKind.HIT, StepKind.NOT_INJECTED, StepKind.OFF, StepKind.HEALING)


class Recorder(Protocol):
    """How a fault gets onto its pool's timeline."""

    def step(self, kind: StepKind, detail: str = "") -> None:
        """Record a step of the fault's life."""

    def excusing(self, daemons: Endangered) -> AbstractContextManager[None]:
        """Put the deaths of those daemons down to the fault, for the length of the block."""


class Undo:
    """The steps that heal a fault. Add each before making its change, so that half a fault heals too."""

    def __init__(self) -> None:
        self._steps: list[Callable[[], object]] = []

    def __len__(self) -> int:
        return len(self._steps)

    def add(
        self, step: Callable[Arguments, object], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> None:
        """Call `step` with these arguments on healing."""
        self._steps.append(partial(step, *args, **kwargs))

    def replay(self) -> None:
        """Take every step, the last one first, and then raise whatever failed."""
        steps, self._steps = self._steps, []
        raise_together([attempt(step) for step in reversed(steps)])


def links(node: Node, peers: Iterable[str]) -> set[str]:
    """For `touches`: a fault that cuts a link, or needs it whole, names it like this."""
    return {"the link between {} and {}".format(*sorted((node.name, peer))) for peer in peers}


def require_node(fault: object, candidate: object, kind: type[Node] = Node) -> None:
    """Refuse an argument of the fault that is not a node of that kind."""
    if not isinstance(candidate, kind):
        raise InvalidInput(
            f"{type(fault).__name__} needs a {kind.__name__}, as pool[NAME] gives it, and got {candidate!r}."
        )


@dataclass
class BaseFault:
    """What lasting and one-shot faults have in common."""

    node: Node

    recorder: Recorder = field(init=False, repr=False, compare=False)
    """Set when the fault is injected."""

    target: ClassVar[type[Node]] = Node
    """The kind of node that the fault applies to."""

    def __post_init__(self) -> None:
        require_node(self, self.node, self.target)

    def validate(self) -> None:
        """Raise InvalidInput for arguments that make no sense here, or Unsupported."""

    def touches(self) -> set[str]:
        """What the fault changes, in words. Two faults that touch one thing cannot be active together."""
        return set()

    def endangers(self) -> Endangered:
        """The daemons whose death, while this fault acts, is its doing and so breaks no invariant."""
        return []


class Fault(BaseFault, ABC):
    """A fault that lasts until it is healed."""

    settle_seconds: ClassVar[float] = 2
    """How long the probe may lag behind injecting and healing."""

    @abstractmethod
    def inject(self, undo: Undo) -> None:
        """Make the change, and tell `undo` how to take it back."""

    @abstractmethod
    def probe(self) -> bool:
        """Whether the fault is in effect. Try what its victim would try; do not look for your own change."""


class OneShotFault(BaseFault, ABC):
    """A fault that is over once it has struck."""

    @abstractmethod
    def strike(self, undo: Undo) -> int:
        """Act, and return how many things were seen to be hit."""
