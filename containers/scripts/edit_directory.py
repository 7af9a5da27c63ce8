#!/usr/bin/python3 -I
"""Changes a controller's database in one transaction. One samba-tool call each would take seconds.

Reads JSON with any of: "users" and "machines" (name to password) to create, "addresses" (host to address)
for DNS, "passwords" (account to password) and "disabled" (account to true or false).
"""

from __future__ import annotations

import json
import sys
from typing import Any

import ldb
from samba import dsdb
from samba.auth import system_session
from samba.dcerpc import dnsp
from samba.ndr import ndr_pack
from samba.param import LoadParm
from samba.samdb import SamDB

USER = dsdb.UF_NORMAL_ACCOUNT | dsdb.UF_DONT_EXPIRE_PASSWD
MACHINE = dsdb.UF_WORKSTATION_TRUST_ACCOUNT | dsdb.UF_DONT_EXPIRE_PASSWD
AES_ONLY = "24"


def secret(password: str) -> bytes:
    return f'"{password}"'.encode("utf-16-le")


def address_record(address: str) -> Any:
    record = dnsp.DnssrvRpcRecord()
    record.wType, record.rank, record.dwTtlSeconds = dnsp.DNS_TYPE_A, dnsp.DNS_RANK_ZONE, 900
    record.data = address
    return ndr_pack(record)


class Directory:
    def __init__(self) -> None:
        settings = LoadParm()
        settings.load_default()
        self.database = SamDB(session_info=system_session(), lp=settings)
        self.base = self.database.domain_dn()

    def add_user(self, number: int, name: str, password: str) -> None:
        entry = {"objectClass": "user", "sAMAccountName": name, "userAccountControl": str(USER)}
        self.database.add(
            {"dn": f"CN=user{number},CN=Users,{self.base}", "unicodePwd": secret(password), **entry}
        )

    def add_machine(self, name: str, password: str) -> None:
        host = f"{name}.pool.test"
        self.database.add(
            {
                "dn": f"CN={name},CN=Computers,{self.base}",
                "objectClass": "computer",
                "sAMAccountName": f"{name.upper()}$",
                "userAccountControl": str(MACHINE),
                "dNSHostName": host,
                "userPrincipalName": f"host/{host}@POOL.TEST",  # HTCondor's daemons log in under this name.
                "servicePrincipalName": [f"host/{host}", f"host/{name}"],
                "msDS-SupportedEncryptionTypes": AES_ONLY,
                "unicodePwd": secret(password),
            }
        )

    def set_address(self, host: str, address: str) -> None:
        name = f"DC={host},DC=pool.test,CN=MicrosoftDNS,DC=DomainDnsZones,{self.base}"
        if host == "dc1":
            self.replace(ldb.Dn(self.database, name), "dnsRecord", address_record(address))
        else:
            self.database.add({"dn": name, "objectClass": "dnsNode", "dnsRecord": address_record(address)})

    def account(self, name: str) -> Any:
        return self.database.search(self.base, expression=f"sAMAccountName={ldb.binary_encode(name)}")[0].dn

    def replace(self, entry: Any, attribute: str, value: str | bytes) -> None:
        change = ldb.Message(entry)
        change[attribute] = ldb.MessageElement(value, ldb.FLAG_MOD_REPLACE, attribute)
        self.database.modify(change)


def main() -> None:
    request, directory = json.load(sys.stdin), Directory()
    directory.database.transaction_start()
    for number, (name, password) in enumerate(request.get("users", {}).items()):
        directory.add_user(number, name, password)
    for name, password in request.get("machines", {}).items():
        directory.add_machine(name, password)
    for host, address in request.get("addresses", {}).items():
        directory.set_address(host, address)
    for name, password in request.get("passwords", {}).items():
        directory.replace(directory.account(name), "unicodePwd", secret(password))
    for name, disabled in request.get("disabled", {}).items():
        flags = USER | (dsdb.UF_ACCOUNTDISABLE if disabled else 0)
        directory.replace(directory.account(name), "userAccountControl", str(flags))
    directory.database.transaction_commit()


if __name__ == "__main__":
    try:
        main()
    except ldb.LdbError as error:
        sys.exit(error.args[1])
