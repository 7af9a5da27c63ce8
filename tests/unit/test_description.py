import pytest

from harness import InvalidInput
from harness.jobs import description
from harness.jobs.description import describe, gather


def test_a_command_replaces_its_default_under_any_of_its_names():
    lines = describe({"Log": None, "stdout": "mine", "hold": True, "+Colour": '"red"'}, 3).splitlines()
    assert lines == [
        "error = $(Cluster).$(Process).err",
        "stdout = mine",
        "hold = true",
        '+Colour = "red"',
        "queue 3",
    ]


@pytest.mark.parametrize("commands", [{"arguments": "a\nqueue 9"}, {"queue": 2}, {"a = b\nc": 1}])
def test_no_value_can_add_a_line_of_its_own(commands):
    with pytest.raises(InvalidInput):
        describe(commands, 1)


def test_gathering_keeps_modes_and_empty_folders_but_not_hidden_ones(tmp_path):
    for folder in (".git", "logs"):
        (tmp_path / folder).mkdir()
    for name, mode in (("job.sub", 0o600), ("run.sh", 0o700), (".env", 0o600), (".git/HEAD", 0o600)):
        (tmp_path / name).touch(mode)

    files = gather(tmp_path / "job.sub", tmp_path)

    modes = {name: file and file.mode for name, file in files.items()}
    assert modes == {"logs": None, "job.sub": 0o644, "run.sh": 0o755, ".env": 0o644}


def test_a_folder_past_the_limit_is_refused(tmp_path):
    (tmp_path / "job.sub").touch()
    with (tmp_path / "data").open("wb") as sparse:
        sparse.truncate((description.MAX_MEGABYTES << 20) + 1)
    with pytest.raises(InvalidInput, match="a folder of their own"):
        gather(tmp_path / "job.sub", tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_is_named(tmp_path, encoding):
    (tmp_path / "job.sub").write_text("arguments = 1\n", encoding=encoding)
    with pytest.raises(InvalidInput, match="byte order mark"):
        gather(tmp_path / "job.sub", tmp_path)


def test_a_name_or_value_that_is_not_utf8_is_refused(tmp_path):
    latin1 = "r\udce9sultat"
    with pytest.raises(InvalidInput, match="is not UTF-8"):
        gather(tmp_path / latin1 / "job.sub", tmp_path)
    with pytest.raises(InvalidInput, match="output is not UTF-8"):
        describe({"output": latin1}, 1)
