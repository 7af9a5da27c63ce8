"""No config or fault may hide a job event without a word."""

from contextlib import contextmanager

import pytest

from containers.condor.event_stream import EventStream
from fault_injectors import FullDisk
from harness import Event, ExpectationFailed, HarnessError, InvalidInput, Pool

LOG = "/run/chaos/events/EventLog"
# A writer rotates the log from its second event on. The last knob adds one to each submission.
ROTATING = """
EVENT_LOG = /tmp/Events
EVENT_LOG_MAX_SIZE = 1
EVENT_LOG_MAX_ROTATIONS = 8
EVENT_LOG_JOB_AD_INFORMATION_ATTRS = Owner
"""
BLINDING = [
    "SHADOW.EVENT_LOG = $(LOG)/Events",
    "schedd.event_log =",
    "STARTER.EVENT_LOG = /dev/null",
    "if $(IsShadow)\nEVENT_LOG = $(LOG)/Events\nendif",
    "EVENT_LOG = /run/chaos/events/$(SUBSYSTEM)",
    'SCHEDD_ENVIRONMENT = "A=1 _condor_EVENT_LOG=/tmp/events"',
    "EVENT_LOG = $(LOG)/Events",
    "EVENT_LOG_MAX_SIZE = 100",
    "EVENT_LOG_USE_XML = true",
    "SHADOW.EVENT_LOG_FORMAT_OPTIONS = JSON",
    "EVENT_LOG_FORMAT_OPTIONS = LEGACY",
]
SUBMITTED = "000 (009.000.000) 2027-01-01 10:00:00.000 Job submitted from host: <192.0.2.1:9618>\n...\n"
# No release has this number.
NEW_EVENT = "098 (001.000.000) 2027-01-01 10:00:00.000 Job was teleported\n\tto another pool\n...\n"


@contextmanager
def frozen_follower(node):
    node.run("pkill -STOP --exact follow_events.p")
    yield
    node.run("pkill -CONT --exact follow_events.p")


@contextmanager
def rotating_pool(complaint):
    """Its log rotates at every event, and it must end in that error."""
    with (
        pytest.raises(HarnessError, match=complaint),
        Pool(execute=0, disk_mb=16, config={"ap": ROTATING}) as pool,
    ):
        yield pool


def test_config_that_would_hide_events_is_refused(pool):
    for text in BLINDING:
        with pytest.raises(InvalidInput, match="EVENT_LOG"):
            pool["ap"].reconfigure(text)
    pool["ap"].reconfigure("SHADOW.EVENT_LOG = $(EVENT_LOG)\nSCHEDD_ENVIRONMENT = _CONDOR_SCHEDD_DEBUG=D_PID")
    pool.submit(executable="/bin/true").expect_events(Event.SUBMIT, Event.EXECUTE, Event.JOB_TERMINATED)


@pytest.mark.pool(execute=0, disk_mb=16, config={"ap": "EVENT_LOG = /home/Events"})
def test_a_full_disk_does_not_reach_a_log_that_does_not_rotate(pool):
    with pool.inject(FullDisk(pool["ap"], "/home")):
        for job in pool.submit_many(50, executable="/bin/true", hold=True):
            job.expect_events(Event.SUBMIT)


@pytest.mark.pool(execute=0, config={"ap": ROTATING})
def test_rotations_are_caught_up_with(pool):
    with frozen_follower(pool["ap"]):
        jobs = pool.submit_many(5, executable="/bin/true")
        assert pool["ap"].succeeds("test -e /tmp/Events.3")
    pool.mark()
    pool["ap"].run("pkill -USR1 --exact follow_events.p")  # As after an upgrade.
    jobs += pool.submit_many(2, executable="/bin/true")
    pool.mark()
    assert [[event.type for event in job.events] for job in jobs] == [
        [Event.SUBMIT, Event.JOB_AD_INFORMATION]
    ] * 7


@pytest.mark.pool(execute=0)
def test_events_and_a_status_of_a_newer_build_do_no_harm(pool):
    ap, job = pool["ap"], pool.submit(executable="/bin/true")
    job.expect_events(Event.SUBMIT)
    ap.run(["bash", "-c", 'printf %s "$1" >> "$0"', LOG, NEW_EVENT + NEW_EVENT.replace("098", "148")])
    ap.run(["condor_qedit", job.id, "JobStatus", "11"])

    events = job.expect_events(Event(98), Event(148))

    assert [(event.type.name, event.text[:3]) for event in events] == [
        ("UNKNOWN_98", "098"),
        ("UNKNOWN_148", "148"),
    ]
    assert all(event in pool.timeline and "Job was teleported" in event.text for event in events)
    assert job.status.name == "UNKNOWN_11"
    with pytest.raises(ExpectationFailed, match=r"(?s)098 UNKNOWN_98.*Status: UNKNOWN_11"):
        job.expect_completed(within=0)


def test_a_rotated_file_that_went_unread_is_an_error(htcondor_version):
    with rotating_pool("rotated too often") as pool, frozen_follower(pool["ap"]):
        pool.submit_many(20, executable="/bin/true")


def test_a_full_disk_under_a_rotated_log_is_an_error(htcondor_version):
    with rotating_pool("on a full disk") as pool:
        job = pool.submit(executable="/bin/true")
        job.expect_events(Event.SUBMIT)
        pool["ap"].run("cat /dev/zero > /tmp/filler", check=False)
        job.expect_no_event(Event.EXECUTE, during=1)


def test_a_damaged_or_unwritable_log_is_an_error(htcondor_version):
    damage = [
        (SUBMITTED[:70] + SUBMITTED, "644", "cannot be read"),
        ("junk\n" + SUBMITTED, "644", "cannot be read"),
        (NEW_EVENT[:50] + SUBMITTED, "644", "cannot be read"),
        (SUBMITTED[:70] + NEW_EVENT, "644", "cannot be read"),
        ("148 (001.000.000) junk\n...\n", "644", "cannot be read"),
        (SUBMITTED[:70], "644", "unfinished event"),
        (SUBMITTED, "444", "cannot be written"),
    ]
    pool = Pool(htcondor=htcondor_version, execute=0).start()
    try:
        for text, mode, complaint in damage:
            pool["ap"].write_text(LOG, text)
            pool["ap"].run(["chmod", mode, LOG])
            with pytest.raises(HarnessError, match=complaint):
                EventStream(pool["ap"], lambda ad, text: None).sync()
    finally:
        pool.remove()


@pytest.mark.pool(execute=0, config="EVENT_LOG_JOB_AD_INFORMATION_ATTRS = Note")
def test_a_byte_that_is_not_utf8_arrives_replaced(pool, tmp_path):
    lines = [
        "executable = /bin/true",
        "submit_event_notes = résultat",
        '+Note = "é"',
        "transfer_input_files = données",
        "queue\n",
    ]
    (tmp_path / "job.sub").write_text("\n".join(lines), encoding="latin-1")
    (tmp_path / "donn\udce9es").touch()

    job = pool.submit_file(tmp_path / "job.sub")

    [submitted] = job.expect_events(Event.SUBMIT)
    assert "r\ufffdsultat" in submitted.text
    assert job.ad["Note"] == "\ufffd"
