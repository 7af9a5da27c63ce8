from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import Event, InvalidInput, JobStatus
from harness.jobs.matching import checked_types, match_in_order
from harness.timeline import explain
from harness.timeline.timeline import Timeline

kinds = st.sampled_from([Event.EXECUTE, Event.JOB_EVICTED, Event.JOB_HELD])


def history(types):
    timeline = Timeline()
    for kind in types:
        ad = {"Cluster": 1, "Proc": 0, "EventTypeNumber": kind, "EventTime": "2030-01-01T10:00:00.250"}
        timeline.add_event("ap", ad, f"{kind:03d} (001.000.000) 2030-01-01 10:00:00 Something happened.\n")
    return timeline.events_of("ap", "1.0")


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(kinds, max_size=8), st.lists(kinds, min_size=1, max_size=3), st.integers(0, 8))
def test_matching_finds_the_earliest_subsequence_if_there_is_one(logged, wanted, start):
    events = history(logged)
    options = combinations(events[start:], len(wanted))
    earliest = next((list(option) for option in options if [event.type for event in option] == wanted), None)

    matched = match_in_order(events, wanted, start)

    assert (matched if len(matched) == len(wanted) else None) == earliest


@pytest.mark.parametrize("types", [[], ["EXECUTE"], [JobStatus.HELD], [999], [Event.POST_SCRIPT_TERMINATED]])
def test_events_that_could_never_be_seen_are_refused(types):
    with pytest.raises(InvalidInput):
        checked_types(types)


def test_a_long_event_table_is_cut_but_keeps_its_matches():
    events = history([Event.EXECUTE] * 50 + [Event.JOB_HELD] + [Event.EXECUTE] * 50)

    rows = explain.event_table(events, start=10, matched=[events[50]], label="matched").splitlines()

    assert len(rows) == 34
    assert rows[1].split()[:2] == ["too", "early"]
    assert [row.split()[:4] for row in rows[16:19]] == [
        ["..."],
        ["matched", "10:00:00.250", "012", "JOB_HELD"],
        ["..."],
    ]


def test_complaints_are_listed_once_with_the_starter_first():
    timeline = Timeline()
    timeline.add_lines("cm", [("/log/CollectorLog", "01/01/30 10:00:00.100 PERMISSION DENIED to eve")])
    for second in (1, 2):
        texts = ["Job 1.0 set to execute", "Error file: _condor_stderr", f"ERROR: no user {second}"]
        stamped = [f"01/01/30 10:00:0{second} (pid:4{second}) {text}" for text in texts]
        timeline.add_lines("ep1", [("/log/StarterLog.slot1", line) for line in stamped])

    assert explain.telling_lines(timeline).splitlines()[1:] == [
        "  ep1 StarterLog.slot1 10:00:01 ERROR: no user 1 (2 times)",
        "  cm CollectorLog 10:00:00 PERMISSION DENIED to eve",
    ]


def test_lines_of_several_slots_are_recorded_in_the_order_of_their_times():
    timeline = Timeline()
    batch = [("slot2", "02 b"), ("slot1", "01 a"), ("slot1", "04 c"), ("slot1", "03 d")]
    timeline.add_lines("ep1", [(path, f"01/01/30 10:00:{text}") for path, text in batch])
    assert [line.text[-1] for line in timeline] == list("abcd")
