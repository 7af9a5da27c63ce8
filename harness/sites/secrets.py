"""Throwaway passwords, tokens and certificates, at the paths where a site's config looks for them."""

import secrets
from dataclasses import dataclass

from containers.archive import File
from containers.condor.certificates import Authority
from containers.condor.node import CondorNode
from harness.sites.config import NodeConfig, words


@dataclass(frozen=True)
class SecretPaths:
    passwords: list[str]
    token: str
    certificates: list[str]
    keys: list[str]
    authorities: list[str]
    authority_folders: list[str]

    def described(self) -> list[str]:
        kinds = {
            "pool password or signing key": self.passwords,
            "token": [self.token],
            "host certificate": self.certificates,
            "certificate authority": self.authorities + self.authority_folders,
        }
        return [f"a throwaway {kind} in {', '.join(paths)}" for kind, paths in kinds.items() if paths]


def secret_paths(config: NodeConfig) -> SecretPaths:
    def own(pattern: str) -> list[str]:
        firsts = (words(setting.value)[0] for setting in config.matching(pattern) if words(setting.value))
        return sorted({path for path in firsts if path.startswith("/")})

    methods = {m.upper() for s in config.matching(r"SEC_\w+_AUTHENTICATION_METHODS") for m in words(s.value)}
    passwords = {config.value("SEC_TOKEN_POOL_SIGNING_KEY_FILE")} if "manager" in config.roles else set()
    if "PASSWORD" in methods or own("SEC_PASSWORD_FILE"):
        passwords.add(config.value("SEC_PASSWORD_FILE"))
    issuer_key = config.value("SEC_TOKEN_ISSUER_KEY")
    if "manager" in config.roles and issuer_key != "POOL":
        passwords.add(f"{config.value('SEC_PASSWORD_DIRECTORY')}/{issuer_key}")
    ssl = r"AUTH_SSL_(SERVER|CLIENT)_"
    return SecretPaths(
        passwords=sorted(path for path in passwords if path.startswith("/")),
        token=f"{config.value('SEC_TOKEN_SYSTEM_DIRECTORY') or '/etc/condor/tokens.d'}/pool",
        certificates=own(f"{ssl}CERTFILE"),
        keys=own(f"{ssl}KEYFILE"),
        authorities=own(f"{ssl}CAFILE"),
        authority_folders=own(f"{ssl}CADIR"),
    )


class Secrets:
    """One pool's."""

    def __init__(self) -> None:
        self._password = secrets.token_hex(32).encode()
        self._authority = Authority()

    def install(self, node: CondorNode, paths: SecretPaths) -> None:
        """All but the token, which a manager must issue."""
        certificate, key = self._authority.issue(node.network.hostnames[node.name])
        trusted = [
            *paths.authorities,
            *(f"{folder}/pool-authority.pem" for folder in paths.authority_folders),
        ]
        files = dict.fromkeys(paths.passwords, File(self._password, 0o600))
        files |= dict.fromkeys(trusted, File(self._authority.certificate))
        files |= dict.fromkeys(paths.certificates, File(certificate))
        files |= {path: File(key + certificate * (path in paths.certificates), 0o600) for path in paths.keys}
        node.upload(files)
        for folder in paths.authority_folders:
            node.run(["openssl", "rehash", folder])
        node.token_path = paths.token
        node.credential_files = [paths.token, *paths.passwords, *paths.keys]
