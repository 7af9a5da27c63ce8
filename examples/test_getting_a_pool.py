import pytest

from harness import Pool


@pytest.mark.pool(execute=2)
def test_from_the_fixture(pool):
    assert len(pool.slots()) == 2


def test_from_a_with_block():
    with Pool(execute=2) as pool:
        assert len(pool.slots()) == 2


def test_from_a_file(tmp_path):
    (tmp_path / "pool.toml").write_text('users = ["bob"]')
    with Pool.from_file(tmp_path / "pool.toml", execute=0) as pool:
        assert pool["ap"].run("whoami", user="bob").stdout == "bob\n"
