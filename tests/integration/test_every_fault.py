"""Each fault goes through its proof, leaves the control channel alone, and heals to a working pool."""

import pytest

import fault_injectors as faults
from fault_injectors import Fault, OneShotFault
from harness.scenarios.known import ALL_FREE

PLAIN, DOMAIN, SHARE, NETEM, CHATTR = "plain", "domain", "share", "netem", "chattr"
# The last two are for one fault each, which some kernels or engines do not support.
SHAPES = {
    PLAIN: {"disk_mb": 1100},
    DOMAIN: {"domain": True},
    SHARE: {"file_server": True},
    NETEM: {},
    CHATTR: {},
}

CASES = {
    "MissingPasswdEntry": (PLAIN, lambda p: faults.MissingPasswdEntry(p["ep1"], "alice")),
    "MissingPasswdEntry domain": (DOMAIN, lambda p: faults.MissingPasswdEntry(p["ep1"], "alice")),
    "UnwritableDirectory": (PLAIN, lambda p: faults.UnwritableDirectory(p["ep1"])),
    "FullDisk": (PLAIN, lambda p: faults.FullDisk(p["ep1"])),
    "FullDisk tmp": (PLAIN, lambda p: faults.FullDisk(p["ap"], "/tmp")),
    "UndeletableSandboxes": (CHATTR, lambda p: faults.UndeletableSandboxes(p["ep1"])),
    "ShareOutage": (SHARE, lambda p: faults.ShareOutage(p["fs"])),
    "DroppedSockets": (PLAIN, lambda p: faults.DroppedSockets(p["ep1"], p["cm"])),
    "Partition": (DOMAIN, lambda p: faults.Partition(p["ep1"])),
    "Partition in": (PLAIN, lambda p: faults.Partition(p["ep1"], p["ap"], direction="in", ports=[9618])),
    "PacketLoss": (PLAIN, lambda p: faults.PacketLoss(p["ep1"], 1)),
    "Throttle": (PLAIN, lambda p: faults.Throttle(p["ep1"], "1mbit")),
    "Latency": (NETEM, lambda p: faults.Latency(p["ep1"], 0.2)),
    "DnsOutage": (DOMAIN, lambda p: faults.DnsOutage(p["ep1"])),
    "FrozenDaemon": (PLAIN, lambda p: faults.FrozenDaemon(p["ap"], "schedd")),
    "HostCrash": (PLAIN, lambda p: faults.HostCrash(p["ep1"])),
    "ClockSkew": (PLAIN, lambda p: faults.ClockSkew(p["ep1"], 600)),
    "KilledDaemon": (PLAIN, lambda p: faults.KilledDaemon(p["cm"], "negotiator")),
    "BrokenExec": (PLAIN, lambda p: faults.BrokenExec(p["ep1"])),
    "RevokedToken": (PLAIN, lambda p: faults.RevokedToken(p["ap"])),
    "LostCredentials": (PLAIN, lambda p: faults.LostCredentials(p["ep1"])),
    "ExpiredToken": (DOMAIN, lambda p: faults.ExpiredToken(p["ep1"])),
    "MissingJobCredential ap": (DOMAIN, lambda p: faults.MissingJobCredential(p["ap"], "alice")),
    "MissingJobCredential ep": (DOMAIN, lambda p: faults.MissingJobCredential(p["ep1"], "alice")),
    "DisabledAccount": (DOMAIN, lambda p: faults.DisabledAccount(p["dc1"], "alice")),
    "ChangedPassword": (DOMAIN, lambda p: faults.ChangedPassword(p["dc1"], "alice")),
    "BrokenMachineTrust": (DOMAIN, lambda p: faults.BrokenMachineTrust(p["dc1"], p["ep1"])),
    "DomainControllerOutage down": (DOMAIN, lambda p: faults.DomainControllerOutage(p["dc1"])),
    "DomainControllerOutage silent": (DOMAIN, lambda p: faults.DomainControllerOutage(p["dc1"], "silent")),
    "DomainControllerOutage ap": (
        DOMAIN,
        lambda p: faults.DomainControllerOutage(p["dc1"], "silent", p["ap"]),
    ),
    "Flapping": (PLAIN, lambda p: faults.Flapping(faults.Partition(p["ep1"]), on=0.2, off=0.2)),
}


def test_no_fault_is_left_out():
    exported = {name: getattr(faults, name) for name in faults.__all__}
    shipped = {name for name, kind in exported.items() if issubclass(kind, Fault | OneShotFault)}
    assert {case.split()[0] for case in CASES} == shipped - {"Fault", "OneShotFault"}


@pytest.mark.parametrize(
    "shape", [pytest.param(shape, marks=pytest.mark.pool(**spec)) for shape, spec in SHAPES.items()]
)
def test_inject_probe_heal_and_run_a_job(pool, shape):
    """One after another on one pool, so that whatever a fault fails to heal meets the next."""
    for name, (needed, make_fault) in CASES.items():
        if needed == shape:
            print(name)
            with pool.inject(make_fault(pool)):
                # A look-up through a silent controller hangs for 10 s or more.
                for node in pool.nodes:
                    assert node.run(["echo", "here"], timeout=5).stdout == "here\n"

            job = pool.submit(executable="/usr/bin/whoami")
            job.expect_completed()
            assert job.stdout == "alice\n"
            pool.expect_slots(ALL_FREE, count=1)
