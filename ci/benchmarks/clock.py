"""The fast clock against real speed."""

import time
from concurrent.futures import ThreadPoolExecutor

from fault_injectors import DroppedSockets, KilledDaemon, Partition
from harness import Event, Pool

RATE = 120
NOISE = (Event.IMAGE_SIZE, Event.FILE_TRANSFER)

# Each fault, the event that ends its story, and the job's lease. The short lease keeps real speed bearable.
CASES = {
    "partition": (lambda pool, job: Partition(job.node), Event.EXECUTE, 600),
    "killed starter": (lambda pool, job: KilledDaemon(job.node, "starter"), Event.EXECUTE, 600),
    "killed schedd": (
        lambda pool, job: KilledDaemon(pool["ap"], "schedd", "shadow"),
        Event.JOB_RECONNECTED,
        600,
    ),
    "dropped sockets": (lambda pool, job: DroppedSockets(pool["ap"], job.node), Event.JOB_RECONNECTED, 600),
}


def story(rate, make_fault, ending, lease=None):
    """The events after a running job meets the fault, in pool seconds after its start, and the real time."""
    with Pool(htcondor="25.14", execute=2, timers="production", clock=rate) as pool:
        job = pool.submit(executable="/bin/sleep", arguments="86400", job_lease_duration=lease)
        [started] = job.expect_events(Event.EXECUTE)
        real_start = time.monotonic()
        pool.inject(make_fault(pool, job))
        [last] = job.expect_events(ending, within=5000)
        events = [
            e for e in job.events if started.position < e.position <= last.position and e.type not in NOISE
        ]
        return [
            (e.type, (e.time - started.time).total_seconds()) for e in events
        ], time.monotonic() - real_start


def told(events):
    return ", ".join(f"{kind:03d} at {seconds:.0f}" for kind, seconds in events)


def lease(rounds=3):
    for _ in range(rounds):
        events, real = story(RATE, *CASES["partition"][:2])
        yield f"{told(events)}, in {real:.1f} real seconds"


def fidelity(rounds=1):
    for _ in range(rounds):
        fast = {name: story(RATE, *case)[0] for name, case in CASES.items()}
        with ThreadPoolExecutor() as together:  # At real speed these mostly wait, for half an hour.
            slow = {name: together.submit(story, 1, *case) for name, case in CASES.items()}
        for name, events in fast.items():
            real, _ = slow[name].result()
            verdict = "same events" if [k for k, _ in real] == [k for k, _ in events] else "DIFFERENT EVENTS"
            yield f"{name}: {verdict}. At 1x: {told(real)}. At {RATE}x: {told(events)}"
