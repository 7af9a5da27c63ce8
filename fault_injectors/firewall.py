"""Dropping a node's packets with nftables."""

import secrets
from collections.abc import Iterable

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


def turn_away(server: Node, undo: Undo, mode: str, packets: str) -> None:
    """Refuse those incoming packets as a host with no such service would, or if "silent", ignore them."""
    refusals = [f"{packets} meta l4proto tcp reject with tcp reset", f"{packets} reject"]
    add_rules(server, undo, [f"{packets} drop"] if mode == "silent" else refusals, [])


def address_set(addresses: Iterable[str]) -> str:
    """Write the values as a set in nftables' syntax."""
    return "{" + ", ".join(addresses) + "}"
