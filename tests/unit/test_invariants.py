"""Each invariant against a history that breaks it, and against the nearest one that does not."""

from datetime import UTC, datetime, timedelta

import pytest

from harness.invariants import INVARIANTS, violations
from harness.invariants.history import FinalState, History, JobKey, Run
from harness.timeline.timeline import FaultStep, JobEvent, LogLine
from harness.timeline.vocabulary import Ad, Event

JOB = JobKey("ap", "1.0")
KILLED = "The SCHEDD (pid 7) died due to signal 9 (Killed)"


def history(*story, **state):
    """Event numbers in a string, a fault's (step, endangered node), or [a line of ap's MasterLog]."""
    entries = []
    for part in story:
        for item in part.split() if isinstance(part, str) else [part]:
            position = len(entries)
            time = datetime(2030, 1, 1, tzinfo=UTC) + timedelta(minutes=position)
            if item == "again":
                last = entries[-1]
                entries.append(JobEvent(position, time, *JOB, last.type, last.ad, ""))
            elif isinstance(item, str):
                number, _, code = item.partition(":")
                ad = Ad({"ReturnValue": int(code or 0), "Detail": position})
                entries.append(JobEvent(position, time, *JOB, Event(int(number)), ad, ""))
            elif isinstance(item, tuple):
                entries.append(FaultStep(position, time, "Fault", item[0], "ep1", frozenset(item[1:])))
            else:
                entries.append(LogLine(position, time, "ap", "/log/MasterLog", item[0]))
    return History(entries, FinalState(**state))


def ran(*spans, result="r"):
    return {JOB: [Run(f"ep{n}", began, ended, result) for n, (began, ended) in enumerate(spans)]}


BROKEN = [
    ("job-lost", history("0 1", in_schedd={JOB: False})),
    ("job-lost", history("0 1 5", runs=ran((0, 1)), delivered={JOB: ""})),
    ("job-lost", history("0 1 5", runs=ran((0, 1), result=""), delivered={JOB: "r"})),
    ("job-lost", history("0 1 5:1", runs=ran((0, 1)), delivered={JOB: "r"})),
    ("job-lost", history("0 1 5:1", dags=[JOB])),
    ("double-run", history("0 1 22 24 4 1", runs=ran((0, 5), (4, 9)))),
    ("unexplained-rerun", history("0 1 22 23 1")),
    ("unexplained-rerun", history("0 1", ("injecting", "ep1"), "1")),
    ("unexplained-rerun", history("0 1 5", runs=ran((0, 1), (2, 3)))),
    ("event-order", history("1 0")),
    ("event-order", history("0 1 5 1")),
    ("event-order", history("0 12 1")),
    ("event-order", history("0 1 23")),
    ("event-order", history("0 1 11")),
    ("reconnect-storm", history("0 1", ("injecting",), ("hit 1",), "22 23 " * 4)),
    ("restart-storm", history("0", "21 4 " * 10)),
    ("restart-storm", history("0", ("injecting",), ("healing",), "7 " * 10)),
    ("daemon-crash", history([KILLED])),
    ("daemon-crash", history(["The SCHEDD (pid 7) exited with status 4"])),
    ("daemon-crash", history(["The SCHEDD (pid 7) was killed because it was no longer responding"])),
    ("daemon-crash", history(("injecting", "ep1"), [KILLED])),
    ("daemon-crash", history(("injecting", "ap"), ("healing", "ap"), [KILLED])),
    ("daemon-crash", history([KILLED], ("injecting", "ap"))),
    ("daemon-crash", history(("injecting", "ap"), ["Caught signal 11: si_code=1"])),
    ("leftovers", history(claims=["slot1_1@ep1"])),
    ("leftovers", history(sandboxes=["ep1:/execute/dir_7"])),
    ("no-recovery", history("0", unfinished=[JOB], claims=["slot1_1@ep1"])),
    ("no-recovery", history(silent=["startd on ep1"])),
]

SOUND = [
    history("0 1"),  # The schedd gave no answer, so nothing is known.
    history("0 1", in_schedd={JOB: True}),
    history("0 1 5", in_schedd={JOB: False}, runs=ran((0, 1)), delivered={JOB: "r"}),
    history("0 1 22 24 4 1", runs=ran((0, 4), (4, 9))),
    history("0 again 1 again 22 23 again 5 again 9"),
    history("0 1 12 13 1 10 11 5"),
    history("0 13 1 5"),  # Submitted on hold.
    history("0 1", ("injecting", "ap"), ("hit 1", "ap"), "1 5"),
    history("0 1", "22 23 " * 3),
    history("0 1", *[("injecting",), ("hit 1",), "22 23"] * 6),
    history("0", "7 4 " * 9),
    history("0", ("injecting",), "21 4 " * 50, ("healing",), "21 4 1 5"),
    history(("injecting", "ap"), ("hit 1", "ap"), [KILLED]),
    history(["The SCHEDD (pid 7) exited with status 0"]),
]


@pytest.mark.parametrize(("name", "broken"), BROKEN)
def test_a_history_breaks_just_its_own_invariant(name, broken):
    assert {violation.invariant for violation in violations(broken)} == {name}
    assert not violations(broken, allowed=[name])


def test_every_invariant_has_a_history_that_breaks_it():
    assert {name for name, _ in BROKEN} == set(INVARIANTS)


@pytest.mark.parametrize("sound", SOUND)
def test_a_sound_history_breaks_none(sound):
    assert violations(sound) == []
