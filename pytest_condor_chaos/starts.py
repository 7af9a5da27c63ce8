"""How the plugin hears of a pool, though the test may import `harness` only as it runs.

Every Pool imports this module, so it does without pytest.
"""

from collections.abc import Callable, Sequence
from typing import Any

listeners: list[Callable[[Any, Sequence[str]], None]] = []


def announce(pool: object, versions: Sequence[str]) -> None:
    """Tell the latest listener that the pool starts, while the run is on those versions."""
    if listeners:
        listeners[-1](pool, versions)
