"""Submitting as an ordinary user, each submission from a folder of its own."""

import math
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from textwrap import indent

from containers.archive import File
from containers.condor.node import JOBS_FOLDER
from containers.errors import CommandFailed, CommandTimedOut, HarnessError, InvalidInput, unknown
from containers.node import CommandResult
from harness.jobs.dag import Dag
from harness.jobs.description import describe, gather, with_usual
from harness.jobs.job import Job, Jobs
from harness.jobs.queue import JobQueue
from harness.spec.pool import PoolSpec
from harness.timeline import explain
from harness.timeline.monitor import Monitor

MAX_JOBS = 20_000  # HTCondor's own default limit for one submission.

AnyPath = str | os.PathLike[str]

# Set for each submission and not in the config, since local users have no ticket to send.
_SEND_STORED_TICKET = "_CONDOR_SEC_CREDENTIAL_PRODUCER=CREDENTIAL_ALREADY_STORED"
# The lowest exit status that comes from the shell and not from the tool.
_NOT_RUN_OR_KILLED = 125

# What condor_submit says when it fails.
_REFUSED_BY_SCHEDD = re.compile(
    r"Failed to commit job submission.*\nERROR: (?!.*not a valid user account)\S"
    r"|jobs would exceed|User is disabled"
)
_NO_CREDENTIAL = re.compile(r"^Failed to process job credential|^ERROR: No credential stored", re.MULTILINE)
_NO_SCHEDD = re.compile(
    r"^(ERROR: )?(Failed to connect to|Can't find address|AUTHENTICATE:|SECMAN:|CEDAR:)", re.MULTILINE
)
_MAY_NOT_WRITE = re.compile(r"(with flags|Invalid log file).*Permission denied")
_BROKEN_OFF = re.compile(
    # The schedd gives a reason for what it refuses, and none if it ends half-way. 110 is ETIMEDOUT.
    r"Failed to commit job submission|^ERROR: *$|Failed to create (cluster|proc)"
    r"|for job \S+ \(110\)|not a valid user account"
    # The job's files are on a disk or share that fails.
    r"|No space left|quota exceeded|Input/output error|Transport endpoint|Host is down|Stale file handle",
    re.MULTILINE,
)


class SubmitFailed(HarnessError):
    """A submission failed, and neither its description nor the pool's policy is the cause."""


class ScheddUnreachable(SubmitFailed):
    """The schedd was down, or would not talk to the user."""


class Submitter:
    """Submits jobs on one access point."""

    def __init__(
        self,
        queue: JobQueue,
        monitor: Monitor,
        spec: PoolSpec,
        ticket_holders: Sequence[str],
        serials: Iterator[int],
    ) -> None:
        self._next_request = 0.0 if spec.timers == "quick" else math.inf
        self._queue = queue
        self._monitor = monitor
        self._users = spec.all_users
        self._usual, self._usual_user = spec.job, spec.submitter
        self._ticket_holders = ticket_holders
        self._serials = serials

    def submit(self, user: str | None = None, **commands: object) -> Job:
        """Submit one job, described by these submit commands."""
        return self.submit_many(1, user, **commands)[0]

    def submit_many(self, count: int, user: str | None = None, **commands: object) -> Jobs:
        """Submit `count` jobs as one cluster."""
        if not isinstance(count, int) or not 1 <= count <= MAX_JOBS:
            raise InvalidInput(f"The number of jobs must be from 1 to {MAX_JOBS}, and is {count!r}.")
        files = {"job.sub": File(describe(with_usual(self._usual.submit, commands), count).encode())}
        result = self._run(["condor_submit", "-terse"], user, files, Path("job.sub"))
        jobs = self._jobs(result)
        # HTCondor only warns, and the test would go on with a different job than it describes.
        if typos := re.findall(r"the line '(.*)' was unused", result.stderr):
            self._queue.access_point.run(["condor_rm", jobs[0].id.partition(".")[0]], self._user(user), False)
            raise InvalidInput(f"HTCondor has no use for {', '.join(map(repr, typos))}. Is it a typo?")
        return jobs

    def submit_file(self, path: AnyPath, user: str | None = None, folder: AnyPath | None = None) -> Jobs:
        """Submit a submit file, with a copy of its folder or of `folder`."""
        return self._jobs(self._run(["condor_submit", "-terse"], user, *_with_inputs(path, folder)))

    def submit_dag(self, path: AnyPath, user: str | None = None, folder: AnyPath | None = None) -> Dag:
        """Submit a DAG file, with a copy of its folder or of `folder`."""
        result = self._run(["condor_submit_dag"], user, *_with_inputs(path, folder))
        if not (cluster := re.search(r"submitted to cluster (\d+)", result.stdout)):
            raise SubmitFailed(f"condor_submit_dag named no cluster:\n{result.stdout}{result.stderr}")
        return Dag(f"{cluster[1]}.0", self._queue, self._monitor)

    def _user(self, user: str | None) -> str:
        if user is not None and user not in self._users:
            raise unknown("user", user, self._users)
        return user or self._usual_user

    def _run(
        self, tool: list[str], user: str | None, files: Mapping[str, File | None], description: Path
    ) -> CommandResult:
        user, access_point = self._user(user), self._queue.access_point
        serial = str(next(self._serials))
        folder = {serial: None, **{f"{serial}/{name}": file for name, file in files.items()}}
        cwd = f"{JOBS_FOLDER}/{serial}/{description.parent}"
        name = f"./{description.name}" if description.name.startswith("-") else description.name
        settings = ["env", _SEND_STORED_TICKET] if user in self._ticket_holders else []
        try:
            access_point.upload(folder, JOBS_FOLDER, user)
            result = access_point.run([*settings, *tool, name], user, check=False, cwd=cwd)
        except InvalidInput:  # The name is the pool's own, so a fault has taken the account away.
            cause = f"{user} cannot submit: their account does not resolve on {access_point}."
            raise SubmitFailed(self._with_faults(cause)) from None
        except (CommandFailed, CommandTimedOut) as error:
            raise SubmitFailed(self._with_faults(f"{user} could not submit {name}. {error}")) from None
        if result.returncode:
            self._monitor.check_health()  # A clock that is too fast would be the real cause.
            raise self._failure(tool[0], f"{description.name} from {user}", result)
        if time.monotonic() > self._next_request:
            self._next_request = time.monotonic() + 1  # By then a cycle is due anyway.
            access_point.spawn(["request_negotiation.py"]).close()
        return result

    def _failure(self, tool: str, submission: str, result: CommandResult) -> HarnessError:
        output = f"{result.stdout}\n{result.stderr}".strip()
        words = indent(output, "  ")
        if not _REFUSED_BY_SCHEDD.search(output):  # A site's own reason could hold any of the words below.
            if _NO_CREDENTIAL.search(output):
                return SubmitFailed(self._with_faults(f"{tool} could not store a credential:\n{words}"))
            if _NO_SCHEDD.search(output):
                return ScheddUnreachable(self._with_faults(f"{tool} could not reach the schedd:\n{words}"))
            locked_out = self._monitor.active_faults and _MAY_NOT_WRITE.search(output)
            if _BROKEN_OFF.search(output) or locked_out or result.returncode >= _NOT_RUN_OR_KILLED:
                return SubmitFailed(self._with_faults(f"{tool} could not queue {submission}:\n{words}"))
        return InvalidInput(f"{tool} rejected {submission}:\n{words}")

    def _with_faults(self, message: str) -> str:
        return explain.message(message, explain.fault_list(self._monitor.active_faults))

    def _jobs(self, result: CommandResult) -> Jobs:
        ranges = re.findall(r"^(\d+)\.(\d+) - \d+\.(\d+)$", result.stdout, re.MULTILINE)
        if not ranges:
            raise InvalidInput(f"condor_submit queued no job. {result.stdout}{result.stderr}".strip())
        return Jobs(
            Job(f"{cluster}.{process}", self._queue, self._monitor)
            for cluster, first, last in ranges
            for process in range(int(first), int(last) + 1)
        )


def _with_inputs(path: AnyPath, folder: AnyPath | None) -> tuple[dict[str, File | None], Path]:
    description = Path(os.path.abspath(path))
    root = Path(os.path.abspath(folder)) if folder else description.parent
    if not description.is_relative_to(root):
        raise InvalidInput(f"{description} is not inside {root}.")
    return gather(description, root), description.relative_to(root)
