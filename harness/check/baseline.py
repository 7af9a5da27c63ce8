"""Stage 2: whether the pool works with no fault."""

from collections.abc import Iterator

from containers.concurrency import in_parallel
from containers.errors import HarnessError, InvalidInput, StartFailed
from harness.check import refusal
from harness.check.daemon_warnings import daemon_warnings
from harness.check.findings import CheckStep, Finding, merged
from harness.check.outsider import intrusions
from harness.errors import ExpectationFailed
from harness.invariants.healthy import listed_by
from harness.jobs.job import Job
from harness.jobs.own_jobs import pinned
from harness.jobs.submitter import SubmitFailed
from harness.pool.node import PoolNode
from harness.pool.pool import Pool
from harness.sites.addresses import collector_hosts
from harness.sites.site import Site
from harness.timeline.vocabulary import ENDINGS, Event, JobStatus

# Pool seconds. Daemons send their second update after five minutes.
STAY_UP = 330


def start_failure(error: StartFailed) -> CheckStep:
    """Give the step for a site whose daemons do not start or join."""
    remedy = "Correct what the daemon names. If it lacks hardware or a file, use `override` or `files`."
    return CheckStep("pool starts", [Finding("start", "daemons", str(error), remedy, blocking=True)])


def patience(site: Site) -> float:
    """Give the pool seconds within which a job that can start does: several negotiation cycles."""
    intervals = [
        site.config_of(h).value("NEGOTIATOR_INTERVAL", "NEGOTIATOR") for h in site.hosts_running("NEGOTIATOR")
    ]
    return max([600, *(4 * int(interval) for interval in intervals if interval.isdigit())])


def baseline(pool: Pool, site: Site) -> Iterator[CheckStep]:
    """Yield each step of the baseline as it is finished."""
    started = pool.mark()
    yield CheckStep("pool starts", summary=f"{len(site.spec.hosts)} hosts")
    try:
        yield _test_jobs(pool, site)
        yield CheckStep("outsider is refused", merged(intrusions(pool, site)))
        pool.watch(max(0, STAY_UP - (pool.timeline.now() - started.time).total_seconds()))
        missing = list(_missing_nodes(pool, site))
        lost = list(_lost_daemons(pool, site))
    except HarnessError:
        # No query gets an answer from a daemon that has died.
        missing, lost = [], list(_lost_daemons(pool, site))
        if not lost:
            raise
    yield CheckStep("daemons stay up", [*lost, *missing], f"for {STAY_UP} s or more")
    yield CheckStep("daemon warnings", merged(daemon_warnings(pool.timeline, site)))


def _test_jobs(pool: Pool, site: Site) -> CheckStep:
    """Send a job from each kind of access point to each kind of execute node."""
    step, submitted = CheckStep("jobs run"), []
    access_points, execute_nodes = (
        [pool[name] for name in site.one_of_each_kind(site.hosts_running(daemon))]
        for daemon in ("SCHEDD", "STARTD")
    )
    for access_point in access_points:
        for node in execute_nodes:
            commands = pinned("id -un", node.machine, node.plan.job_commands)
            try:
                submitted.append(
                    (pool.access_point(access_point.name).submit(None, **commands), access_point, node)
                )
            except (InvalidInput, SubmitFailed) as error:
                config = site.config_of(access_point.name)
                step.findings.append(refusal.rejected(pool, access_point, config, commands, str(error)))
                break
    settled = (*ENDINGS, Event.JOB_HELD)
    pool.watch(
        patience(site),
        until=lambda: all(any(e.type in settled for e in job.events) for job, _, _ in submitted),
    )
    ran = []
    for job, access_point, node in submitted:
        if finding := _judge(pool, site, job, access_point, node):
            step.findings.append(finding)
        else:
            origin = f"from {access_point} " if len(access_points) > 1 else ""
            ran.append(f"{origin}on {node} as {job.stdout.strip()}")
    step.findings, step.summary = merged(step.findings), "; ".join(ran)
    return step


def _judge(pool: Pool, site: Site, job: Job, access_point: PoolNode, node: PoolNode) -> Finding | None:
    config = site.config_of(node.name)
    if job.status is JobStatus.IDLE and (finding := refusal.unmatched(pool, job, access_point, node, config)):
        return finding
    try:
        job.expect_completed(within=60)
    except ExpectationFailed as failure:
        remedy = "Correct what the hold reason or the logs name, or give the job what it needs under [job]."
        return Finding("job-failed", config.kind, str(failure), remedy, blocking=True)
    if not job.stdout.strip():
        message = f"The test job on {node} ended with exit code 0, and with none of its output."
        remedy = 'See that USER_JOB_WRAPPER ends in exec "$@", and that no transform moves the output.'
        place = config.place(config.setting("USER_JOB_WRAPPER", "STARTER"))
        return Finding("job-failed", config.kind, message, remedy, place, blocking=True)
    if job.node is not node:
        message = f"A job that required {node} ran on {job.node}, so {node} is untested."
        return Finding(
            "job-failed", config.kind, message, "Keep jobs' own Requirements in transforms.", blocking=True
        )
    return None


def _lost_daemons(pool: Pool, site: Site) -> Iterator[Finding]:
    def complaint(host: str) -> str:
        try:
            pool[host].check_daemons_started()
        except StartFailed as error:
            return str(error).replace("will not start", "did not stay up")
        return ""

    for host, words in zip(site.spec.hosts, in_parallel(complaint, site.spec.hosts), strict=True):
        if words:
            yield Finding("daemon-died", host, words, "Correct what the daemon names.", blocking=True)


def _missing_nodes(pool: Pool, site: Site) -> Iterator[Finding]:
    """Each collector must know every execute node that names it."""
    for manager in pool.managers:
        names = {manager.address, *(name.lower() for name in site.spec.hosts[manager.name].hostnames)}
        present = listed_by(manager)
        for host in site.hosts_running("STARTD"):
            reports_here = names.intersection(name.lower() for name in collector_hosts(site.config_of(host)))
            if reports_here and ("Machine", pool[host].machine.lower()) not in present:
                remedy = "See that collector's ALLOW_DAEMON, and keep CLASSAD_LIFETIME above UPDATE_INTERVAL."
                message = f"The collector on {manager} has no ad from {host}."
                yield Finding("node-missing", host, message, remedy, blocking=True)
