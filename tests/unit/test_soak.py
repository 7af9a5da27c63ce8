"""Plans: drawing, storing, shrinking, and writing one out as a test."""

import ast
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import InvalidInput
from harness.soak.as_test import pytest_file
from harness.soak.draw import Targets, draw_plan
from harness.soak.plan import CALM, WARM_UP, Plan, Step
from harness.soak.shrink import shrink

STORED = Path(__file__).parent / "plans" / "format-1.json"
TARGETS = Targets("cm", "ap", ["ep1", "ep2"], "alice", controller="dc1", file_server="fs")

seeded = settings(derandomize=True, max_examples=30, deadline=None, database=None)


@seeded
@given(st.integers(0, 10**6))
def test_a_seed_fixes_its_plan_and_a_longer_plan_only_adds(seed):
    short, long = (draw_plan(seed, TARGETS, seconds).steps for seconds in (2000, 20000))

    assert short == long[: len(short)] != draw_plan(seed + 1, TARGETS, 2000).steps
    assert {"HostCrash", "DroppedSockets", "ShareOutage"} <= {step.fault for step in long}
    for first, second in combinations(long, 2):
        assert second.at > first.at + first.lasts or first.node != second.node


def test_a_host_with_every_role_gets_only_faults_that_need_no_other():
    plan = draw_plan(1, Targets("one", "one", [], "alice"), 5000)
    assert {step.fault for step in plan.steps} == {"KilledDaemon", "FrozenDaemon"}


@seeded
@given(st.integers(0, 10**6), st.data())
def test_shrinking_keeps_just_the_faults_that_matter(seed, data):
    steps = [
        step.model_copy(update={"node": f"node{number}"})
        for number, step in enumerate(draw_plan(seed, TARGETS, 4000).steps)
    ]
    culprits = data.draw(st.sets(st.sampled_from([step.node for step in steps]), min_size=1, max_size=3))

    def first_to_fail(plans):
        return next((plan for plan in plans if culprits <= {step.node for step in plan.steps}), None)

    small = shrink(Plan.of(steps), first_to_fail)

    assert {step.node for step in small.steps} == culprits
    assert small.steps[0].at == WARM_UP
    assert all(wait <= CALM for wait, kind, _, _ in small.actions() if kind == "inject")


def test_a_plan_that_no_trial_breaks_stays_whole():
    assert shrink(plan := Plan.read(STORED), lambda plans: None) == plan


def test_a_stored_plan_opens_whole_however_it_was_saved(tmp_path):
    assert Plan.read(STORED).as_json() == STORED.read_text()
    (tmp_path / "windows.json").write_text(STORED.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert Plan.read(tmp_path / "windows.json") == Plan.read(STORED)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("{", "not valid JSON"),
        ('{"format": 2}', "format: Input should be 1"),
        ('{"steps": [{"fault": "Partion", "node": "ap"}]}', "Did you mean 'Partition'"),
        ('{"steps": [{"fault": "Throttle", "node": "ap"}]}', "missing a required argument: 'rate'"),
        ('{"steps": [{"fault": "Partition", "node": "ap", "options": {"x); y(": 1}}]}', "unexpected keyword"),
        ('{"steps": [{"fault": "Partition", "node": "ap", "last": 1}]}', "Did you mean 'lasts'"),
    ],
)
def test_a_bad_plan_names_its_mistake(tmp_path, text, complaint):
    (tmp_path / "plan.json").write_text(text)
    with pytest.raises(InvalidInput, match=complaint):
        Plan.read(tmp_path / "plan.json")


def test_a_plan_reads_as_a_test():
    source = pytest_file(Plan.read(STORED), "job-lost", {"htcondor": "23.9", "clock": 30}, None)

    assert source.endswith("""
@pytest.mark.pool(htcondor="23.9", clock=30)
def test_pool_has_no_job_lost_violation(pool):
    workload = Workload(pool)
    workload.run(120)
    fault_1 = workload.inject(DroppedSockets(pool["ap"], pool["ep1"]))
    fault_1.heal()
    workload.run(150)
    fault_2 = workload.inject(Partition(pool["ep2"], pool["ap"], direction="in", ports=(9618,)))
    workload.run(30)
    fault_3 = workload.inject(KilledDaemon(pool["cm"], "collector"))
    fault_3.heal()
    workload.run(60)
    fault_2.heal()
    workload.finish()
""")


@seeded
@given(st.text(min_size=1))
def test_users_text_stays_text_in_a_written_test(text):
    plan = Plan(steps=(Step(fault="MissingPasswdEntry", node=text, arguments=(text,)),))
    tree = ast.parse(pytest_file(plan, "job-lost", {"htcondor": text}, Path("pool.toml")))

    assert [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)].count(text) == 3
