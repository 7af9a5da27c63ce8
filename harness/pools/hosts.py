"""A pool's containers and network, from nothing to running daemons and back."""

import threading

from containers.concurrency import attempt, in_parallel, raise_together
from containers.condor import shipped_config
from containers.images.build import ensure_image
from containers.images.catalog import Recipe, htcondor_recipe
from containers.network import Network
from containers.node import Node
from harness.pools.node import PoolNode
from harness.pools.readiness import wait_for_collector, wait_until_ready
from harness.pools.spec import PoolSpec
from harness.record.monitor import Monitor

DAEMONS = {"manager": "COLLECTOR NEGOTIATOR", "submit": "SCHEDD", "execute": "STARTD"}


def recipes(spec: PoolSpec) -> dict[str, Recipe]:
    """Each node's recipe, by its name."""
    by_version = {version: htcondor_recipe(version) for version in spec.versions}
    return {name: by_version[spec.version_of(name)] for name in spec.roles}


def ensure_images(spec: PoolSpec) -> dict[str, str]:
    """Each node's image, by its name."""
    needed = recipes(spec)
    images = {recipe: ensure_image(recipe) for recipe in dict.fromkeys(needed.values())}
    return {name: images[recipe] for name, recipe in needed.items()}


class Hosts:
    def __init__(self, spec: PoolSpec, monitor: Monitor) -> None:
        self._spec = spec
        self._monitor = monitor
        self._network: Network | None = None
        self._stopping = threading.Lock()
        self.condor: dict[str, PoolNode] = {}
        self.nodes: dict[str, Node] = {}

    def start(self) -> None:
        spec, images = self._spec, ensure_images(self._spec)
        self._network = network = Network(list(images))
        network.create()
        self.condor = {
            name: PoolNode(name, images[name], network, spec.disk_mb, self._monitor) for name in spec.roles
        }
        self.nodes = dict(self.condor)
        self._monitor.watch(list(self.nodes.values()))
        in_parallel(self._prepare, self.condor.values())
        # A daemon that misses the collector waits a whole update interval before it tries again.
        in_parallel(self._join, [node for node in self.condor.values() if node.name != "cm"])
        self._monitor.follow_events(self.condor["ap"])
        wait_until_ready(self.condor, spec)
        self._monitor.sync_events()

    def stop(self) -> None:
        with self._stopping:
            outcomes = in_parallel(lambda node: attempt(node.stop), self.nodes.values())
            network, self._network = self._network, None
            raise_together([*outcomes, attempt(network.remove) if network else None])

    def _prepare(self, node: PoolNode) -> None:
        node.start()
        node.add_users(self._spec.users)
        node.configure(self._config_files(node.name))
        if node.name == "cm":
            node.create_signing_key()
            self._join(node)
            wait_for_collector(node)

    def _join(self, node: PoolNode) -> None:
        node.install_token(self.condor["cm"].issue_token())
        node.start_master()

    def _config_files(self, node: str) -> dict[str, str]:
        spec = self._spec
        files = {
            "10-pool": shipped_config("pool"),
            "11-role": f"DAEMON_LIST = MASTER {DAEMONS[spec.roles[node]]}",
        }
        if spec.timers == "quick":
            files["12-quick-timers"] = shipped_config("quick-timers")
        # A file each, so that the line numbers in HTCondor's complaints are the user's own.
        for number, scope in enumerate(spec.scopes(node), start=50):
            if scope in spec.config:
                files[f"{number}-config-for-{scope}"] = spec.config[scope]
        return files
