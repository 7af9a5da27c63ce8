"""A host's membership of the domain: winbind, and its users' Kerberos tickets."""

from containers.archive import File
from containers.network import DOMAIN
from containers.node import Node
from containers.samba.domain import REALM, Domain
from containers.shipped import shipped_config


class Member:
    def __init__(self, node: Node, domain: Domain) -> None:
        self.node = node
        self.domain = domain
        self.logged_in: set[str] = set()
        """The users who were given a ticket here."""
        self._principal = f"host/{node.name}.{DOMAIN}@{REALM}"
        domain.members[node.name] = self

    def join(self) -> None:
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
        self.node.run(["restart-winbind"])

    def fill_caches(self) -> None:
        """Wait until every domain user resolves here, with their groups."""
        self.node.wait_until(["id", "--", *self.domain.user_passwords], "the domain's users to resolve")

    def go_online(self) -> None:
        """A winbind that has been offline or refused can stay so for minutes, so start a new one."""
        self.empty_caches()
        self.fill_caches()

    def make_homes(self) -> None:
        for user in self.domain.user_passwords:
            self.node.run(["install", "--directory", f"--owner={user}", f"/home/{user}"])

    def resolves(self, user: str) -> bool:
        """A look-up that hangs counts as one that fails."""
        real_second = str(self.node.network.clock.rate)
        return self.node.succeeds(["timeout", "--signal=KILL", real_second, "getent", "passwd", "--", user])

    def kinit(self, user: str, lifetime: int | None = None) -> None:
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
