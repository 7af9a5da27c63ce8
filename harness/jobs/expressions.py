"""ClassAd expressions: which attributes they name, and which of their clauses a pair of ads fails."""

import json
import re
from typing import NamedTuple

from containers.node import Node

_ATTRIBUTE = re.compile(r'"(?:\\.|[^"\\])*"|(?<![\w.])(?:(TARGET|MY)\.)?([A-Za-z_]\w*)\b(?!\s*\()', re.I)
_KEYWORDS = ("", "true", "false", "undefined", "error", "is", "isnt")


class Refusal(NamedTuple):
    """The clauses that keep a slot and a job apart."""

    by_slot: list[str]
    by_job: list[str]
    slot_ad: str

    @property
    def clauses(self) -> list[str]:
        """Those of both sides. There are none if the two match."""
        return self.by_slot + self.by_job


def references(expression: str) -> list[tuple[str, str]]:
    """List the attributes that the expression names, each after its scope: "MY", "TARGET" or none."""
    found = _ATTRIBUTE.findall(expression)
    return [(scope.upper(), name) for scope, name in found if name.lower() not in _KEYWORDS]


def attribute_names(ads: str) -> set[str]:
    """Give the names in ads of the long form, in small letters."""
    return {name.lower() for name in re.findall(r"^\w+", ads, re.MULTILINE)}


def false_clauses(node: Node, expression: str, my: str, target: str) -> list[str]:
    """Have the node's own HTCondor find the clauses that are not true of two ads of the long form."""
    request = json.dumps({"expression": expression, "my": my, "target": target})
    return list(json.loads(node.run(["false_clauses.py"], stdin=request).stdout))


def refusal(node: Node, job_ad: str, slot_ad: str) -> Refusal:
    """Try a slot's START and a job's Requirements on each other."""
    by_slot = false_clauses(node, "START", slot_ad, job_ad)
    return Refusal(by_slot, false_clauses(node, "Requirements", job_ad, slot_ad), slot_ad)
