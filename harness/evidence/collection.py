"""From a pool to a result with its evidence."""

import os
import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from containers.condor.node import CondorNode
from containers.node import Node
from harness.bugs.verdict import version_label
from harness.errors import ExpectationFailed
from harness.evidence.bundle import Bundle, State, write_bundle
from harness.evidence.recording import Entry, Failure, Host, Recording
from harness.evidence.result import Result
from harness.evidence.scrub import Scrubber
from harness.pool.pool import Pool
from harness.pool.snapshot import Snapshot, chain, preserved, take_snapshot
from harness.timeline.monitor import Monitor
from harness.timeline.timeline import FaultStep, JobEvent, LogLine
from harness.timeline.vocabulary import Event


class Evidence:
    """What a pool had to show when `error` struck, or else now. Nothing here raises because of the pool."""

    def __init__(self, pool: Pool | None, error: BaseException | None = None) -> None:
        self._error = error
        self._snapshot = preserved(error) or (take_snapshot(pool.monitor) if pool else None)
        self.scrub = Scrubber(self._snapshot.secrets if self._snapshot else ())

    @property
    def has_pool(self) -> bool:
        return bool(self._snapshot)

    def write(self, folder: Path, result: Result) -> Result:
        snapshot, result = self._snapshot, self.scrub.result(result)
        if not snapshot or not snapshot.monitor.nodes:
            lack = "Everything from the pool: it did not start, or was removed before it could be read."
            bundle = Bundle(result, Recording([], []), missing=[lack])
            return replace(result, bundle=write_bundle(folder, bundle, {}))
        recording = _record(snapshot.monitor, self.scrub, with_text=True)
        if self._error:
            recording = replace(recording, failure=_failure(snapshot, self._error))
        result = _with_versions(result, recording)
        state = State(snapshot.time, self.scrub.each(snapshot.active_faults))
        bundle = Bundle(result, recording, state, self.scrub.each(snapshot.missing))
        files = {name: self.scrub(text) for name, text in snapshot.files.items()}
        return replace(result, bundle=write_bundle(folder, bundle, files))


def collect(
    pool: Pool | None, folder: str | os.PathLike[str], result: Result, error: BaseException | None = None
) -> Result:
    """Write a bundle beneath `folder`, and give the result back with it, free of the pool's secrets.

    Call it before the pool is removed. `error` is the exception behind the result, if there is one.
    """
    return Evidence(pool, error).write(Path(os.path.abspath(folder)), result)


def outline(pool: Pool, result: Result) -> Result:
    """The result with a timeline of faults and job events. It asks no node, and holds no text from one."""
    recording = _record(pool.monitor, Scrubber(), with_text=False)
    return replace(_with_versions(result, recording), outline=recording)


def _with_versions(result: Result, recording: Recording) -> Result:
    versions = [host.htcondor for host in recording.hosts if host.htcondor]
    return replace(result, reported=result.reported or version_label(versions))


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
            entries.append(Entry("fault", item.time, item.node, scrub(item.fault), scrub(item.step)))
        elif isinstance(item, JobEvent):
            address = item.ad.get("ExecuteHost", "") if item.type is Event.EXECUTE else ""
            runs_on = names.get(address.lstrip("<").partition(":")[0], "")
            entries.append(Entry("event", item.time, item.node, item.job_id, text, item.type.name, runs_on))
        else:
            entries.append(Entry("log", item.time, item.node, item.log, text))
    return Recording(hosts, entries, monitor.timeline.now())


def _host(node: Node) -> Host:
    host = Host(node.name, node.hostname, node.address)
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
