"""Jobs that several scenarios use."""

from typing import Any

from harness import Node

# It ends when the test says so, which leaves no race between a fault and the job.
RUN_UNTIL_TOLD: dict[str, Any] = {
    "executable": "/bin/sh",
    "arguments": ["-c", "until [ -e /home/go ]; do sleep 0.1; done; echo finished"],
}


def tell_to_finish(node: Node) -> None:
    node.write_text("/home/go", "")
