"""A Samba AD domain controller."""

import json

from containers.archive import File
from containers.concurrency import ticks
from containers.errors import HarnessError, InvalidInput
from containers.network import Network
from containers.node import Node
from containers.samba.domain import Domain, new_password
from containers.shipped import shipped_config

# Kerberos, RPC, LDAP and SMB.
PORTS = (88, 135, 389, 445)
START_TIMEOUT = 60


class DomainController(Node):
    """A host that serves the domain."""

    def __init__(self, name: str, image: str, network: Network[Node], domain: Domain) -> None:
        super().__init__(name, image, network)
        self.domain = domain
        self.capabilities += ["FSETID", "NET_BIND_SERVICE"]
        self._replicates = len(domain.controllers) > 1

    def found_domain(self) -> None:
        """Fill the image's empty domain with this pool's accounts and secrets, and serve it."""
        self._configure()
        domain = self.domain
        addresses = {name: self.network.addresses[name] for name in (self.name, *domain.machine_passwords)}
        self.edit(
            users=domain.user_passwords,
            machines=domain.machine_passwords,
            addresses=addresses,
            passwords={"Administrator": domain.administrator_password, "krbtgt": new_password()},
        )
        self._serve()

    def join_domain(self) -> None:
        """Become the second controller of a running domain."""
        self._configure()
        self.run(["join-as-controller"], stdin=f"{self.domain.administrator_password}\n", timeout=180)
        self._serve()

    def wait_for_replication(self) -> None:
        """Wait until this controller has pulled the domain from its partner."""
        self.wait_until(["replicates"], "replication to begin")

    def edit(self, **changes: object) -> None:
        """See scripts/edit_directory.py."""
        result = self.run(["edit_directory.py"], stdin=json.dumps(changes), check=False, timeout=300)
        if result.returncode:
            kind = InvalidInput if "sAMAccountName" in result.stderr else HarnessError
            raise kind(f"The directory on {self.name} refuses a change: {result.stderr.strip()}")

    def _configure(self) -> None:
        settings = shipped_config(
            "controller-smb", name=self.name.upper(), replication="drepl kcc" if self._replicates else ""
        )
        kerberos = self.domain.client_files([self.name, *self.domain.controllers])
        self.upload({"/etc/samba/smb.conf": File(settings.encode()), **kerberos})
        self.write_text("/etc/resolv.conf", self.domain.resolver_settings())

    def _serve(self) -> None:
        # One process starts quickest, but it cannot ask itself for the tickets that replication needs.
        self.run(["samba", "--daemon", f"--model={'prefork' if self._replicates else 'single'}"])
        if not any(self.reach([self.address], PORTS) == {"open"} for _ in ticks(START_TIMEOUT, every=0.1)):
            log = self.run("tail -n 12 /var/log/samba/log.*", check=False).stdout
            raise HarnessError(f"Samba on {self.name} will not start:\n{log}")
