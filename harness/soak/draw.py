"""Drawing a random plan. The same seed and hosts give the same plan, and a longer one only adds to it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal, NamedTuple, Self

from harness.pool.pool import Pool
from harness.soak.plan import CALM, WARM_UP, Plan, Step, Value
from harness.soak.workload import LEASE

# In pool seconds. The last outlasts the jobs' lease.
DURATIONS = (20, 20, 40, 40, 90, 90, 200, LEASE + 100)
PAIR_CHANCE = 0.4


@dataclass(frozen=True)
class Targets:
    """The targets are the hosts and the user that a plan's faults may hit."""

    manager: str
    access_point: str
    workers: Sequence[str]
    """These are the execute nodes that have no other role."""
    user: str
    has_tokens: bool = True
    controller: str = ""
    file_server: str = ""

    @classmethod
    def of(cls, pool: Pool) -> Self:
        """Find the targets in a pool."""
        spec, manager, access_point = pool.spec, pool.managers[0].name, pool.access_points[0].name
        workers = [node.name for node in pool.execute_nodes if node.name not in (manager, access_point)]
        return cls(
            manager,
            access_point,
            workers,
            spec.submitter,
            has_tokens=not spec.node,  # A site may trust its hosts without a token.
            controller="dc1" if spec.domain else "",
            file_server="fs" if spec.file_server else "",
        )


class FaultChoice(NamedTuple):
    """A choice is one kind of fault, whose `draw` picks the node, the arguments and the duration."""

    scope: Literal["link", "host", "alone"]
    """Only faults of the link and of another host overlap. Others would spoil each other's probes."""
    draw: Callable[[], Step]


def draw_plan(seed: int, targets: Targets, pool_seconds: float) -> Plan:
    """Draw faults for that much pool time, so that every kind comes once before any comes again."""
    random = Random(seed)
    upcoming = _shuffled_rounds(random, _fault_choices(random, targets))
    steps: list[Step] = []
    now = WARM_UP
    scope, step = next(upcoming)
    while now < pool_seconds:
        first_scope, first = scope, step
        episode = [first.model_copy(update={"at": now})]
        scope, step = next(upcoming)
        may_overlap = {first_scope, scope} == {"link", "host"} and first.node != step.node
        if may_overlap and random.random() < PAIR_CHANCE:
            episode.append(step.model_copy(update={"at": now + random.randint(0, first.lasts + 10)}))
            scope, step = next(upcoming)
        steps += episode
        now = max(member.at + member.lasts for member in episode) + CALM
    return Plan(steps=tuple(steps))


def _shuffled_rounds(random: Random, choices: list[FaultChoice]) -> Iterator[tuple[str, Step]]:
    """Yield each choice's scope and a step drawn from it, without end and in a new order every round."""
    while True:
        for choice in random.sample(choices, len(choices)):
            yield choice.scope, choice.draw()


def _fault_choices(random: Random, targets: Targets) -> list[FaultChoice]:
    """BrokenExec is left out: its jobs fail by design, which `check` has a drill for."""
    pick, manager, access_point = random.choice, targets.manager, targets.access_point
    daemons = {"schedd": [access_point], "collector": [manager], "negotiator": [manager]}
    if targets.workers:
        daemons["startd"] = list(targets.workers)

    def lasting(fault: str, node: str, *arguments: Value, peer: str | None = None, **options: Value) -> Step:
        return Step(
            lasts=pick(DURATIONS), fault=fault, node=node, peer=peer, arguments=arguments, options=options
        )

    def killed(node: str, *alternatives: str) -> Step:
        return Step(fault="KilledDaemon", node=node, arguments=tuple(pick(alternatives).split()))

    def dropped(node: str, peer: str) -> Step:
        return Step(fault="DroppedSockets", node=node, peer=peer)

    def frozen(daemon: str) -> Step:
        return lasting("FrozenDaemon", pick(daemons[daemon]), daemon)

    def worker() -> str:
        return pick(targets.workers)

    def host() -> str:
        return pick([manager, access_point, worker()])

    def one_way_partition() -> Step:
        return lasting("Partition", worker(), peer=access_point, direction=pick(["in", "out"]))

    def controller_outage() -> Step:
        return lasting("DomainControllerOutage", targets.controller, pick(["down", "silent"]))

    choices = [
        FaultChoice("host", lambda: killed(access_point, "schedd", "shadow", "schedd shadow")),
        FaultChoice("host", lambda: killed(manager, "collector", "negotiator")),
        FaultChoice("host", lambda: frozen(pick(list(daemons)))),
    ]
    if targets.workers:
        choices += [
            FaultChoice("host", lambda: killed(worker(), "startd", "starter")),
            FaultChoice("host", lambda: lasting("MissingPasswdEntry", worker(), targets.user)),
            FaultChoice("host", lambda: lasting(pick(["UnwritableDirectory", "FullDisk"]), worker())),
            FaultChoice("host", lambda: lasting("ClockSkew", worker(), pick([-900, 900]))),
            FaultChoice("link", lambda: dropped(access_point, worker())),
            FaultChoice("link", lambda: dropped(manager, worker())),
            FaultChoice("link", lambda: lasting("Partition", host())),
            FaultChoice("link", one_way_partition),
            FaultChoice("link", lambda: lasting("PacketLoss", host(), pick([5, 20, 50]))),
            FaultChoice("link", lambda: lasting("Throttle", host(), pick(["64kbit", "1mbit"]))),
            FaultChoice("link", lambda: lasting("DnsOutage", host())),
            FaultChoice("link", lambda: lasting("HostCrash", host())),
        ]
    if targets.workers and targets.has_tokens:
        choices.append(
            FaultChoice("alone", lambda: lasting(pick(["RevokedToken", "ExpiredToken"]), worker()))
        )
    if targets.controller:
        choices.append(FaultChoice("alone", controller_outage))
    if targets.file_server:
        choices.append(FaultChoice("alone", lambda: lasting("ShareOutage", targets.file_server)))
    return choices
