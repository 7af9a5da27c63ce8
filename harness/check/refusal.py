"""Which clause of a site's policy refused the test job, and what would get it past."""

import json
import re

from containers.node import Node
from harness.check.findings import Finding
from harness.jobs.description import describe, with_usual
from harness.jobs.expressions import attribute_names, false_clauses, references, refusal
from harness.jobs.job import Job
from harness.pool.node import PoolNode
from harness.pool.pool import Pool
from harness.sites.config import NodeConfig, words

_SUBMIT_COMMANDS = {
    "acctgroup": "accounting_group",
    "accountinggroup": "accounting_group",
    "acctgroupuser": "accounting_group_user",
    "requestcpus": "request_cpus",
    "requestmemory": "request_memory",
    "requestdisk": "request_disk",
    "requestgpus": "request_gpus",
    "concurrencylimits": "concurrency_limits",
}
_USER = ("owner", "user")


def rejected(
    pool: Pool, node: PoolNode, config: NodeConfig, commands: dict[str, object], says: str
) -> Finding:
    """Explain a job that condor_submit turned down."""
    description = describe(with_usual(pool.spec.job.submit, commands), 1)
    trial = node.run(
        ["condor_submit", "-dry-run", "-", "-"], pool.spec.submitter, check=False, stdin=description
    )
    job_ad = "\n".join(re.findall(r"^\w+=.*", trial.stdout, re.MULTILINE))
    job_ad += f"\nOwner={json.dumps(pool.spec.submitter)}"  # The schedd would fill it in.
    for name in words(config.value("SUBMIT_REQUIREMENT_NAMES", "SCHEDD")):
        requirement = config.setting(knob := f"SUBMIT_REQUIREMENT_{name}", "SCHEDD")
        reasons = re.findall(r'"([^"]{4,})"', config.value(f"{knob}_REASON", "SCHEDD"))
        if requirement and any(text in says for text in (f"equirement {name} ", *reasons)):
            clauses = false_clauses(node, requirement.value, job_ad, "") or [requirement.value]
            message = f"{says}\n{knob} refuses the test job. This is not true of it:\n  {_listed(clauses)}"
            remedy = job_remedy(clauses, job_ad, machine_ad="")
            return Finding("job-refused", knob, message, remedy, config.place(requirement), blocking=True)
    remedy = "Correct [job] in pool.toml, or let its user write to the schedd (ALLOW_WRITE)."
    return Finding("job-refused", node.name, says, remedy, blocking=True)


def unmatched(pool: Pool, job: Job, access_point: Node, node: PoolNode, config: NodeConfig) -> Finding | None:
    """Explain a job that stays idle. Give None if a slot of the node and the job do accept each other."""
    job_ad = access_point.run(["condor_q", "-allusers", "-long", job.id]).stdout
    query = ["condor_status", "-long", "-constraint", f'Machine == "{node.machine}"']
    slots = filter(str.strip, pool.managers[0].run(query).stdout.split("\n\n")[:32])
    if not (refusals := [refusal(node, job_ad, slot) for slot in slots]):
        return None
    by_slot, by_job, slot = min(refusals, key=lambda refused: len(refused.clauses))
    if by_slot:
        message = f"START on {node} refuses the test job. This is not true:\n  {_listed(by_slot)}"
        place = config.place(config.setting("START", "STARTD"))
        return Finding(
            "job-refused", "START", message, job_remedy(by_slot, job_ad, slot), place, blocking=True
        )
    if by_job:
        message = f"The test job's Requirements refuse {node}. This is not true:\n  {_listed(by_job)}"
        remedy = (
            "Ask for less under [job], or give the node what it lacks with `override` or `disk_mb`. "
            "APPEND_REQUIREMENTS and job transforms add to a job's Requirements."
        )
        return Finding("job-refused", "Requirements", message, remedy, blocking=True)
    return None


def job_remedy(clauses: list[str], job_ad: str, machine_ad: str) -> str:
    """Say what pool.toml must give the job, for those clauses to be true."""
    own, asked = attribute_names(machine_ad), dict[str, str]()
    for clause in clauses:
        for scope, name in references(clause):
            of_machine = bool(machine_ad) and (scope == "MY" or (not scope and name.lower() in own))
            if not of_machine:
                compared = re.search(rf'\b{name}\s*(?:==|=\?=|is|[<>]=)\s*("[^"]*"|\w+)', clause)
                asked.setdefault(name, compared[1] if compared else "")
    # What the job has already is seldom what it lacks.
    lacking = {
        name: value for name, value in asked.items() if name.lower() not in attribute_names(job_ad)
    } or asked
    lines, submit = [], []
    for name, value in lacking.items():
        if name.lower() in _USER:
            lines.append(f"user = {value or '...'}")
        elif command := _SUBMIT_COMMANDS.get(name.lower()):
            submit.append(f"{command} = {value or '...'}")
        else:
            submit.append(f"\"+{name}\" = '{value or '...'}'")
    if submit:
        lines.append(f"submit = {{ {', '.join(submit)} }}")
    machine_side = "If a script or the hardware provides it, use `files` or `override` under the node."
    if not lines:
        return f"That is about the machine, not the job. {machine_side}"
    remedy = "\n  ".join(["Under [job] in pool.toml (or under the node, if only its kind asks), put", *lines])
    return f"{remedy}\n{machine_side}" if machine_ad else remedy


def _listed(clauses: list[str]) -> str:
    return "\n  ".join(clauses)
