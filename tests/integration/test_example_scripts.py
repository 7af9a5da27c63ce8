"""The examples that are no tests themselves."""

import json
import runpy
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_report_without_pytest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    runpy.run_path(str(EXAMPLES / "report_without_pytest.py"))

    [result] = json.loads((tmp_path / "out/results.json").read_text())["results"]
    assert result["outcome"] == "failed"
    assert "exit code 1" in result["message"]
    assert (tmp_path / "out" / result["bundle"] / "nodes/ep1/logs/StartLog").read_text()
    assert "The default pool" in (tmp_path / "out/report.html").read_text()
