"""The paths at which a site's config looks for passwords, tokens and certificates."""

from dataclasses import dataclass

from harness.sites.config import NodeConfig, words


@dataclass(frozen=True)
class SecretPaths:
    """Where one kind of node gets throwaway secrets."""

    passwords: list[str]
    token: str
    certificates: list[str]
    keys: list[str]
    authorities: list[str]
    authority_folders: list[str]

    def described(self) -> list[str]:
        """Say so, for the list of departures from production."""
        kinds = {
            "pool password or signing key": self.passwords,
            "token": [self.token],
            "host certificate": self.certificates,
            "certificate authority": self.authorities + self.authority_folders,
        }
        return [f"a throwaway {kind} in {', '.join(paths)}" for kind, paths in kinds.items() if paths]


def secret_paths(config: NodeConfig) -> SecretPaths:
    """Read the paths from the config."""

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
