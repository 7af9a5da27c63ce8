"""Bundles, reports and their folder, without pytest's part and without a pool."""

import json
import os
import shutil
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import InvalidInput
from harness.evidence import Result, chart, collect, open_folder, read_bundle, write_reports
from harness.evidence.bundle import write_bundle
from harness.evidence.folder import KEEP_DAYS, LEDGER
from harness.evidence.recording import RecordedEntry
from harness.evidence.table import tabulate

# As the first release wrote it. Never edit it: add a folder for each new format.
FORMAT_1 = Path(__file__).parent / "bundles/format-1"
NOON = round(datetime(2027, 1, 3, 12, tzinfo=UTC).timestamp() * 1000)
FAILED = Result("disk::test_it", "23.9", "failed", "Expected more.")


def files_in(folder):
    return sorted(str(p.relative_to(folder)) for p in folder.rglob("[!.]*") if p.is_file())


def test_the_first_format_still_opens():
    bundle = read_bundle(FORMAT_1)
    drawn = chart.chart(bundle.recording, bundle.result.message)

    assert (bundle.result.title, bundle.result.reported) == (
        "test_disk.py::test_job_completes[23.9]",
        "23.9.6",
    )
    spans = {
        lane["label"]: [(s.start - NOON, s.end - NOON, s.text) for s in lane["spans"]]
        for lane in drawn["lanes"]
    }
    assert spans == {
        "ap": [],
        "ep1": [(3000, 9000, "FullDisk(node=ep1)")],
        "job 1.0": [(0, 2000, "idle"), (2000, 6000, "running on ep1"), (6000, 10_000, "held")],
    }
    assert [lane["label"] for lane in drawn["lanes"] if lane["failed"]] == ["job 1.0"]
    assert drawn["failure"][:2] == (NOON + 4000, NOON + 8000)


def test_this_release_writes_that_format(tmp_path):
    written = write_bundle(tmp_path, read_bundle(FORMAT_1), {})
    old, new = (json.loads((folder / "bundle.json").read_text()) for folder in (FORMAT_1, written))
    assert new | {"condor_chaos": ""} == old | {"condor_chaos": ""}
    assert (written / "timeline.jsonl").read_text() == (FORMAT_1 / "timeline.jsonl").read_text()
    assert (written / "nodes/ap/logs/SchedLog").read_text() == "Shadow pid 54 exited\n"


@pytest.mark.parametrize(
    ("file", "before", "after", "complaint"),
    [
        ("bundle.json", '"format": 1', '"format": 2', "has format 2.*Upgrade"),
        ("bundle.json", '"format": 1,', "", "names no format"),
        ("bundle.json", '"failed"', '"fine"', "damaged. result.outcome"),
        ("timeline.jsonl", '"healing"}', '"heal', "damaged.*invalid JSON"),
    ],
)
def test_a_bundle_that_cannot_open_says_why(tmp_path, file, before, after, complaint):
    shutil.copytree(FORMAT_1, tmp_path / "kept")
    (tmp_path / "kept" / file).write_text((FORMAT_1 / file).read_text().replace(before, after))
    with pytest.raises(InvalidInput, match=complaint):
        read_bundle(tmp_path / "kept")


@pytest.mark.parametrize(
    ("steps", "spans"),
    [
        (["injecting", "hit 2", "healing"], [(0, 1)]),
        (["injecting", "probe after injecting: True"], [(0, 99)]),
        (["injecting", "probe after injecting: False", "not injected"], [(0, 2)]),
        (["injecting", "on", "off", "on", "healing", "off"], [(0, 2), (3, 4)]),
    ],
    ids=["one shot", "never healed", "no effect", "flapping"],
)
def test_a_fault_is_shaded_while_it_is_in_effect(steps, spans):
    entries = [
        RecordedEntry("fault", datetime.fromtimestamp(n, UTC), "ep1", "F", step)
        for n, step in enumerate(steps)
    ]
    assert [(span.start / 1000, span.end / 1000) for span in chart.fault_spans(entries, 99_000)] == spans


def test_the_oldest_log_lines_give_way_and_events_never_do(monkeypatch):
    monkeypatch.setattr(chart, "MAX_LOG_LINES", 1)
    drawn = chart.chart(read_bundle(FORMAT_1).recording)
    assert [row.source for row in drawn["rows"] if row.source != "fault"] == [
        *("SUBMIT", "EXECUTE", "JOB_HELD", "SchedLog")
    ]
    assert drawn["left_out"] == 1


def test_two_sources_of_one_version_stay_two_columns():
    table = tabulate(
        [
            Result("bug::test_it", "23.9", "passed", reported="23.9.6", verdict="reproduced"),
            Result("bug::test_it", "debs:/a/b", "failed", reported="23.9.6", verdict="fixed"),
            Result("bug::test_it", "25.14", "error", verdict="fixed"),
        ]
    )
    headers = [(column.title, column.subtitle) for column in table.columns]
    assert headers == [("23.9.6", "asked: 23.9"), ("23.9.6", "asked: debs:/a/b"), ("25.14", "")]
    [row] = table.rows
    assert [result.label for [result] in row.cells] == ["reproduced", "failed (fixed)", "error"]


def test_where_a_columns_pools_differ_each_cell_tells_its_version():
    results = [replace(FAILED, reported="23.9.6"), replace(FAILED, name="up", reported="23.9.6+25.14.1")]
    [column] = tabulate(results).columns
    assert [column.title, *map(column.aside, results)] == ["23.9", "23.9.6", "23.9.6+25.14.1"]


def test_reports_take_any_text_and_hide_secrets(tmp_path):
    claim = "<198.18.0.4:9618>#1798947482#3#..."
    write_reports(tmp_path, [replace(FAILED, message=f"\x1b[2J\0\udc80 é {claim}")], {"Departures": [claim]})

    failure = ElementTree.parse(tmp_path / "junit.xml").find("testsuite/testcase/failure")
    assert failure.text == r"\x1b[2J\x00\udc80 é <198.18.0.4:9618>#[claim 3]"
    notes = json.loads((tmp_path / "results.json").read_text())["notes"]
    assert notes == {"Departures": ["<198.18.0.4:9618>#[claim 3]"]}
    assert "1798947482" not in (tmp_path / "report.html").read_text()


def test_a_lost_bundle_does_not_cost_the_report(tmp_path):
    page = write_reports(tmp_path, [replace(FAILED, bundle=tmp_path / "gone")])
    assert "gone is not a bundle" in page.read_text()


def test_results_of_one_name_get_a_bundle_each_inside_the_folder(tmp_path):
    result = replace(FAILED, name="../../t", version="debs:/a/" + "b" * 300)
    bundles = {collect(None, tmp_path, result).bundle for _ in range(2)}
    assert [bundle.parent for bundle in bundles] == [tmp_path / "bundles"] * 2


def test_a_new_run_removes_the_last_ones_files_and_no_others(tmp_path):
    with open_folder(tmp_path) as folder:
        annotated, other = (collect(None, folder, replace(FAILED, name=name)) for name in "ab")
        write_reports(folder, [annotated, other])
    (tmp_path / "notes.txt").write_text("mine")
    (annotated.bundle / "timeline.jsonl").write_text("edited")
    shutil.copytree(other.bundle, tmp_path / "bundles/kept")

    with open_folder(tmp_path):
        assert files_in(tmp_path) == [
            "bundles/a-23.9/timeline.jsonl",
            "bundles/kept/bundle.json",
            "bundles/kept/timeline.jsonl",
            "notes.txt",
        ]
    assert not other.bundle.exists()


def test_a_users_file_is_never_replaced(tmp_path):
    (tmp_path / "junit.xml").write_text("mine")
    with pytest.raises(InvalidInput, match=r"junit\.xml was not written by"), open_folder(tmp_path):
        pass
    with pytest.raises(InvalidInput, match=r"junit\.xml was not written by"):
        write_reports(tmp_path, [FAILED])
    assert (tmp_path / "junit.xml").read_text() == "mine"


def test_two_runs_cannot_share_a_folder(tmp_path):
    with open_folder(tmp_path), pytest.raises(InvalidInput, match="Another run"), open_folder(tmp_path):
        pass


def test_by_default_each_run_gets_a_folder_and_old_ones_go(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    pages = []
    for days in (KEEP_DAYS - 1, KEEP_DAYS + 1, 0):
        with open_folder() as folder:
            pages.append(write_reports(folder, [FAILED]))
        then = (folder / LEDGER).stat().st_mtime - days * 86400
        os.utime(folder / LEDGER, (then, then))
    assert [page.parent.exists() for page in pages] == [True, False, True]
    assert pages[0].is_relative_to(tmp_path)
