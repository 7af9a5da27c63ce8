import os
import signal

import pytest

from containers.concurrency import signals_deferred
from harness import ExpectationFailed, HarnessError, InvalidInput, Unsupported
from harness.runner.outcomes import ending_of, exit_status


@pytest.mark.parametrize(
    ("errors", "status", "status_if_all_must_run"),
    [
        ([], 3, 3),
        ([None], 0, 0),
        ([Unsupported()], 3, 3),
        ([None, Unsupported()], 0, 3),
        ([None, ExpectationFailed()], 1, 1),
        ([AssertionError(), InvalidInput()], 2, 2),
        ([InvalidInput(), HarnessError()], 3, 3),
        ([KeyError()], 3, 3),
        ([ExceptionGroup("", [AssertionError(), HarnessError()])], 3, 3),
    ],
)
def test_from_exceptions_to_an_exit_status(errors, status, status_if_all_must_run):
    endings = list(map(ending_of, errors))
    assert (exit_status(endings), exit_status(endings, all_must_run=True)) == (status, status_if_all_must_run)


def test_a_signal_waits_for_the_clean_up_and_is_not_lost():
    steps = []

    def clean_up():
        with signals_deferred():
            os.kill(os.getpid(), signal.SIGTERM)
            steps.append("cleaned up")

    before = signal.signal(signal.SIGTERM, lambda *_: steps.append("signalled"))
    try:
        clean_up()
    finally:
        signal.signal(signal.SIGTERM, before)
    assert steps == ["cleaned up", "signalled"]
