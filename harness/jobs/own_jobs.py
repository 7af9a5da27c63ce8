"""The jobs that the harness submits by itself, to see whether a node works."""

from collections.abc import Mapping

from containers.node import Node
from harness.jobs.description import with_usual

# A job that waits for this file ends when it is told to, which leaves no race between a fault and the job.
GO = "/home/go"


def pinned(script: str, machine: str, needed: Mapping[str, object]) -> dict[str, object]:
    """Describe a job that runs on that machine only, until its ChaosNode is undefined. No policy is eased."""
    commands = {
        "executable": "/bin/sh",
        "transfer_executable": False,
        "arguments": ["-c", script],
        "+ChaosNode": f'"{machine}"',
        "requirements": "MY.ChaosNode =?= undefined || TARGET.Machine == MY.ChaosNode",
    }
    return with_usual(needed, commands)


def tell_to_finish(node: Node) -> None:
    """Let the jobs on that node that wait for GO come to their end."""
    node.write_text(GO, "")
