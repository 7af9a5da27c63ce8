"""The schedd crashes when the next job on a claim has a $$() macro that cannot be expanded."""

import pytest

from harness import Bug, JobStatus, Pool, has_line

ONE_STATIC_SLOT = """
NUM_SLOTS_TYPE_1 = 1
SLOT_TYPE_1 = 100%
SLOT_TYPE_1_PARTITIONABLE = false
"""


@pytest.mark.pool(config={"execute": ONE_STATIC_SLOT}, allow="daemon-crash")
@pytest.mark.known_results(reproduced=["23.9.6"], fixed=["25.14.1"])
def test_schedd_survives_a_bad_macro_on_a_reused_claim(pool: Pool, bug: Bug) -> None:
    ap = pool["ap"]
    schedd = set(ap.pids("schedd"))

    # One cluster, so that the second job is waiting when the first one's shadow asks for more work.
    _, second = pool.submit_many(2, executable="/bin/echo", arguments="$$($CHOICE(Process,Name,NoSuchAttr))")
    # On a claim of its own the job would be held by every version, which would prove nothing.
    ap.log("Schedd").expect("Failed to expand job ad when switching shadow")

    bug.decide(
        reproduced=lambda: has_line(ap.log("Master"), r"The SCHEDD .* died due to signal 11"),
        # In this order: the schedd has answered since, and is still the same process.
        fixed=lambda: second.status is JobStatus.HELD and not schedd.isdisjoint(ap.pids("schedd")),
    )
