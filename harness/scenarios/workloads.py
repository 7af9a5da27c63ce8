"""Jobs that several scenarios use."""

from typing import Any

from harness.jobs.own_jobs import GO
from harness.jobs.own_jobs import tell_to_finish as tell_to_finish

RUN_UNTIL_TOLD: dict[str, Any] = {
    "executable": "/bin/sh",
    "arguments": ["-c", f"until [ -e {GO} ]; do sleep 0.1; done; echo finished"],
}
