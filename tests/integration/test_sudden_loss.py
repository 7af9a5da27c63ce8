"""A node, the log follower or the run itself is killed at a seeded moment."""

import signal
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pytest
from docker.errors import APIError

from containers.concurrency import attempt, in_parallel, ticks
from containers.engine import engine
from containers.images.build import ensure_image
from containers.images.catalog import htcondor_recipe
from containers.network import Network
from containers.node import Node
from harness import HarnessError


def strike(run, node, blow):
    """During start-up the victim may not exist yet, so this repeats until the blow lands."""
    [network] = run.networks()
    for _ in ticks(120, every=0.02):
        with suppress(APIError):
            if blow(engine().containers.get(f"{network['Name']}-{node}")):
                return
    pytest.fail(f"There was nothing to kill on {node}.\n{run.output}")


def kill_node(container):
    container.kill()
    return True


def kill_follower(container):
    return container.exec_run(["pkill", "-KILL", "--full", "follow_events.py"]).exit_code == 0


@pytest.mark.parametrize("phase", ["start-up", "work"])
def test_a_killed_node_is_an_error(busy_run, chance, phase):
    run, node = busy_run(engine()), chance.choice(["cm", "ap", "ep1"])
    run.wait_for_moment(phase, chance)

    strike(run, node, kill_node)

    run.expect_error(f"Lost the control channel to {node}: its container has ended")
    assert (run.containers(), run.networks()) == ([], [])


def test_a_killed_follower_is_an_error(busy_run, chance):
    run = busy_run(engine())
    run.wait_for_moment(chance.choice(["start-up", "work"]), chance)

    strike(run, "ap", kill_follower)

    run.expect_error("The log follower on ap has died")
    assert (run.containers(), run.networks()) == ([], [])


def test_a_run_that_is_ended_during_start_up_leaves_nothing(busy_run, chance):
    run = busy_run(engine())
    run.wait_for_moment("start-up", chance)

    run.process.send_signal(chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))

    assert run.process.wait(45) != pytest.ExitCode.OK
    run.expect_next_run_to_leave_nothing()


@pytest.fixture
def nodes():
    """Two bare nodes, not yet started."""
    network, image = Network(["victim", "peer"]), ensure_image(htcondor_recipe("23.9"))
    network.create()
    yield [Node(name, image, network) for name in network.hostnames]
    network.remove()


def test_a_starting_node_refuses_commands_until_it_can_answer(nodes):
    """Evidence is read from every node when one of them fails to start."""
    node, refusals = nodes[0], set()
    with ThreadPoolExecutor() as threads:
        start = threads.submit(node.start)
        while not start.done():
            if error := attempt(lambda: node.run("true")):
                refusals.add(str(error).partition(":")[0])
            wait([start], timeout=0.002)
    start.result()
    assert refusals == {"victim is not running"}


def test_a_lost_node_answers_no_probe_and_ends_its_peers_waits(nodes):
    victim, peer = in_parallel(Node.start, nodes)
    with ThreadPoolExecutor() as threads:
        calls = [
            threads.submit(victim.succeeds, "touch /tmp/begun; sleep 600"),
            threads.submit(peer.run, "sleep 600"),
            threads.submit(peer.wait_until, "false", "what never comes"),
        ]
        victim.wait_until("test -e /tmp/begun", "the probe to begin")

        engine().api.kill(victim.container_name)

        for call in calls:
            with pytest.raises(HarnessError, match="Lost the control channel to victim"):
                call.result()
