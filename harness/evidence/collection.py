"""From a pool to a result with its evidence."""

import os
import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from containers.condor.node import CondorNode
from containers.node import Node
from harness.errors import ExpectationFailed
from harness.evidence.bundle import Bundle, State, write_bundle
from harness.evidence.recording import Failure, RecordedEntry, RecordedHost, Recording
from harness.evidence.result import Result
from harness.evidence.scrub import Scrubber
from harness.pool.pool import Pool
from harness.pool.snapshot import Snapshot, chain, preserved
from harness.spec.versions import version_label
from harness.timeline.monitor import Monitor
from harness.timeline.timeline import FaultStep, JobEvent, LogLine
from harness.timeline.vocabulary import Event


def scrubber_for(monitors: Iterable[Monitor]) -> Scrubber:
    """Make a scrubber that knows the secrets of those pools, whether or not they still run."""
    return Scrubber(
        secret for each in monitors for node in each.nodes.values() for secret in node.secrets.copy()
    )


def collect(
    pool: Pool | None, folder: str | os.PathLike[str], result: Result, error: BaseException | None = None
) -> Result:
    """Write a bundle beneath `folder`, and give the result back with it, free of the pool's secrets.

    Call it before the pool is removed. `error` is the exception behind the result, if there is one.
    """
    snapshot = preserved(error) or (pool.snapshot() if pool else None)
    scrub = scrubber_for([snapshot.monitor] if snapshot else [])
    return write_evidence(snapshot, scrub, Path(os.path.abspath(folder)), result, error)


def write_evidence(
    snapshot: Snapshot | None, scrub: Scrubber, folder: Path, result: Result, error: BaseException | None
) -> Result:
    """Write the snapshot as a bundle, and give the scrubbed result with its path."""
    result = scrub.result(result)
    if not snapshot or not snapshot.monitor.nodes:
        lack = "Everything from the pool: it did not start, or was removed before it could be read."
        return replace(
            result, bundle=write_bundle(folder, Bundle(result, Recording([], []), missing=[lack]), {})
        )
    recording = _record(snapshot.monitor, scrub, with_text=True)
    if error:
        recording = replace(recording, failure=_failure(snapshot, error))
    result = _with_versions(result, recording)
    state = State(snapshot.time, scrub.each(snapshot.active_faults))
    bundle = Bundle(result, recording, state, scrub.each(snapshot.missing))
    files = {name: scrub(text) for name, text in snapshot.files.items()}
    return replace(result, bundle=write_bundle(folder, bundle, files))


def outline(pool: Pool, result: Result) -> Result:
    """Give the result a timeline of faults and job events. That asks no node, and holds no text from one."""
    scrub = scrubber_for([pool.monitor])
    recording = _record(pool.monitor, scrub, with_text=False)
    return replace(_with_versions(scrub.result(result), recording), outline=recording)


def _with_versions(result: Result, recording: Recording) -> Result:
    return replace(
        result, reported=result.reported or version_label(host.htcondor for host in recording.hosts)
    )


def _record(monitor: Monitor, scrub: Scrubber, with_text: bool) -> Recording:
    hosts = [_host(node) for node in monitor.nodes.values()]
    names = {host.address: host.name for host in hosts}
    happened = [item for item in monitor.timeline if with_text or not isinstance(item, LogLine)]
    texts = scrub.each(
        [item.text if with_text and not isinstance(item, FaultStep) else "" for item in happened]
    )
    entries = []
    for item, text in zip(happened, texts, strict=True):
        if isinstance(item, FaultStep):
            entries.append(RecordedEntry("fault", item.time, item.node, scrub(item.fault), scrub(item.step)))
        elif isinstance(item, JobEvent):
            address = item.ad.get("ExecuteHost", "") if item.type is Event.EXECUTE else ""
            runs_on = names.get(address.lstrip("<").partition(":")[0], "")
            entries.append(
                RecordedEntry("event", item.time, item.node, item.job_id, text, item.type.name, runs_on)
            )
        else:
            entries.append(RecordedEntry("log", item.time, item.node, item.log, text))
    return Recording(hosts, entries, monitor.timeline.now())


def _host(node: Node) -> RecordedHost:
    host = RecordedHost(node.name, node.hostname, node.address)
    if isinstance(node, CondorNode):
        return replace(host, htcondor=node.version, daemons=tuple(node.daemons))
    return host


def _failure(snapshot: Snapshot, error: BaseException) -> Failure:
    """Healing may have raised in its turn, so the expectation need not be the last error."""
    missed = next((link for link in chain(error) if isinstance(link, ExpectationFailed)), None)
    if not missed:
        return Failure(snapshot.time, snapshot.time)
    monitor, ended = snapshot.monitor, missed.raised_at
    waits = monitor.waits_began if str(missed).startswith("Expected ") else []  # A verdict does not wait.
    began = max((moment for moment in waits if moment <= ended), default=ended)
    real_now, pool_now = time.monotonic(), monitor.timeline.now()
    ago = ((real_now - moment) * monitor.clock.rate for moment in (began, ended))
    return Failure(*(pool_now - timedelta(seconds=seconds) for seconds in ago))
