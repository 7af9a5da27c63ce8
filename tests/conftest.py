import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def condor_chaos(tmp_path):
    """Runs the installed command in an empty folder."""

    def run(*arguments):
        command = [Path(sys.executable).with_name("condor-chaos"), *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)

    return run
