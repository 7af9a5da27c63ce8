"""A plan of faults, as plain data. docs/soak.md fixes its stored form."""

import inspect
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, ValidationError, model_validator

import fault_injectors
from containers.errors import InvalidInput, unknown
from fault_injectors import Fault, OneShotFault
from harness.pool.pool import Pool
from harness.spec.tables import Table, complaints, parse_data, read_text

# In pool seconds: until the first jobs run, and between faults, in which the pool shows what it does next.
WARM_UP = 120
CALM = 150

FAULTS: dict[str, type[Fault | OneShotFault]] = {
    name: kind
    for name in fault_injectors.__all__
    if issubclass(kind := getattr(fault_injectors, name), Fault | OneShotFault)
    and not inspect.isabstract(kind)
    and name != "Flapping"
}

Seconds = Annotated[int, Field(ge=0, le=10**8)]
Value = str | int | float | bool | tuple[int, ...]


class Step(Table):
    """`fault(node, peer, *arguments, **options)`, from `at` until `at + lasts`."""

    at: Seconds = 0
    lasts: Seconds = 0
    fault: str
    node: str
    peer: str | None = None
    arguments: tuple[Value, ...] = ()
    options: dict[str, Value] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_call(self) -> Self:
        if self.fault not in FAULTS:
            raise unknown("fault", self.fault, FAULTS)
        try:
            inspect.signature(FAULTS[self.fault]).bind(*self.nodes, *self.arguments, **self.options)
        except TypeError as error:
            raise ValueError(f"{self.fault}: {error}.") from None
        return self

    @property
    def nodes(self) -> list[str]:
        return [self.node, *([self.peer] if self.peer else [])]

    def build(self, pool: Pool) -> Fault | OneShotFault:
        """Make the step's fault for that pool."""
        kind = getattr(fault_injectors, self.fault)
        return kind(*(pool[name] for name in self.nodes), *self.arguments, **self.options)  # type: ignore[no-any-return]

    def __str__(self) -> str:
        words = [*self.nodes, *map(str, self.arguments), *(f"{k}={v}" for k, v in self.options.items())]
        return f"{self.fault}({', '.join(words)})" + (f" for {self.lasts} s" if self.lasts else "")


class Action(NamedTuple):
    """Injecting or healing one step, after a wait."""

    wait: int
    kind: Literal["inject", "heal"]
    number: int
    step: Step


class Plan(Table):
    """Faults, and when each is injected and healed."""

    format: Literal[1] = 1
    steps: tuple[Step, ...] = ()
    seconds: Seconds = WARM_UP
    """How long the workload runs if there is no step."""

    def actions(self) -> Iterator[Action]:
        """Each wait counts from the end of the action before, so a slow machine keeps the order."""
        moments: list[tuple[int, int, Literal["inject", "heal"]]] = []
        for number, step in enumerate(self.steps):
            moments += [(step.at, number, "inject"), (step.at + step.lasts, number, "heal")]
        now = 0
        for time, number, kind in sorted(moments, key=lambda moment: moment[:2]):
            yield Action(time - now, kind, number, self.steps[number])
            now = time

    @classmethod
    def of(cls, steps: Sequence[Step], seconds: int = WARM_UP) -> Self:
        """With the gaps closed that other steps have left."""
        moved: list[Step] = []
        shift, busy_until = 0, WARM_UP - CALM
        for step in sorted(steps, key=lambda step: step.at):
            shift = max(shift, step.at - busy_until - CALM)
            moved.append(step.model_copy(update={"at": step.at - shift}))
            busy_until = max(busy_until, step.at - shift + step.lasts)
        return cls(steps=tuple(moved), seconds=seconds)

    def as_json(self) -> str:
        """Give the stored form, with a line for each step."""
        rows = ",\n".join(f"  {step.model_dump_json(exclude_defaults=True)}" for step in self.steps)
        return f'{{"format": {self.format}, "seconds": {self.seconds}, "steps": [\n{rows}\n]}}\n'

    @classmethod
    def read(cls, path: Path) -> Self:
        """Return the plan that is stored in this file."""
        try:
            return cls.model_validate(parse_data(read_text(path, "a plan"), "JSON", path))
        except ValidationError as error:
            raise InvalidInput(f"{path}: {complaints(error)}") from None
