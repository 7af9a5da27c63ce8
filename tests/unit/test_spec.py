import pytest

from harness import InvalidInput, Pool
from harness.evidence.bundle import read_bundle
from harness.soak.plan import Plan
from harness.spec.pool import PoolSpec, read_pool_file

POOL_FILE = 'execute = 2\nusers = ["zoë"]\n[config]\nexecute = """\nNUM_CPUS = 4\n"""\n'


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"exeucte": 2}, "Unknown argument 'exeucte'. Did you mean 'execute'"),
        ({"execute": -1}, "execute: .* greater than or equal to 0"),
        ({"execute": 501}, "execute: .* less than or equal to 500"),
        ({"execute": True}, "execute: .* valid integer"),
        ({"htcondor": "24.0"}, "Unknown HTCondor version '24.0'.*Known: 23.9, 25.14"),
        ({"htcondor": 23.9}, 'in quotes, as "23.9"'),
        ({"htcondor": {"ep2": "25.14"}}, "Unknown node or role under htcondor: 'ep2'"),
        ({"config": {"executes": "A = 1"}}, "Did you mean 'execute'"),
        ({"users": "alice"}, "users: .*'alice'"),
        ({"users": []}, "users: .* at least 1"),
        ({"users": ["a:b"]}, "'a:b' cannot be a user's name"),
        ({"users": ["a\nb"]}, "cannot be a user's name"),
        ({"users": ["bob", "bob"]}, "'bob' is listed twice"),
        ({"timers": "fast"}, "'quick' or 'production'"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        Pool(**arguments)


def test_the_narrowest_scope_chooses_a_nodes_version():
    spec = Pool(execute=2, htcondor={"execute": "25.14", "ep2": "23.9"}).spec
    assert [spec.version_of(node) for node in spec.roles] == ["23.9", "23.9", "25.14", "23.9"]


@pytest.mark.parametrize("saved", [POOL_FILE, POOL_FILE.replace("\n", "\r\n"), "\ufeff" + POOL_FILE])
def test_pool_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    path = tmp_path / "my pöol.toml"
    path.write_bytes(saved.encode())
    assert (
        Pool.from_file(path).spec
        == Pool(execute=2, users=["zoë"], config={"execute": "NUM_CPUS = 4\n"}, folder=tmp_path).spec
    )


def test_arguments_override_the_pool_file(tmp_path):
    (tmp_path / "pool.toml").write_text(POOL_FILE)
    spec = Pool.from_file(tmp_path / "pool.toml", execute=3).spec
    assert (spec.execute, spec.users) == (3, ("zoë",))


def test_config_adds_to_the_pool_files(tmp_path):
    (tmp_path / "pool.toml").write_text(POOL_FILE)
    spec = Pool.from_file(tmp_path / "pool.toml", config={"execute": "A = 1", "ap": "B = 2"}).spec
    assert spec.config == {"execute": "NUM_CPUS = 4\n\nA = 1", "ap": "B = 2"}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "Cannot read .*pool.toml: No such file"),
        (b"execute = ", "pool.toml is not valid TOML"),
        (b"user = ['a']", "pool.toml: Unknown argument 'user'. Did you mean 'users'"),
        (POOL_FILE.encode("utf-16"), "not UTF-8"),
        (b"#" * (1 << 21), "too large"),
        (b"htcondor = 25.10", r"pool.toml: htcondor: Write it in quotes\D*$"),
        (b"htcondor.execute = 25.10", r"pool.toml: htcondor.execute: Write it in quotes\D*$"),
    ],
    ids=["missing", "syntax", "typo", "utf-16", "huge", "number", "number for a role"],
)
def test_bad_pool_files_name_their_cause(tmp_path, content, complaint):
    if content:
        (tmp_path / "pool.toml").write_bytes(content)
    with pytest.raises(InvalidInput, match=complaint):
        Pool.from_file(tmp_path / "pool.toml")


def test_a_source_in_a_pool_file_is_relative_to_that_file(tmp_path):
    (tmp_path / "build").mkdir()
    (tmp_path / "build/condor_1_amd64.deb").touch()
    (tmp_path / "pool.toml").write_text('htcondor = { execute = "debs:build" }')
    # Not through Pool, where the run's --htcondor would win over the file.
    spec = PoolSpec.parse(read_pool_file(tmp_path / "pool.toml"))
    assert spec.version_of("ep1") == f"debs:{tmp_path}/build"


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        ("[" * 5000 + "]" * 5000, "nested"),
        ("[" * 100 + "]" * 100, "nested"),
        ("9" * 5000, "out of range"),
        ("9" * 400, "out of range"),
        ("1e999", "out of range"),
    ],
    ids=["too deep to parse", "deep", "too long to parse", "long", "infinite"],
)
@pytest.mark.parametrize(
    ("name", "template", "read"),
    [
        ("pool.toml", "clock = %s", Pool.from_file),
        ("plan.json", '{"seconds": %s}', Plan.read),
        ("bundle.json", '{"format": %s}', lambda path: read_bundle(path.parent)),
    ],
    ids=["pool", "plan", "bundle"],
)
def test_an_absurd_file_is_bad_input(tmp_path, name, template, read, value, complaint):
    (tmp_path / name).write_text(template % value)
    with pytest.raises(InvalidInput, match=f"{name} .*{complaint}"):
        read(tmp_path / name)
