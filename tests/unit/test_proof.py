from contextlib import contextmanager

import pytest

from fault_injectors import Fault, HarnessError, OneShotFault, Undo
from fault_injectors.proof import Proof


class Scripted(Fault):
    """Needs no node: its probe gives the listed answers in turn."""

    settle_seconds = 0

    def __init__(self, *answers):
        self.node, self.answers, self.undone = None, iter(answers), False

    def inject(self, undo):
        undo.add(setattr, self, "undone", True)

    def probe(self):
        return next(self.answers)


class Notes(list):
    def step(self, kind, detail=""):
        self.append(f"{kind} {detail}")

    @contextmanager
    def excusing(self, daemons):
        self.extend(f"excuse {daemon}" for _, daemon in daemons)
        yield
        self.extend(f"blame {daemon}" for _, daemon in daemons)


def prove(fault):
    steps = Notes()
    proof = Proof(fault, steps)
    proof.check_absent()
    proof.inject()
    proof.check_present()
    proof.heal()
    return steps


def test_a_sound_fault_is_probed_four_times():
    assert prove(Scripted(False, True, True, False)) == [
        "probe before injecting: False",
        "probe after injecting: True",
        "probe before healing: True",
        "probe after healing: False",
    ]


@pytest.mark.parametrize(
    ("answers", "complaint"),
    [
        ([True], "in effect before"),
        ([False, False], "had no effect"),
        ([False, None], "had no effect"),
        ([False, True, False], "wore off"),
        ([False, True, True, True], "still in effect"),
    ],
)
def test_any_other_run_of_answers_is_an_error(answers, complaint):
    with pytest.raises(HarnessError, match=complaint):
        prove(Scripted(*answers))


def test_a_fault_that_had_no_effect_is_still_undone():
    fault = Scripted(False, False)
    with pytest.raises(HarnessError):
        prove(fault)
    assert fault.undone


@pytest.mark.parametrize("count", [0, None, -1])
def test_a_one_shot_fault_must_hit_something(count):
    class Miss(OneShotFault):
        def __init__(self):
            self.node = None

        def strike(self, undo):
            return count

    with pytest.raises(HarnessError, match="had no effect"):
        prove(Miss())


def test_undo_tries_every_step_in_reverse_and_reports_all_failures():
    undo, done = Undo(), []
    undo.add(done.append, "first")
    undo.add(int, "x")
    undo.add(float, "y")
    undo.add(done.append, "last")

    with pytest.raises(HarnessError, match=r"(?s)2 steps failed.*'y'.*'x'"):
        undo.replay()
    assert done == ["last", "first"]


def test_a_one_shot_fault_excuses_only_while_it_strikes():
    class Kill(OneShotFault):
        def __init__(self):
            self.node = None

        def strike(self, undo):
            return 1

        def endangers(self):
            return [(self.node, "schedd")]

    assert prove(Kill()) == ["excuse schedd", "hit 1", "blame schedd"]
