"""What a domain's hosts share: its accounts, their secrets, and who has joined."""

import secrets
from collections.abc import Sequence
from typing import TYPE_CHECKING

from containers.archive import File
from containers.errors import unknown
from containers.network import DOMAIN
from containers.shipped import shipped_config

if TYPE_CHECKING:
    from containers.samba.member import Member

REALM = DOMAIN.upper()


def new_password() -> str:
    return secrets.token_hex(16)


class Domain:
    def __init__(self, users: Sequence[str], machines: Sequence[str], controllers: dict[str, str]) -> None:
        self.user_passwords = {name: new_password() for name in users}
        self.machine_passwords = {name: new_password() for name in machines}
        self.administrator_password = new_password()
        self.controllers = controllers
        """Each controller's address, by its name."""
        self.members: dict[str, Member] = {}

    def check_user(self, name: str) -> None:
        if name not in self.user_passwords:
            raise unknown("domain user", name, self.user_passwords)

    def client_files(self, controllers: Sequence[str]) -> dict[str, File | None]:
        """How a host finds Kerberos."""
        kdc_lines = "\n".join(f"    kdc = {name}.{DOMAIN}" for name in controllers)
        return {"/etc/krb5.conf": File(shipped_config("krb5", kdc_lines=kdc_lines).encode())}

    def resolver_settings(self) -> str:
        return (
            "".join(f"nameserver {address}\n" for address in self.controllers.values())
            + "options timeout:1\n"
        )
