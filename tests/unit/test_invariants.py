"""Each invariant against a timeline that breaks it, and against the nearest one that does not."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fault_injectors.contract import StepKind
from harness.invariants.facts import FinalState, Run
from harness.invariants.history import History
from harness.jobs.job import JobKey
from harness.spec.pool import INVARIANTS
from harness.timeline.timeline import DaemonGone, Excuse, Timeline

JOB = JobKey("ap", "1.0")
KILLED = ["The SCHEDD (pid 7) died due to signal 9 (Killed)"]
STARTER_KILLED = ["Starter pid 51 died on signal 9 (signal 9 (Killed))"]
ASSERTION = ['ERROR "Assertion ERROR on (result)" at line 1 in file shadow.cpp']
GONE = DaemonGone("ap", "SCHEDD", 7)
INJECTING, HIT, HEALING = StepKind.INJECTING, StepKind.HIT, StepKind.HEALING


def tell(timeline, part):
    """A part is event numbers in a string, a fault's step, [a line of ap's shadow or master], or a remark."""
    if isinstance(part, StepKind):
        timeline.add_fault_step("ep1", "Fault", part)
    elif isinstance(part, list):
        timeline.add_lines("ap", [("/log/any", part[0])], lambda _: "SHADOW")
    elif not isinstance(part, str):
        timeline.add_remark(part)
    else:
        for word in part.split():
            if word == "again":
                timeline.add_event("ap", dict(timeline.events_of(*JOB)[-1].ad), "")
                continue
            number, _, code = word.partition(":")
            time = datetime(2030, 1, 1, tzinfo=UTC) + timedelta(minutes=len(timeline))
            ad = {"Cluster": 1, "Proc": 0, "EventTypeNumber": int(number), "EventTime": time.isoformat()}
            ad |= {"ReturnValue": int(code or 0), "TerminatedAndRequeued": number == "4" and bool(code)}
            timeline.add_event("ap", ad, "")


def story(*parts, **state):
    return parts, FinalState(**state)


def broken_by(parts, state, allowed=()):
    timeline = Timeline()
    for part in parts:
        tell(timeline, part)
    return {violation.invariant for violation in History(timeline).violations(state, allowed)}


def excusing(daemon, *parts, node="ap"):
    return Excuse(node, daemon, begins=True), *parts, Excuse(node, daemon, begins=False)


def ran(*spans):
    return {JOB: [Run(f"ep{n}", began, ended) for n, (began, ended) in enumerate(spans)]}


BROKEN = [
    ("job-lost", story("0 1", vanished=[JOB])),
    ("job-lost", story("0 0")),
    ("job-lost", story("0 1 5", delivered={JOB: False})),
    ("job-lost", story("0 1 5:1", delivered={JOB: True})),
    ("job-lost", story("0 1 9:1", delivered={JOB: True})),
    ("double-run", story("0 1 22 24 4 1", runs=ran((0, 5), (4, 9)))),
    ("unexplained-rerun", story("0 1 22 23 1")),
    ("unexplained-rerun", story("0 1 1")),
    ("unexplained-rerun", story("0 1", *excusing("", node="ep1"), "1")),
    ("unexplained-rerun", story("0 1", *excusing("CREDD"), "1")),
    ("unexplained-rerun", story(*excusing("SHADOW"), "0 1 1")),
    ("unexplained-rerun", story("0 1 5", runs=ran((0, 1), (2, 3)))),
    ("event-order", story("1 0")),
    ("event-order", story("0 1 5 1")),
    ("event-order", story("0 12 1")),
    ("event-order", story("0 1 23")),
    ("event-order", story("0 1 11")),
    ("reconnect-storm", story("0 1", INJECTING, HIT, "22 23 " * 4)),
    ("restart-storm", story("0", "21 4 " * 10)),
    ("restart-storm", story("0", INJECTING, HEALING, "7 " * 10)),
    ("restart-storm", story("0", "1 4:1 " * 3, max_retries={JOB: 2})),
    ("restart-storm", story("0", "12 13 " * 10)),
    ("daemon-crash", story(KILLED)),
    ("daemon-crash", story(["procd (pid = 52) exited unexpectedly with status 139"])),
    ("daemon-crash", story(STARTER_KILLED)),
    ("daemon-crash", story(GONE)),
    ("daemon-crash", story(DaemonGone("ap", "MASTER", 6))),
    ("daemon-crash", story(["**** condor_master (condor_MASTER) pid 6 EXITING WITH STATUS 44"])),
    ("daemon-crash", story(["The SCHEDD (pid 7) exited with status 4"])),
    ("daemon-crash", story(["The SCHEDD (pid 7) exited with status 100"])),
    ("daemon-crash", story(["The SCHEDD (pid 7) was killed because it was no longer responding"])),
    ("daemon-crash", story(["Shadow pid 61 died with signal 6 (Aborted)"])),
    ("daemon-crash", story(["Starter pid 51 died on signal 6 (signal 6 (Aborted))"])),
    ("daemon-crash", story(*excusing("SCHEDD", ASSERTION))),
    ("daemon-crash", story(*excusing("", KILLED, node="ep1"))),
    ("daemon-crash", story(*excusing("CREDD", KILLED, GONE))),
    ("daemon-crash", story(*excusing("SCHEDD"), KILLED)),
    ("daemon-crash", story(KILLED, *excusing("SCHEDD", GONE))),
    ("daemon-crash", story(GONE, *excusing("SCHEDD", KILLED))),
    ("daemon-crash", story(*excusing("", ["Caught signal 11: si_code=1"]))),
]

SOUND = [
    story("0 1"),
    story("0 1 5", runs=ran((0, 1)), delivered={JOB: True}),
    story("0 1 22 24 4 1", runs=ran((0, 4), (4, 9))),
    story("0 again 1 again 22 23 again 5 again 9"),
    story("0 1 12 13 1 10 11 5"),
    story("0 13 1 5"),  # Submitted on hold.
    story("0 1", *excusing("SHADOW"), "1 5"),
    story("0 1", "22 23 " * 3),
    story("0 1", *[INJECTING, HIT, "22 23"] * 6),
    story("0", "7 4 " * 9),
    story("0", "1 4:1 " * 20),
    story("0", "1 4:1 " * 2, max_retries={JOB: 2}),
    story("0", INJECTING, "21 4 " * 50, HEALING, "21 4 1 5"),
    story(*excusing("SCHEDD", KILLED), GONE),
    story(*excusing("SCHEDD", GONE), KILLED),  # The master noticed only later.
    story(*excusing("", GONE, ASSERTION)),
    story(*excusing("SHADOW", ["Caught signal 11: si_code=1"])),
    story(GONE, ["The SCHEDD (pid 7) exited with status 0"]),
    story(["The STARTD (pid 7) exited with status 99 (daemon will not restart automatically)"], GONE),
    story(["The CREDMON_KRB (pid 7) died due to signal 15 (Terminated)"], GONE),
    story(["starter (pid 51) is not responding to the request to hardkill its job."], STARTER_KILLED),
    story(*excusing("STARTER", DaemonGone("ap", "STARTER", 51)), STARTER_KILLED),
    story(DaemonGone("ap", "STARTER", 51), ["Shadow pid 61 died with signal 9 (Killed)"]),
    story(
        ['ERROR "Assertion ERROR on (daemonCore)" at line 6079 in file ./src/condor_utils/file_transfer.cpp']
    ),
]


@pytest.mark.parametrize(("name", "broken"), BROKEN)
def test_a_story_breaks_just_its_own_invariant(name, broken):
    assert broken_by(*broken) == {name}
    assert not broken_by(*broken, allowed=[name])


def test_every_invariant_of_the_timeline_has_a_story_that_breaks_it():
    assert {name for name, _ in BROKEN} == set(INVARIANTS) - {"leftovers", "no-recovery"}


@pytest.mark.parametrize("sound", SOUND)
def test_a_sound_story_breaks_none(sound):
    assert not broken_by(*sound)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([parts for parts, _ in (*SOUND, *(told for _, told in BROKEN))]), max_size=4))
def test_checking_along_the_way_changes_no_verdict(stories):
    timeline = Timeline()
    followed = History(timeline)
    for part in (part for parts in stories for part in parts):
        tell(timeline, part)
        followed.violations()
    assert followed.violations() == History(timeline).violations()


def test_each_entry_is_taken_in_once():
    class CountingTimeline(Timeline):
        handed_out = 0

        def since(self, position):
            self.handed_out += len(entries := super().since(position))
            return entries

    timeline = CountingTimeline()
    history = History(timeline)
    for part in ("0 1", *["6"] * 200):
        tell(timeline, part)
        assert not history.violations()
    assert timeline.handed_out == len(timeline)
