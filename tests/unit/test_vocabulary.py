"""Numbers that a later HTCondor may bring."""

import pytest

from harness import Event, JobStatus
from harness.timeline.explain import job_state
from harness.timeline.vocabulary import Ad


def test_an_unlisted_number_has_a_name_and_is_not_added_to_the_list():
    event = Event(148)
    assert (event, event.name, event.is_known) == (148, "UNKNOWN_148", False)
    assert event is Event(148)
    assert event not in list(Event)
    assert Event(47).is_known


def test_only_a_number_is_taken():
    with pytest.raises(ValueError, match="not a valid Event"):
        Event("EXECUTE")


@pytest.mark.parametrize(
    ("number", "name"), [(8, "FAILED"), (9, "BLOCKED"), (10, "PREPARING"), (11, "UNKNOWN_11")]
)
def test_a_failure_message_shows_any_status(number, name):
    assert JobStatus(number).name == name
    assert job_state(Ad({"JobStatus": number})) == f"Status: {name}"
