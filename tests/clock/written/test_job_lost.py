"""Written by `condor-chaos soak`. It fails for as long as this breaks job-lost."""

import pytest

from fault_injectors import BrokenExec
from harness import Workload


@pytest.mark.pool(htcondor="23.9", timers="production", clock=25.0, execute=2)
def test_pool_has_no_job_lost_violation(pool):
    workload = Workload(pool)
    workload.run(10)
    fault = workload.inject(BrokenExec(pool["ep1"]))
    workload.run(100)
    fault.heal()
    workload.finish()
