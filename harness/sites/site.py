"""A site as surveyed: all that its pool will be given, and how that departs from production."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from harness.sites import surroundings
from harness.sites.addresses import Addressing, interface_name, plan_addresses
from harness.sites.config import NodeConfig
from harness.sites.overrides import overrides
from harness.sites.secrets import secret_paths
from harness.sites.survey import survey
from harness.spec.pool import PoolSpec
from harness.spec.roles import usual_first

NO_CGROUPS = "cgroups, so no memory or CPU limit is enforced"
NOT_TESTED = (
    "GPUs, and container, VM and grid jobs",
    "IPv6, firewalls, DNS and NAT",
    "hosts and services outside pool.toml, such as flocking targets and token issuers",
    "your own operating system and its files: nodes run Debian",
)


class Site:
    """A site's description, with what HTCondor makes of each kind of node's config."""

    def __init__(self, spec: PoolSpec) -> None:
        self.spec = spec
        self.configs = survey(spec)

    def config_of(self, host: str) -> NodeConfig:
        """Give the config of the host's kind."""
        return self.configs[self.spec.hosts[host].kind]

    def hosts_running(self, daemon: str) -> list[str]:
        """Name the hosts whose DAEMON_LIST has the daemon."""
        return [host for host in self.spec.hosts if daemon in self.config_of(host).daemons]

    @property
    def access_point(self) -> str:
        """The one that `pool.submit` uses."""
        return usual_first("submit", self.hosts_running("SCHEDD"))[0]

    def one_of_each_kind(self, hosts: Iterable[str]) -> list[str]:
        """Keep only the first host of each kind."""
        firsts: dict[str, str] = {}
        for host in hosts:
            firsts.setdefault(self.spec.hosts[host].kind, host)
        return list(firsts.values())

    @cached_property
    def addressing(self) -> Addressing:
        return plan_addresses(self.spec, self.configs)

    @cached_property
    def shared_file_systems(self) -> dict[str, list[str]]:
        """The hosts of each FILESYSTEM_DOMAIN that has several."""
        domains = defaultdict(list)
        for name, host in self.spec.hosts.items():
            domain = self.config_of(name).value("FILESYSTEM_DOMAIN").lower()
            # A kind is surveyed on its first host, whose own name stands for each one's.
            if domain == self.spec.node[host.kind].hostname.lower():
                domain = host.hostnames[0].lower()
            domains[domain].append(name)
        return {domain: hosts for domain, hosts in domains.items() if domain and len(hosts) > 1}

    def departures(self) -> dict[str, list[str]]:
        """List how the pool departs from production, under headings."""
        readable = {kind: config for kind, config in self.configs.items() if config.is_readable}
        knobs = {kind: list(self._knobs(config)) for kind, config in readable.items()}
        stubs = {kind: list(self._stubs(config)) for kind, config in readable.items()}
        shared = [
            f"{', '.join(hosts)}: one shared disk for jobs and homes, as FILESYSTEM_DOMAIN {domain} promises"
            for domain, hosts in self.shared_file_systems.items()
        ]
        users = f"all: accounts for {', '.join(self.spec.all_users)}"
        return {
            "Overridden knobs": _by_kinds(knobs),
            "Stubs and stand-ins": [
                users,
                f"all: disks of {self.spec.disk_mb} MB (disk_mb)",
                *_by_kinds(stubs),
                *shared,
            ],
            "Assumed": self.addressing.assumptions,
            "Not tested": list(NOT_TESTED) if self.spec.cgroups else [NO_CGROUPS, *NOT_TESTED],
        }

    def _knobs(self, config: NodeConfig) -> Iterator[str]:
        yield from map(str, overrides(self.spec, config))
        for scope in dict.fromkeys(("all", *config.roles, config.kind, *self.spec.hosts)):
            if scope not in self.spec.hosts or self.spec.hosts[scope].kind == config.kind:
                for line in self.spec.config.get(scope, "").strip().splitlines():
                    yield f"{line.strip()} (from `config` for {scope})"

    def _stubs(self, config: NodeConfig) -> Iterator[str]:
        kind = self.spec.node[config.kind]
        yield from (f"{place} is {source}" for place, source in kind.files.items())
        yield from secret_paths(config).described()
        if kind.keep_packaged:
            yield "the package's own files in config.d"
        if users := surroundings.slot_users(config):
            yield f"the slot accounts {', '.join(users)}"
        if folders := surroundings.condor_folders(config) + surroundings.root_folders(config):
            yield f"the folders {', '.join(folders)}"
        for knob, _, folder in (line.partition(" ") for line in config.survey["linked"]):
            yield f"the package's {knob} files, linked into {folder}"
        if (interface := interface_name(config)) != "eth0":
            yield f"a network interface named {interface}"


def _by_kinds(lines: dict[str, list[str]]) -> list[str]:
    """Each line once, after the kinds that it holds for."""
    kinds = defaultdict(list)
    for kind, own in lines.items():
        for line in own:
            kinds[line].append(kind)
    return [f"{'all' if held == list(lines) else ', '.join(held)}: {line}" for line, held in kinds.items()]
