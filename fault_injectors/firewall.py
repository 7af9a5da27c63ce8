"""Dropping a node's packets with nftables."""

import secrets

from containers.features import NFTABLES
from containers.node import Node
from fault_injectors.contract import Undo


def add_rules(node: Node, undo: Undo, incoming: list[str], outgoing: list[str]) -> None:
    """Each call gets a table of its own, so that faults heal in any order."""
    NFTABLES.require(node)
    table = f"inet chaos_{secrets.token_hex(4)}"
    commands = [f"add table {table}"]
    for hook, rules in (("input", incoming), ("output", outgoing)):
        commands.append(f"add chain {table} {hook} {{ type filter hook {hook} priority 0; }}")
        commands += [f"add rule {table} {hook} {rule}" for rule in rules]
    # Adding first makes the deletion succeed even if the table was never made.
    undo.add(node.run, ["nft", "--file", "-"], stdin=f"add table {table}\ndelete table {table}\n")
    node.run(["nft", "--file", "-"], stdin="\n".join(commands) + "\n")
