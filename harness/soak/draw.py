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
    manager: str
    access_point: str
    workers: Sequence[str]
    """Execute nodes that have no other role."""
    user: str
    has_tokens: bool = True
    controller: str = ""
    file_server: str = ""

    @classmethod
    def of(cls, pool: Pool) -> Self:
        spec, manager, access_point = pool.spec, pool["cm"].name, pool["ap"].name
        workers = [node.name for node in pool.execute_nodes if node.name not in (manager, access_point)]
        # A site may trust its hosts without a token.
        return cls(
            manager,
            access_point,
            workers,
            spec.submitter,
            not spec.node,
            "dc1" * bool(spec.domain),
            "fs" * bool(spec.file_server),
        )


class Card(NamedTuple):
    lane: Literal["link", "host", "alone"]
    """Only faults of the link and of another host overlap. Others would spoil each other's probes."""
    draw: Callable[[], Step]


def draw_plan(seed: int, targets: Targets, pool_seconds: float) -> Plan:
    """Cards are dealt from a shuffled deck, so every kind of fault comes once before any comes again."""
    random = Random(seed)
    hand, steps, now = _dealt(random, _deck(random, targets)), list[Step](), WARM_UP
    card, step = next(hand)
    while now < pool_seconds:
        episode = [step.model_copy(update={"at": now})]
        (first_card, first), (card, step) = (card, step), next(hand)
        fits = {first_card.lane, card.lane} == {"link", "host"} and first.node != step.node
        if fits and random.random() < PAIR_CHANCE:
            episode.append(step.model_copy(update={"at": now + random.randint(0, first.lasts + 10)}))
            card, step = next(hand)
        steps += episode
        now = max(member.at + member.lasts for member in episode) + CALM
    return Plan(steps=tuple(steps))


def _dealt(random: Random, deck: list[Card]) -> Iterator[tuple[Card, Step]]:
    while True:
        for card in random.sample(deck, len(deck)):
            yield card, card.draw()


def _deck(random: Random, targets: Targets) -> list[Card]:
    """BrokenExec is left out: its jobs fail by design, which `check` has a drill for."""
    pick, manager, access_point = random.choice, targets.manager, targets.access_point
    daemons = {"schedd": [access_point], "collector": [manager], "negotiator": [manager]}
    daemons |= {"startd": list(targets.workers)} if targets.workers else {}

    def lasting(fault: str, node: str, *arguments: Value, peer: str | None = None, **options: Value) -> Step:
        return Step(
            lasts=pick(DURATIONS), fault=fault, node=node, peer=peer, arguments=arguments, options=options
        )

    def killed(node: str, *choices: str) -> Step:
        return Step(fault="KilledDaemon", node=node, arguments=tuple(pick(choices).split()))

    def dropped(node: str, peer: str) -> Step:
        return Step(fault="DroppedSockets", node=node, peer=peer)

    def frozen(daemon: str) -> Step:
        return lasting("FrozenDaemon", pick(daemons[daemon]), daemon)

    def worker() -> str:
        return pick(targets.workers)

    def host() -> str:
        return pick([manager, access_point, worker()])

    deck = [
        Card("host", lambda: killed(access_point, "schedd", "shadow", "schedd shadow")),
        Card("host", lambda: killed(manager, "collector", "negotiator")),
        Card("host", lambda: frozen(pick(list(daemons)))),
    ]
    if targets.workers:
        deck += [
            Card("host", lambda: killed(worker(), "startd", "starter")),
            Card("host", lambda: lasting("MissingPasswdEntry", worker(), targets.user)),
            Card("host", lambda: lasting(pick(["UnwritableDirectory", "FullDisk"]), worker())),
            Card("host", lambda: lasting("ClockSkew", worker(), pick([-900, 900]))),
            Card("link", lambda: dropped(access_point, worker())),
            Card("link", lambda: dropped(manager, worker())),
            Card("link", lambda: lasting("Partition", host())),
            Card(
                "link",
                lambda: lasting("Partition", worker(), peer=access_point, direction=pick(["in", "out"])),
            ),
            Card("link", lambda: lasting("PacketLoss", host(), pick([5, 20, 50]))),
            Card("link", lambda: lasting("Throttle", host(), pick(["64kbit", "1mbit"]))),
            Card("link", lambda: lasting("DnsOutage", host())),
            Card("link", lambda: lasting("HostCrash", host())),
        ]
    if targets.workers and targets.has_tokens:
        deck.append(Card("alone", lambda: lasting(pick(["RevokedToken", "ExpiredToken"]), worker())))
    if targets.controller:
        deck.append(
            Card(
                "alone",
                lambda: lasting("DomainControllerOutage", targets.controller, pick(["down", "silent"])),
            )
        )
    if targets.file_server:
        deck.append(Card("alone", lambda: lasting("ShareOutage", targets.file_server)))
    return deck
