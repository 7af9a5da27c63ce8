"""What a fault must provide. `proof` holds it to that."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, ParamSpec

from containers.concurrency import attempt, raise_together
from containers.errors import InvalidInput
from containers.node import Node

Arguments = ParamSpec("Arguments")

# Pairs such as (node, "schedd"). A node by itself stands for all of its daemons.
Endangered = Sequence[tuple[Node, str] | Node]


class Undo:
    """The steps that heal a fault. Add each before making its change, so that half a fault heals too."""

    def __init__(self) -> None:
        self._steps: list[Callable[[], object]] = []

    def add(
        self, step: Callable[Arguments, object], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> None:
        self._steps.append(partial(step, *args, **kwargs))

    def replay(self) -> None:
        steps, self._steps = self._steps, []
        raise_together([attempt(step) for step in reversed(steps)])


def links(node: Node, peers: Iterable[str]) -> set[str]:
    """For `touches`: a fault that cuts a link, or needs it whole, names it like this."""
    return {"the link between {} and {}".format(*sorted((node.name, peer))) for peer in peers}


def require_node(fault: object, candidate: object, kind: type[Node] = Node) -> None:
    if not isinstance(candidate, kind):
        raise InvalidInput(
            f"{type(fault).__name__} needs a {kind.__name__}, as pool[NAME] gives it, and got {candidate!r}."
        )


@dataclass
class BaseFault:
    node: Node

    record: Callable[[str], object] = field(init=False, repr=False, compare=False)
    """Puts a step on the timeline. Set when the fault is injected."""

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
    def inject(self, undo: Undo) -> None: ...

    @abstractmethod
    def probe(self) -> bool:
        """Whether the fault is in effect. Try what its victim would try; do not look for your own change."""


class OneShotFault(BaseFault, ABC):
    """A fault that is over once it has struck."""

    @abstractmethod
    def strike(self, undo: Undo) -> int:
        """Act, and return how many things were seen to be hit."""
