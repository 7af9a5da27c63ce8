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
from fault_injectors.job_credentials import MissingJobCredential
from fault_injectors.network import DroppedSockets, Partition
from fault_injectors.processes import BrokenExec, KilledDaemon
from fault_injectors.share import ShareOutage
from fault_injectors.storage import FullDisk, UndeletableSandboxes, UnwritableDirectory

__all__ = [
    "BrokenExec",
    "BrokenMachineTrust",
    "ChangedPassword",
    "CondorNode",
    "DisabledAccount",
    "DomainControllerOutage",
    "DroppedSockets",
    "ExpiredToken",
    "Fault",
    "Flapping",
    "FullDisk",
    "HarnessError",
    "InvalidInput",
    "KilledDaemon",
    "LostCredentials",
    "MissingJobCredential",
    "MissingPasswdEntry",
    "Node",
    "OneShotFault",
    "Partition",
    "RevokedToken",
    "ShareOutage",
    "UndeletableSandboxes",
    "Undo",
    "Unsupported",
    "UnwritableDirectory",
]
