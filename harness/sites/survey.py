"""Having HTCondor read each kind of node's config, on a throwaway host of the right name.

It comes before the pool, since the answers decide how the pool's containers are made.
"""

import json
import threading
from collections.abc import Mapping
from typing import Any

from containers.concurrency import in_parallel
from containers.images.build import ensure_image
from containers.images.catalog import htcondor_recipe
from containers.network import Network
from containers.node import Node
from harness.sites.config import NodeConfig
from harness.sites.tree import read_files
from harness.spec.pool import PoolSpec
from harness.spec.site import SiteHost

# By all that a survey depends on, so that a run's many pools cost one.
_surveys: dict[object, Mapping[str, Any]] = {}
_surveying = threading.Lock()


def survey(spec: PoolSpec) -> dict[str, NodeConfig]:
    """Give each kind of node's config, by the kind's name."""
    samples = {host.kind: host for host in reversed(spec.hosts.values())}
    files = {kind: read_files(spec.node[kind], spec.folder) for kind in spec.node}
    images = {
        kind: ensure_image(htcondor_recipe(spec.version_of(host.name))) for kind, host in samples.items()
    }
    keys = {
        kind: (images[kind], host.hostnames, spec.node[kind].model_dump_json(), *files[kind].items())
        for kind, host in samples.items()
    }
    with _surveying:
        if new := [host for kind, host in samples.items() if keys[kind] not in _surveys]:
            network = Network[Node](
                [host.name for host in new], hostnames={host.name: host.hostnames for host in new}
            )

            def examine(host: SiteHost) -> None:
                node = network.nodes[host.name].start()
                node.run(
                    ["clear-packaged-config", "keep" if spec.node[host.kind].keep_packaged else "remove"]
                )
                node.upload({path: site_file.file for path, site_file in files[host.kind].items()})
                overrides = json.dumps(spec.node[host.kind].override)
                _surveys[keys[host.kind]] = json.loads(node.run(["survey_config.py"], stdin=overrides).stdout)

            try:
                network.create()
                for host in new:
                    Node(host.name, images[host.kind], network, spec.disk_mb)
                in_parallel(examine, new)
            finally:
                network.remove()
    return {kind: NodeConfig(kind, files[kind], _surveys[keys[kind]]) for kind in spec.node}
