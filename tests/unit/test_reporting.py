"""What pytest writes for --chaos-report and --junitxml. No pool starts."""

import json
import shlex
from xml.etree import ElementTree

import pytest

from harness.plugin.reporting_identity import without_version

CLAIM = "<198.18.0.4:9618>#1798947482#3#..."
TESTS = """
import os, pytest
from harness import ExpectationFailed, HarnessError, Unsupported

@pytest.fixture
def bad_teardown():
    yield
    raise HarnessError("could not clean up")

def test_passed(htcondor_version, record_property):
    record_property("htcondor", "23.9.6")
    record_property("verdict", "reproduced")
    record_property("figures", "3 jobs")
def test_failed(htcondor_version):
    print(os.environ["CLAIM"])
    raise ExpectationFailed(f"Lost {os.environ['CLAIM']}")
def test_error(htcondor_version): raise HarnessError("the harness broke")
def test_slip(htcondor_version): {}["typo"]
def test_unsupported(htcondor_version): raise Unsupported("no netem")
def test_skipped(): pytest.skip("not today")
def test_teardown(bad_teardown): pass
@pytest.mark.xfail(reason="known")
def test_xfailed(): assert 1 == 2
"""
EXPECTED = {
    "test_passed": ("passed", None),
    "test_failed": ("failed", "failure"),
    "test_error": ("error", "error"),
    "test_slip": ("error", "error"),
    "test_unsupported": ("unsupported", "skipped"),
    "test_skipped": ("skipped", "skipped"),
    "test_teardown": ("error", "error"),
    "test_xfailed": ("xfailed", "skipped"),
}


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("CLAIM", CLAIM)
    monkeypatch.setenv("XDG_STATE_HOME", str(pytester.path / "state"))

    def run(tests, *arguments):
        pytester.makepyfile(test_mine=tests)
        return pytester.runpytest_subprocess(*arguments, timeout=120)

    return run


def results_in(folder):
    results = json.loads((folder / "results.json").read_text())["results"]
    return {result["name"].rpartition("::")[2]: result for result in results}


@pytest.mark.parametrize("workers", ["0", "2"])
def test_every_report_keeps_the_outcomes_apart(run, pytester, workers):
    output = run(TESTS, "-n", workers, "--chaos-report=out", "--junitxml=own.xml", "-o", "junit_logging=all")

    results = results_in(pytester.path / "out")
    assert [(name, r["outcome"]) for name, r in results.items()] == [(n, e[0]) for n, e in EXPECTED.items()]
    passed = results["test_passed"]
    assert [passed[key] for key in ("version", "reported", "verdict", "figures")] == [
        *("23.9", "23.9.6", "reproduced", ["3 jobs"])
    ]
    assert results["test_failed"]["message"] == "Lost <198.18.0.4:9618>#[claim 3]"
    assert (pytester.path / "out" / results["test_failed"]["bundle"] / "bundle.json").is_file()

    for file in ("out/junit.xml", "own.xml"):
        suite = ElementTree.parse(pytester.path / file).find("testsuite")
        tags = {
            case.get("name").partition("[")[0]: next(
                (child.tag for child in case if child.tag in ("failure", "error", "skipped")), None
            )
            for case in suite.iter("testcase")
        }
        assert tags == {name: tag for name, (_, tag) in EXPECTED.items()}
        assert [suite.get(count) for count in ("tests", "failures", "errors", "skipped")] == list("8133")
        assert len(suite.findall(".//property[@name='outcome'][@value='unsupported']")) == 1

    written = [pytester.path / "own.xml", *(pytester.path / "out").rglob("*.*")]
    texts = [output.stdout.str(), *(path.read_text() for path in written if path.is_file())]
    assert not any("1798947482" in text for text in texts)


@pytest.mark.parametrize(
    ("tests", "workers", "name", "words"),
    [
        ("import os\ndef test_it(): os._exit(1)", "1", "test_it", "crashed"),
        ("import absent", "2", "test_mine.py", "No module named 'absent'"),
        ("def test_a(): pass\ndef test_b(): raise KeyboardInterrupt", "0", "the run", "interrupted"),
        ("", "0", "the run", "No test was found"),
    ],
    ids=["crashed worker", "broken file", "interrupted", "nothing ran"],
)
def test_a_run_that_broke_never_looks_green(run, pytester, tests, workers, name, words):
    run(tests, "-n", workers, "--chaos-report=out")
    assert words in results_in(pytester.path / "out")[name]["message"]
    assert ElementTree.parse(pytester.path / "out/junit.xml").find("testsuite").get("errors") == "1"


def test_a_second_run_leaves_nothing_of_the_first(run, pytester):
    run(TESTS, "--chaos-report=out")
    run(TESTS, "--chaos-report=out", "--collect-only")
    assert len(results_in(pytester.path / "out")) == len(EXPECTED)

    run("def test_other(): pass", "--chaos-report=out")
    assert list(results_in(pytester.path / "out")) == ["test_other"]
    assert not (pytester.path / "out/bundles").exists()


def test_without_a_folder_only_a_pool_test_that_went_wrong_leaves_anything(run, pytester):
    run(f"{TESTS}\ndef test_unrelated(): assert 1 == 2", "-k", "passed or unrelated")
    assert not (pytester.path / "state").exists()

    output = run(TESTS, "-n", "2")
    [folder] = (pytester.path / "state/condor-chaos/runs").iterdir()
    output.stdout.fnmatch_lines([f"condor-chaos report: {folder}/report.html"])
    assert [name for name, result in results_in(folder).items() if result["bundle"]] == [
        *("test_failed", "test_error", "test_slip")
    ]


def test_a_bundle_that_cannot_be_written_changes_no_outcome(run, pytester):
    (pytester.path / "state").write_text("a file in the way")
    output = run(TESTS, "-k", "test_failed")
    output.assert_outcomes(failed=1)
    output.stdout.fnmatch_lines(["*No bundle*", "*Cannot write to*"])
    assert output.ret == pytest.ExitCode.TESTS_FAILED


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--chaos-report=test_mine.py"], "It is a file"),
        (["--chaos-report="], "empty name"),
        (["--chaos-report=out", "--junitxml=out/junit.xml"], "Drop --junitxml"),
    ],
)
def test_a_folder_that_will_not_do_is_refused_before_any_test(run, arguments, complaint):
    output = run(TESTS, *arguments)
    assert complaint in output.stderr.str()
    assert output.ret == pytest.ExitCode.USAGE_ERROR


def test_the_command_to_run_again_names_one_test_on_one_version(run, pytester):
    (pytester.path / "pool.toml").write_text("execute = 2")
    tests = (
        "import pytest\n@pytest.mark.parametrize('size', ['a b'])\ndef test_it(htcondor_version, size): pass"
    )
    run(tests, "--chaos-report=out", "--htcondor=23.9", "--htcondor=25.14", "--pool-file=pool.toml")
    assert shlex.split(results_in(pytester.path / "out")["test_it[a b]"]["rerun"]) == [
        *("condor-chaos", "run", f"{pytester.path}/test_mine.py::test_it[25.14-a b]"),
        *("--htcondor=25.14", f"--pool-file={pytester.path}/pool.toml"),
    ]


@pytest.mark.parametrize(
    ("test", "label", "row"),
    [
        ("test_it[23.9]", "23.9", "test_it"),
        ("test_it[23.9-23.9]", "23.9", "test_it[23.9]"),
        ("test_it[123.9-23.9-b]", "23.9", "test_it[123.9-b]"),
        ("Class::test_it[debs:/a-b/[c]-small]", "debs:/a-b/[c]", "Class::test_it[small]"),
        (r"test_it[debs:/caf\xe9]", "debs:/café", "test_it"),
    ],
)
def test_a_row_is_the_test_without_its_version(test, label, row):
    assert without_version(test, label) == row


def test_output_that_cannot_be_scrubbed_is_withheld(run, pytester):
    pytester.makeconftest("from harness.evidence.scrub import Scrubber\nScrubber.__call__ = None")
    output = run(TESTS, "-k", "test_failed")
    output.assert_outcomes(failed=1)
    assert "1798947482" not in output.stdout.str()
    assert "The output is withheld" in output.stdout.str()
