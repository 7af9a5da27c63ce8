"""A domain's accounts and secrets, and each host's membership of it."""

import secrets
from collections.abc import Sequence

from containers.archive import File
from containers.errors import unknown
from containers.network import DOMAIN
from containers.node import Node
from containers.shipped import shipped_config

REALM = DOMAIN.upper()


def new_password() -> str:
    """Make a random password."""
    return secrets.token_hex(16)


class Domain:
    """What the hosts of a domain share: its accounts, their secrets, and who has joined."""

    def __init__(self, users: Sequence[str], machines: Sequence[str], controllers: dict[str, str]) -> None:
        self.user_passwords = {name: new_password() for name in users}
        self.machine_passwords = {name: new_password() for name in machines}
        self.administrator_password = new_password()
        self.controllers = controllers
        """Each controller's address, by its name."""
        self.members: dict[str, Member] = {}

    def check_user(self, name: str) -> None:
        """Refuse a name that is no user of the domain."""
        if name not in self.user_passwords:
            raise unknown("domain user", name, self.user_passwords)

    def client_files(self, controllers: Sequence[str]) -> dict[str, File | None]:
        """How a host finds Kerberos."""
        kdc_lines = "\n".join(f"    kdc = {name}.{DOMAIN}" for name in controllers)
        return {"/etc/krb5.conf": File(shipped_config("krb5", kdc_lines=kdc_lines).encode())}

    def resolver_settings(self) -> str:
        """Give the resolv.conf that names the controllers."""
        return (
            "".join(f"nameserver {address}\n" for address in self.controllers.values())
            + "options timeout:1\n"
        )


class Member:
    """One host's winbind, and its users' Kerberos tickets."""

    def __init__(self, node: Node, domain: Domain) -> None:
        self.node = node
        self.domain = domain
        self.logged_in: set[str] = set()
        """The users who were given a ticket here."""
        self._principal = f"host/{node.name}.{DOMAIN}@{REALM}"
        domain.members[node.name] = self

    def join(self) -> None:
        """Set the host up as a member. That needs no running controller."""
        controllers = list(self.domain.controllers)
        settings = shipped_config(
            "member-smb",
            name=self.node.name,
            controllers=" ".join(f"{name}.{DOMAIN}" for name in controllers),
        )
        self.node.upload(
            {"/etc/samba/smb.conf": File(settings.encode()), **self.domain.client_files(controllers)}
        )
        self.node.write_text("/etc/resolv.conf", self.domain.resolver_settings())
        self.node.run(
            ["join-domain", self._principal], stdin=f"{self.domain.machine_passwords[self.node.name]}\n"
        )

    def empty_caches(self) -> None:
        """Start winbind afresh, with nothing cached."""
        self.node.run(["restart-winbind"])

    def fill_caches(self) -> None:
        """Wait until every domain user resolves here, with their groups."""
        self.node.wait_until(["id", "--", *self.domain.user_passwords], "the domain's users to resolve")

    def go_online(self) -> None:
        """A winbind that has been offline or refused can stay so for minutes, so start a new one."""
        self.empty_caches()
        self.fill_caches()

    def make_homes(self) -> None:
        """Give each domain user a home folder here."""
        for user in self.domain.user_passwords:
            self.node.run(["install", "--directory", f"--owner={user}", f"/home/{user}"])

    def resolves(self, user: str) -> bool:
        """A look-up that hangs counts as one that fails."""
        real_second = str(self.node.network.clock.rate)
        return self.node.succeeds(["timeout", "--signal=KILL", real_second, "getent", "passwd", "--", user])

    def kinit(self, user: str, lifetime: int | None = None) -> None:
        """Give the user a login ticket here."""
        self.domain.check_user(user)
        options = ["-l", f"{lifetime}s"] if lifetime else []
        self.node.run(
            ["kinit", *options, f"{user}@{REALM}"], user, stdin=f"{self.domain.user_passwords[user]}\n"
        )
        self.logged_in.add(user)

    def login_refused(self, user: str | None, complaint: str) -> bool:
        """Whether a fresh login of the user, or else the host, is refused with that complaint."""
        kinit = ["kinit", "-c", "MEMORY:trial"]
        if user:
            password = self.domain.user_passwords[user]
            result = self.node.run([*kinit, f"{user}@{REALM}"], check=False, stdin=f"{password}\n")
        else:
            result = self.node.run([*kinit, "-k", self._principal], check=False)
        return result.refused_with(complaint)
