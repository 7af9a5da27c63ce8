"""A plan as a pytest file."""

import json
from collections.abc import Mapping
from pathlib import Path

from harness.soak.plan import Plan, Step


def pytest_file(plan: Plan, invariant: str, arguments: Mapping[str, object], pool_file: Path | None) -> str:
    """`arguments` are Pool's, over those of the pool file."""
    keywords = [f"{name}={_literal(value)}" for name, value in arguments.items()]
    name = f"test_pool_has_no_{invariant.removeprefix('no-').replace('-', '_')}_violation"
    body = ["workload = Workload(pool)", *_statements(plan), "workload.finish()"]
    faults = sorted({step.fault for step in plan.steps})
    imports = [f"from fault_injectors import {', '.join(faults)}"] * bool(faults)
    if pool_file:
        opening = f"with Pool.from_file({', '.join([_literal(str(pool_file)), *keywords])}) as pool:"
        head = [*imports, "from harness import Pool, Workload", "", "", f"def {name}():"]
        body = [opening, *(f"    {line}" for line in body)]
    else:
        head = ["import pytest", "", *imports, "from harness import Workload", "", ""]
        head += [f"@pytest.mark.pool({', '.join(keywords)})", f"def {name}(pool):"]
    summary = f'"""Written by `condor-chaos soak`. It fails for as long as this breaks {invariant}."""'
    return "\n".join([summary, "", *head, *(f"    {line}" for line in body), ""])


def _statements(plan: Plan) -> list[str]:
    lines = []
    for wait, kind, number, step in plan.actions():
        variable = f"fault_{number + 1}" if len(plan.steps) > 1 else "fault"
        lines += [f"workload.run({wait})"] * bool(wait)
        lines.append(
            f"{variable} = workload.inject({_call(step)})" if kind == "inject" else f"{variable}.heal()"
        )
    return lines or [f"workload.run({plan.seconds})"]


def _call(step: Step) -> str:
    words = [f"pool[{_literal(node)}]" for node in step.nodes]
    words += [*map(_literal, step.arguments), *(f"{name}={_literal(v)}" for name, v in step.options.items())]
    return f"{step.fault}({', '.join(words)})"


def _literal(value: object) -> str:
    """In double quotes where JSON's form is also Python's."""
    is_plain = all(
        isinstance(v, str) and v.isascii() for v in (value if isinstance(value, list) else [value])
    )
    return json.dumps(value) if is_plain else repr(value)
