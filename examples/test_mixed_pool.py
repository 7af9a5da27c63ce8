import pytest


@pytest.mark.pool(htcondor={"all": "25.14", "submit": "23.9"})
def test_an_old_access_point_uses_new_slots(pool):
    assert pool["ap"].version.startswith("23.9.")
    assert pool["ep1"].version.startswith("25.14.")
    pool.submit(executable="/bin/true").expect_completed()
