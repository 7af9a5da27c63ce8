"""The test that a BusyRun runs. Once told that the blow has fallen, it does its best to pass."""

import itertools
from pathlib import Path

from fault_injectors import MissingPasswdEntry, Partition
from harness import Event


def test_busy(pool):
    held = pool.submit(executable="/bin/true", hold=True)
    steps = itertools.cycle(
        [
            lambda: pool.inject(MissingPasswdEntry(pool["ep1"], user="alice")).heal(),
            lambda: held.expect_no_event(Event.EXECUTE, during=0.5),
            lambda: pool.expect_slots("true"),
            lambda: held.expect_held(),
            lambda: pool.submit(executable="/bin/true").expect_completed(),
            lambda: pool.inject(Partition(pool["ep1"])).heal(),
        ]
    )
    Path("working").touch()
    while not Path("struck").exists():
        next(steps)()
