"""A site's containers: its own files on hosts of its own names, and what they need around them."""

import json
from textwrap import indent

from containers.condor.node import CONFIG_INDEX, JOBS_FOLDER
from containers.errors import InvalidInput
from containers.features import NFTABLES
from containers.network import Network
from containers.node import Node
from harness.pool.hosts import Hosts
from harness.pool.layout import users_config
from harness.pool.node import PoolNode
from harness.sites import surroundings
from harness.sites.addresses import interface_name
from harness.sites.config import NodeConfig, Place
from harness.sites.overrides import overrides
from harness.sites.secrets import Secrets, secret_paths
from harness.sites.site import Site
from harness.sites.survey import install_files
from harness.spec.pool import PoolSpec
from harness.spec.site import OUTSIDER
from harness.timeline.monitor import Monitor


class SiteHosts(Hosts):
    def __init__(self, spec: PoolSpec, monitor: Monitor) -> None:
        super().__init__(spec, monitor)
        self._secrets = Secrets()
        self.ticket_holders = ()

    def start(self) -> None:
        self._site = site = Site(self._spec)
        for config in site.configs.values():
            if config.survey["errors"] or not config.is_readable:
                raise InvalidInput(
                    f"HTCondor rejects the config of {config.kind}{_first_error(config)}. "
                    "`condor-chaos check --lint-only` says more."
                )
        for daemon in ("COLLECTOR", "SCHEDD"):
            if not site.hosts_running(daemon):
                raise InvalidInput(
                    f"No node has {daemon} in its DAEMON_LIST, so the site has no pool to test."
                )
        found = len(site.hosts_running("STARTD"))
        if "execute" in self._spec.model_fields_set and found < self._spec.execute:
            raise InvalidInput(
                f"The test needs {self._spec.execute} execute nodes, and the site has {found}."
            )
        super().start()

    def _roles(self, name: str) -> list[str]:
        return self._site.config_of(name).roles

    def _new_network(self, names: list[str]) -> Network:
        hostnames = {name: host.hostnames for name, host in self._spec.hosts.items()}
        addresses = {name: str(address) for name, address in self._site.addressing.addresses.items()}
        # In a domain that the site's ALLOW lists cannot mean to cover.
        in_test = any(own[0].endswith(".test") for own in hostnames.values())
        hostnames[OUTSIDER] = ("outsider.example.org" if in_test else "outsider.elsewhere.test",)
        return Network(names, self._monitor.clock, hostnames, addresses)

    def _equip(self, network: Network, images: dict[str, str]) -> None:
        if self._spec.outsider:
            Node(OUTSIDER, images[OUTSIDER], network)
        for name, node in self.condor.items():
            node.config_folder = "/run/chaos/config.d"
            for folder in surroundings.own_disks(self._site.config_of(name)):
                node.add_disk(folder)
        for names in self._site.shared_file_systems.values():
            configs = map(self._site.config_of, names)
            remote = {setting.value for config in configs for setting in config.matching("FS_REMOTE_DIR")}
            for folder in {JOBS_FOLDER, "/home", *(path for path in remote if path.startswith("/"))}:
                options = f"size={self._spec.disk_mb}m,mode={'755' if folder == '/home' else '1777'}"
                network.share_disk([self.condor[name] for name in names], folder, options)

    def _start_node(self, node: Node) -> None:
        node.start()
        network = node.network
        if self._site.addressing.addresses:
            NFTABLES.require(node)
        request = {
            "address": node.address,
            "interface": interface_name(self._site.config_of(node.name))
            if node.name in self.condor
            else "eth0",
            "names": {network.addresses[name]: names for name, names in network.hostnames.items()},
            "on_bridge": {
                network.addresses[name]: actual for name, actual in network.bridge_addresses.items()
            },
        }
        node.run(["take_address.py"], stdin=json.dumps(request))

    def _job_environment(self, node: Node) -> str:
        if node.name not in self.condor:
            return ""
        return self._site.config_of(node.name).value("STARTER_JOB_ENVIRONMENT", "STARTER")

    def _configure(self, node: PoolNode, clock_config: dict[str, str]) -> None:
        spec, config = self._spec, self._site.config_of(node.name)
        kind = spec.node[config.kind]
        self._add_users(
            node, [name for name in surroundings.slot_users(config) if name not in spec.all_users]
        )
        install_files(node, config.files, kind.keep_packaged)
        if ids := surroundings.condor_ids(config):
            node.run(["set-condor-ids", *ids])
        if config.survey["linked"]:
            node.run(["link-release-folders"])
        ours = {"10-overrides": "\n".join(f"{o.knob} = {o.value}" for o in overrides(spec, config))}
        node.add_config({})
        if (result := node.run(["read-our-config-last", CONFIG_INDEX], check=False)).returncode:
            raise InvalidInput(f"No config can be added after that of {node}:\n{indent(result.stderr, '  ')}")
        node.configure(
            ours | clock_config | users_config(spec, ("all", *config.roles, config.kind, node.name))
        )
        if folders := surroundings.condor_folders(config):
            node.run(["install", "--directory", "--owner=condor", "--group=condor", *folders])
        if folders := surroundings.root_folders(config):
            node.run(["install", "--directory", "--mode=700", *folders])
        self._secrets.install(node, secret_paths(config))

    def _identity(self, node: PoolNode, manager: PoolNode) -> str:
        own = self._spec.node[self._spec.hosts[node.name].kind].token_identity
        return own or f"condor@{manager.param('TRUST_DOMAIN')}"


def _first_error(config: NodeConfig) -> str:
    error = next(iter(config.survey["errors"]), None)
    known = error and error["file"] in config.files
    return f" at {Place(config.files[error['file']].source, error['line'])}" if error and known else ""
