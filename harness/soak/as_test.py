"""A plan as a pytest file."""

import json
from collections.abc import Mapping
from pathlib import Path

from harness.soak.plan import Plan, Step


def pytest_file(plan: Plan, invariant: str, arguments: Mapping[str, object], pool_file: Path | None) -> str:
    """Return the source of a test that runs the plan. `arguments` are Pool's, and override the pool file."""
    keywords = [f"{name}={_literal(value)}" for name, value in arguments.items()]
    name = f"test_pool_has_no_{invariant.removeprefix('no-').replace('-', '_')}_violation"
    body = ["workload = Workload(pool)", *_statements(plan), "workload.finish()"]
    faults = sorted({step.fault for step in plan.steps})
    imports = [f"from fault_injectors import {', '.join(faults)}"] if faults else []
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
        if wait:
            lines.append(f"workload.run({wait})")
        if kind == "inject":
            lines.append(f"{variable} = workload.inject({_call(step)})")
        else:
            lines.append(f"{variable}.heal()")
    return lines or [f"workload.run({plan.seconds})"]


def _call(step: Step) -> str:
    words = [f"pool[{_literal(node)}]" for node in step.nodes]
    words += [*map(_literal, step.arguments), *(f"{name}={_literal(v)}" for name, v in step.options.items())]
    return f"{step.fault}({', '.join(words)})"


def _literal(value: object) -> str:
    """Write the value as Python, in double quotes where JSON's form is also Python's."""
    items = value if isinstance(value, list) else [value]
    is_plain = all(isinstance(item, str) and item.isascii() for item in items)
    return json.dumps(value) if is_plain else repr(value)
