"""Faults in the quality of a host's link to all others."""

import json
import math
import re
from dataclasses import dataclass

from containers.errors import InvalidInput
from containers.features import NETEM, TOKEN_BUCKET
from containers.node import UNUSED_PORT, Node
from fault_injectors.contract import Fault, Undo, links
from fault_injectors.firewall import add_rules

MAX_BYTES_PER_SECOND = 12_500_000
_RATE_UNITS = {"bit": 1 / 8, "kbit": 125, "mbit": 125_000}


def _measure_link(sender: Node, receiver: Node, what: str, amount: int) -> float:
    """See scripts/measure_link.py."""
    command = ["measure_link.py", what, receiver.address, str(UNUSED_PORT), str(amount)]
    return float(sender.run(command).stdout)


def _stray_datagrams(node: Node) -> int:
    """How many datagrams have got through the node's firewall to a port on which nothing listens."""
    counter = node.run(["nstat", "--ignore", "--noupdate", "--zeros", "UdpNoPorts"]).stdout
    return int(counter.split()[-2])


@dataclass
class _LinkFault(Fault):
    def touches(self) -> set[str]:
        # Its probe needs every link to be otherwise whole.
        return links(self.node, self.node.peers)

    @property
    def _peer(self) -> Node:
        return self.node.network.nodes[next(iter(self.node.peers))]

    def _measure(self, what: str, amount: int) -> float:
        return _measure_link(self.node, self._peer, what, amount)

    def _add_queue(self, undo: Undo, *discipline: str) -> None:
        [route] = json.loads(self.node.run(["ip", "-json", "route", "get", self._peer.address]).stdout)
        interface = route["dev"]
        undo.add(self.node.run, ["tc", "qdisc", "del", "dev", interface, "root"], check=False)
        self.node.run(["tc", "qdisc", "add", "dev", interface, "root", *discipline])


@dataclass
class PacketLoss(_LinkFault):
    """That share of the packets that arrive is lost, at random."""

    percent: int

    def validate(self) -> None:
        if not isinstance(self.percent, int) or not 1 <= self.percent <= 99:
            raise InvalidInput(f"{self} needs a whole percentage from 1 to 99. For 100, use Partition.")

    def inject(self, undo: Undo) -> None:
        add_rules(self.node, undo, [f"iif != lo numgen random mod 100 < {self.percent} drop"], [])

    def probe(self) -> bool:
        # So many that all would get through less than once in a million.
        return self._measure("loss", math.ceil(1400 / self.percent)) > 0


@dataclass
class Throttle(_LinkFault):
    """The node sends and receives at most `rate`: bytes a real second, or tc's "800kbit" or "10mbit"."""

    rate: int | str

    @property
    def _bytes_per_second(self) -> int:
        written = re.fullmatch(r"(\d+(?:\.\d+)?) *([km]?bit)?", str(self.rate).lower())
        return int(float(written[1]) * _RATE_UNITS.get(written[2], 1)) if written else 0

    def validate(self) -> None:
        if not 1000 <= self._bytes_per_second <= MAX_BYTES_PER_SECOND:
            raise InvalidInput(f'{self} needs a rate from "8kbit" to "100mbit", or that many bytes a second.')
        TOKEN_BUCKET.require(self.node)

    def inject(self, undo: Undo) -> None:
        rate = self._bytes_per_second
        self._add_queue(
            undo, "tbf", "rate", f"{rate}bps", "burst", str(max(3000, rate // 100)), "latency", "1s"
        )
        # Arriving packets cannot be queued, only dropped. One may be 64 kB, when the kernel has merged some.
        add_rules(
            self.node, undo, [f"iif != lo limit rate over {rate} bytes/second burst 66000 bytes drop"], []
        )

    def probe(self) -> bool:
        return self._measure("backlog", self._bytes_per_second + 20_000) > 0 and self._limits_arrivals()

    def _limits_arrivals(self) -> bool:
        before = _stray_datagrams(self.node)
        # Well above what passes at once, which is a second's worth and the burst.
        sent = _measure_link(self._peer, self.node, "flood", 4 * self._bytes_per_second + 200_000)
        return _stray_datagrams(self.node) - before < 0.9 * sent


@dataclass
class Latency(_LinkFault):
    """Each packet that the node sends is late by that many real seconds."""

    seconds: float

    def validate(self) -> None:
        if not isinstance(self.seconds, int | float) or not 0.01 <= self.seconds <= 10:
            raise InvalidInput(f"{self} needs a delay from 0.01 to 10 seconds.")
        if self.node.network.clock.is_fast:
            raise InvalidInput(f"{self} needs clock=1: on a fast clock, late answers would pass for silence.")
        NETEM.require(self.node)

    def inject(self, undo: Undo) -> None:
        self._add_queue(undo, "netem", "delay", f"{self.seconds * 1000:.0f}ms", "limit", "100000")

    def probe(self) -> bool:
        return self._measure("delay", 5) >= self.seconds
