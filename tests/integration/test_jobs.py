import pytest

from fault_injectors import DroppedSockets
from harness import Event, InvalidInput, JobStatus

AWKWARD = ["two words", "it's", '"quoted"', "$(touch /tmp/ran)", "`touch /tmp/ran`", "", "back\\"]


@pytest.mark.pool(users=["alice", "bob"])
def test_a_job_runs_as_its_owner(pool):
    job = pool.submit(user="bob", executable="/bin/sh", arguments=["-c", "whoami; echo oh >&2; exit 7"])

    [_, started, ended] = job.expect_events(Event.SUBMIT, Event.EXECUTE, Event.JOB_TERMINATED)
    job.expect_completed(exit_code=7)
    job.expect_ad('Owner == "bob" && ExitCode == 7')

    assert (job.stdout, job.stderr, job.node, job.status) == (
        "bob\n",
        "oh\n",
        pool["ep1"],
        JobStatus.COMPLETED,
    )
    assert ended.ad["returnvalue"] == 7
    assert started.time <= ended.time <= pool.mark().time
    user_log = pool["ap"].read_text(job.ad["UserLog"])
    assert [int(line[:3]) for line in user_log.splitlines() if " (001." in line] == [
        e.type for e in job.events
    ]


def test_values_reach_htcondor_unchanged(pool):
    job = pool.submit(
        executable="/bin/sh",
        arguments=["-c", 'printf "%s\\n" "$WORD" "$@"', "sh", *AWKWARD],
        environment={"WORD": "a 'b' \"c\""},
        batch_name="ends with \\",
        output="my output's file",
    )
    job.expect_completed()

    assert job.stdout.splitlines() == ["a 'b' \"c\"", *AWKWARD]
    assert job.ad["JobBatchName"] == "ends with \\"
    assert not any(pool[name].succeeds(["test", "-e", "/tmp/ran"]) for name in ("ap", "ep1"))


@pytest.mark.pool(users=["alice", "o'brien", "john doe", "$(touch ran)"])
def test_user_names_never_meet_a_shell(pool):
    for name in pool.spec.users:
        assert pool["ap"].run(["whoami"], user=name).stdout == f"{name}\n"
    job = pool.submit(user="o'brien", executable="/usr/bin/whoami")
    job.expect_completed()
    assert job.stdout == "o'brien\n"
    assert not pool["ap"].run("find / /home /run /srv/jobs /tmp -xdev -name ran").stdout


def test_rejected_submissions_name_their_cause_and_leave_no_job(pool):
    with pytest.raises(InvalidInput, match="/bin/absent"):
        pool.submit(executable="/bin/absent")
    with pytest.raises(InvalidInput, match="argumets"):
        pool.submit(executable="/bin/true", argumets="x", hold=True)
    with pytest.raises(InvalidInput, match="Unknown user 'bob'"):
        pool.submit(user="bob", executable="/bin/true")
    assert not pool["ap"].run(["condor_q", "-all", "-constraint", "JobStatus != 3", "-af", "Cmd"]).stdout


@pytest.mark.pool(execute=2)
def test_many_jobs(pool):
    jobs = pool.submit_many(6, executable="/bin/echo", arguments="$(Process)")
    jobs.expect_completed()
    assert [job.stdout for job in jobs] == [f"{n}\n" for n in range(6)]


def test_a_users_submit_file_with_its_inputs_and_no_log(pool, tmp_path):
    folder = tmp_path / "my jöb's $(files)"
    (folder / "data").mkdir(parents=True)
    (folder / "data" / "in.txt").write_text("payload\n")
    (folder / "show.sh").write_text("#!/bin/sh\ncat in.txt\n")
    lines = ["executable = show.sh", "transfer_input_files = data/in.txt", "output = out", "queue"]
    (folder / "a job.sub").write_text("\r\n".join([*lines, ""]))

    job = pool.submit_file(folder / "a job.sub")

    job.expect_events(Event.EXECUTE)
    job.expect_completed()
    assert job.stdout == "payload\n"


def test_a_dag_and_its_nodes_are_followed(pool, tmp_path):
    (tmp_path / "wait.sh").write_text("#!/bin/sh\nuntil [ -e /tmp/go ]; do sleep 0.1; done\n")
    (tmp_path / "wait.sub").write_text("executable = wait.sh\nqueue\n")
    (tmp_path / "two.dag").write_text("JOB A wait.sub\nJOB B wait.sub\nPARENT A CHILD B\n")

    dag = pool.submit_dag(tmp_path / "two.dag")
    first = dag.expect_job("A")
    first.expect_events(Event.EXECUTE)
    assert list(dag.jobs) == ["A"]
    # DAGMan's own log of its nodes leaves these two events out.
    pool.inject(DroppedSockets(pool["ap"], pool["ep1"]))
    first.expect_events(Event.JOB_DISCONNECTED, Event.JOB_RECONNECTED)
    pool["ap"].run(["condor_vacate_job", "-fast", first.id], user="alice")
    first.expect_events(Event.JOB_EVICTED)
    pool["ep1"].write_text("/tmp/go", "")

    dag.expect_completed()
    dag.jobs["B"].expect_completed()


@pytest.mark.pool(config={"submit": "EVENT_LOG = $(LOG)/Events\nEVENT_LOG_MAX_SIZE = 4000"})
def test_no_event_is_lost_when_the_event_log_rotates(pool):
    jobs = pool.submit_many(6, executable="/bin/true")
    for job in jobs:
        job.expect_events(Event.SUBMIT, Event.EXECUTE, Event.JOB_TERMINATED)
    assert pool["ap"].succeeds(["test", "-e", "/var/log/condor/Events.old"])


def test_event_numbers_are_htcondors_own(pool):
    script = "import htcondor2\nfor e in htcondor2.JobEventType: print(e.name, int(e))"
    theirs = [line.split() for line in pool["ap"].run(["python3", "-c", script]).stdout.splitlines()]
    of_jobs = {name: int(number) for name, number in theirs if not name.startswith("EP_")}
    assert len(of_jobs) > 40
    assert of_jobs.items() <= {event.name: event.value for event in Event}.items()


@pytest.mark.pool(config="NEGOTIATOR_INTERVAL = 3600")
def test_a_submission_asks_for_a_negotiation_cycle(pool):
    before = pool.mark()
    pool.submit(executable="/bin/true")
    pool["cm"].log("Negotiator").expect("Started Negotiation Cycle", since=before)
