import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def condor_chaos(tmp_path):
    """Runs the installed command in an empty folder."""

    def run(*arguments):
        command = [Path(sys.executable).with_name("condor-chaos"), *arguments]
        environment = {**os.environ, "XDG_STATE_HOME": str(tmp_path / "state")}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600
        )

    return run


@pytest.fixture
def write_site(tmp_path):
    """Writes a pool.toml with a file of config for each node, and returns its path."""

    def write(common="", top="", extra=None, **nodes):
        tables = [top]
        for name, config in nodes.items():
            (tmp_path / f"{name}.conf").write_text(f"CONDOR_HOST = cm.example.org\n{common}\n{config}\n")
            tables.append(f'[node.{name}]\nhostname = "{name}.example.org"\nconfig = "{name}.conf"')
            tables.append((extra or {}).get(name, "keep_packaged = true"))
        (tmp_path / "pool.toml").write_text("\n".join(tables))
        return tmp_path / "pool.toml"

    return write
