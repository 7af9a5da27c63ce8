from datetime import UTC, datetime

from harness import Event, Mark
from harness.scenarios.measures import Throughput, throughput
from harness.timeline.timeline import Timeline


def test_throughput_of_one_failed_start_and_one_job():
    timeline = Timeline()
    changes = {
        0: "Changing state: Owner -> Claimed",
        1: "Changing activity: Idle -> Busy",
        11: "Changing activity: Busy -> Idle",
        13: "Changing activity: Idle -> Busy",
        20: "Changing state and activity: Claimed/Busy -> Preempting/Killing",
    }
    timeline.add_lines(
        "ep1", [("StartLog", f"01/01/30 00:00:{s:02} slot1_1: {text}") for s, text in changes.items()]
    )
    for second, kind in {11: Event.JOB_EVICTED, 14: Event.EXECUTE, 20: Event.JOB_TERMINATED}.items():
        ad = {"Cluster": 1, "Proc": 0, "EventTypeNumber": kind, "EventTime": f"2030-01-01T00:00:{second}"}
        timeline.add_event("ap", ad, "")
    start, end = (
        Mark(at, datetime(2030, 1, 1, 0, 0, second, tzinfo=UTC)) for at, second in ((0, 0), (8, 30))
    )

    assert throughput(timeline, start, end) == Throughput(
        finished=1, failed_starts=1, wasted_busy=11, wasted_idle=3
    )
