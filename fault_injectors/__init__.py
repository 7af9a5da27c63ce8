"""What can go wrong on a host, and the contract by which each fault proves itself."""

from containers.condor.node import CondorNode
from containers.errors import HarnessError, InvalidInput, Unsupported
from containers.node import Node
from fault_injectors.accounts import MissingPasswdEntry
from fault_injectors.contract import Fault, OneShotFault, Undo
from fault_injectors.credentials import ExpiredToken, LostCredentials, RevokedToken
from fault_injectors.domain import (
    BrokenMachineTrust,
    ChangedPassword,
    DisabledAccount,
    DomainControllerOutage,
)
from fault_injectors.flapping import Flapping
from fault_injectors.host import ClockSkew, HostCrash
from fault_injectors.job_credentials import MissingJobCredential
from fault_injectors.link import Latency, PacketLoss, Throttle
from fault_injectors.network import DnsOutage, DroppedSockets, Partition
from fault_injectors.processes import BrokenExec, FrozenDaemon, KilledDaemon
from fault_injectors.share import ShareOutage
from fault_injectors.storage import FullDisk, UndeletableSandboxes, UnwritableDirectory

__all__ = [
    "BrokenExec",
    "BrokenMachineTrust",
    "ChangedPassword",
    "ClockSkew",
    "CondorNode",
    "DisabledAccount",
    "DnsOutage",
    "DomainControllerOutage",
    "DroppedSockets",
    "ExpiredToken",
    "Fault",
    "Flapping",
    "FrozenDaemon",
    "FullDisk",
    "HarnessError",
    "HostCrash",
    "InvalidInput",
    "KilledDaemon",
    "Latency",
    "LostCredentials",
    "MissingJobCredential",
    "MissingPasswdEntry",
    "Node",
    "OneShotFault",
    "PacketLoss",
    "Partition",
    "RevokedToken",
    "ShareOutage",
    "Throttle",
    "UndeletableSandboxes",
    "Undo",
    "Unsupported",
    "UnwritableDirectory",
]
