import pytest

GREEDY = "\"-c 'import time; taken = bytes(range(256)) * 2**21; time.sleep(60)'\""  # 512 MB


@pytest.mark.pool(cgroups=True)
def test_a_job_over_its_memory_request_is_held(pool):
    job = pool.submit(executable="/usr/bin/python3", arguments=GREEDY, request_memory="128MB")
    job.expect_held(code=34)
