"""What can go wrong on a host, and the contract by which each fault proves itself."""

from containers.condor import CondorNode
from containers.errors import HarnessError, InvalidInput, Unsupported
from containers.node import Node
from fault_injectors.accounts import MissingPasswdEntry
from fault_injectors.contract import Fault, OneShotFault, Undo
from fault_injectors.network import DroppedSockets, Partition
from fault_injectors.processes import KilledDaemon
from fault_injectors.storage import UnwritableDirectory

__all__ = [
    "CondorNode",
    "DroppedSockets",
    "Fault",
    "HarnessError",
    "InvalidInput",
    "KilledDaemon",
    "MissingPasswdEntry",
    "Node",
    "OneShotFault",
    "Partition",
    "Undo",
    "Unsupported",
    "UnwritableDirectory",
]
