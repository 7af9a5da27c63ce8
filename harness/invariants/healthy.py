"""What a pool was like before anything was done to it, and so has to be like again."""

import re
from collections.abc import Sequence
from contextlib import suppress

from containers.condor.node import CondorNode
from harness.jobs.queue import QueryFailed, ask
from harness.timeline.monitor import Monitor


class HealthyPool:
    """Made when the pool is ready."""

    def __init__(self, monitor: Monitor, managers: Sequence[CondorNode]) -> None:
        self._managers = managers
        self.daemons = {node: set(daemons.values()) for node, daemons in monitor.running.items()}
        self.listed = {manager: set(listed_by(manager)) for manager in managers}
        """The type and machine of each schedd and startd that each collector knew."""
        self.slot_ads: list[str] = []
        self.note_slots()

    def note_slots(self) -> None:
        """Keep the slots' ads as they are now too. A node's first ad may lack what its health check adds."""
        for manager in self._managers:
            with suppress(QueryFailed):
                ads = _ask_own_collector(manager, "-long")
                self.slot_ads += filter(str.strip, ads.split("\n\n"))

    def slots_of(self, node: CondorNode) -> list[str]:
        """Give the ads that are kept of the node's slots, the latest first."""
        machine = re.compile(rf'^Machine = "{re.escape(node.machine)}"$', re.MULTILINE | re.IGNORECASE)
        return list(filter(machine.search, reversed(self.slot_ads)))


def listed_by(manager: CondorNode) -> dict[tuple[str, str], int]:
    """Ask when the manager's own collector last heard from each schedd and startd, by type and machine."""
    chosen = 'member(MyType, {"Machine", "Scheduler"})'
    rows = _ask_own_collector(
        manager, "-any", "-constraint", chosen, "-af", "LastHeardFrom", "MyType", "Machine"
    )
    return {
        (kind, machine.lower()): int(heard)
        for heard, kind, machine in sorted(map(str.split, rows.splitlines()))
    }


def _ask_own_collector(manager: CondorNode, *options: str) -> str:
    """With several managers, the tool would ask any of them."""
    script = (
        'read -r own < "$(condor_config_val COLLECTOR_ADDRESS_FILE)" && exec condor_status -pool "$own" "$@"'
    )
    return ask(manager, "sh", "-c", script, "sh", *options)
