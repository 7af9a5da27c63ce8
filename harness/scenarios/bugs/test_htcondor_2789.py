"""A startd runs jobs in an EXECUTE folder that is root's and that anyone can write to."""

import pytest

from fault_injectors import KilledDaemon
from harness import Bug, Event, Pool, has_events, has_line


@pytest.mark.known_results(reproduced=["23.9.6"], fixed=["25.14.1"])
def test_startd_refuses_a_world_writable_execute_folder(pool: Pool, bug: Bug) -> None:
    node = pool["ep1"]
    folder, first_start = node.param("EXECUTE"), pool.slots()[0]["DaemonStartTime"]
    node.run(["chown", "root:root", folder])
    node.run(["chmod", "1777", folder])

    pool.inject(KilledDaemon(node, "startd"))  # It checks the folder when it starts.
    pool.expect_slots(f"DaemonStartTime > {first_start}")
    job = pool.submit(executable="/bin/true")

    def is_still_unsafe() -> bool:
        return node.run(["stat", "--printf=%U %a", folder]).stdout == "root 1777"

    def slot_is_broken() -> bool:
        return bool(pool.slots("SlotBrokenCode > 0"))

    bug.decide(
        reproduced=lambda: has_events(job, Event.EXECUTE) and is_still_unsafe(),
        fixed=lambda: slot_is_broken() and has_line(node.log("Startd"), "Execute directory .* is invalid"),
    )
    if bug.verdict == "fixed":
        job.expect_no_event(Event.EXECUTE, during=2)
