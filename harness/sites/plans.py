"""A site's host plans: its own files on hosts of its own names, and what they need around them."""

import secrets
from collections.abc import Iterator, Mapping
from dataclasses import replace

from containers.archive import File
from containers.condor.certificates import Authority
from containers.condor.node import CONFIG_INDEX, JOBS_FOLDER
from containers.engine import USUAL_SUBORDINATE_IDS, engine_facts
from containers.errors import InvalidInput, Unsupported
from harness.sites import surroundings
from harness.sites.addresses import interface_name
from harness.sites.config import NodeConfig, Place
from harness.sites.overrides import overrides
from harness.sites.secrets import secret_paths
from harness.sites.site import Site
from harness.spec.host_plan import HostPlan, condor_plan, with_servers
from harness.spec.pool import PoolSpec
from harness.spec.site import OUTSIDER


def site_plans(spec: PoolSpec, images: Mapping[str, str]) -> list[HostPlan]:
    """Survey the site's config, and plan its hosts. Their secrets are made anew each time."""
    site = Site(spec)
    _refuse_if_no_pool(site)
    password, authority = secrets.token_hex(32).encode(), Authority()
    plans = with_servers(
        spec, images, [_plan_host(site, name, images[name], password, authority) for name in spec.hosts]
    )
    if spec.outsider:
        # In a domain that the site's ALLOW lists cannot mean to cover.
        in_test = any(host.hostnames[0].endswith(".test") for host in spec.hosts.values())
        hostname = "outsider.example.org" if in_test else "outsider.elsewhere.test"
        plans.append(HostPlan(OUTSIDER, images[OUTSIDER], "outsider", [hostname]))
    return [replace(plan, interface=plan.interface or "eth0") for plan in plans]


def _refuse_if_no_pool(site: Site) -> None:
    for config in site.configs.values():
        if config.survey["errors"] or not config.is_readable:
            known = (error for error in config.survey["errors"] if error["file"] in config.files)
            place = next((f" at {Place(config.files[e['file']].source, e['line'])}" for e in known), "")
            raise InvalidInput(
                f"HTCondor rejects the config of {config.kind}{place}. "
                "`condor-chaos check --lint-only` says more."
            )
    for daemon in ("COLLECTOR", "SCHEDD"):
        if not site.hosts_running(daemon):
            raise InvalidInput(f"No node has {daemon} in its DAEMON_LIST, so the site has no pool to test.")
    found = len(site.hosts_running("STARTD"))
    if "execute" in site.spec.model_fields_set and found < site.spec.execute:
        raise InvalidInput(f"The test needs {site.spec.execute} execute nodes, and the site has {found}.")


def _plan_host(site: Site, name: str, image: str, password: bytes, authority: Authority) -> HostPlan:
    spec, config = site.spec, site.config_of(name)
    kind, hostnames, paths = spec.node[config.kind], spec.hosts[name].hostnames, secret_paths(config)
    plan = condor_plan(spec, name, image, config.roles)
    slot_users = [user for user in surroundings.slot_users(config) if user not in plan.users]
    certificate, key = authority.issue(hostnames)
    trusted = [*paths.authorities, *(f"{folder}/pool-authority.pem" for folder in paths.authority_folders)]
    keys = {
        path: File(key + certificate if path in paths.certificates else key, 0o600) for path in paths.keys
    }
    overridden = "\n".join(f"{override.knob} = {override.value}" for override in overrides(spec, config))
    return replace(
        plan,
        hostnames=hostnames,
        address=str(site.addressing.addresses.get(name, "")),
        interface=interface_name(config),
        disks=surroundings.own_disks(config),
        shared_disks=dict(_shared_disks(site, name)),
        users=[*plan.users, *slot_users],
        local_users=[*plan.local_users, *slot_users],
        commands_before_files=[["clear-packaged-config", "keep" if kind.keep_packaged else "remove"]],
        files={
            **{path: site_file.file for path, site_file in config.files.items()},
            **dict.fromkeys(trusted, File(authority.certificate)),
            **dict.fromkeys(paths.certificates, File(certificate)),
            CONFIG_INDEX: File(b""),
        },
        secrets=dict.fromkeys(paths.passwords, File(password, 0o600)) | keys,
        commands_after_files=[
            *_commands(config),
            *(["openssl", "rehash", f] for f in paths.authority_folders),
        ],
        config={"10-overrides": overridden, **plan.config},
        config_folder="/run/chaos/config.d",
        token_path=paths.token,
        token_identity=kind.token_identity or "",
        job_environment=config.value("STARTER_JOB_ENVIRONMENT", "STARTER"),
        job_commands=kind.submit,
    )


def _shared_disks(site: Site, name: str) -> Iterator[tuple[str, str]]:
    for domain, hosts in site.shared_file_systems.items():
        if name in hosts:
            remote = [s.value for host in hosts for s in site.config_of(host).matching("FS_REMOTE_DIR")]
            yield from (
                (folder, domain) for folder in (JOBS_FOLDER, "/home", *remote) if folder.startswith("/")
            )


def _commands(config: NodeConfig) -> Iterator[list[str]]:
    if ids := surroundings.condor_ids(config):
        if engine_facts().is_rootless and max(map(int, ids)) >= USUAL_SUBORDINATE_IDS:
            raise Unsupported(
                f"CONDOR_IDS is {'.'.join(ids)}, and the nodes of {engine_facts()} have only the ids below "
                f"{USUAL_SUBORDINATE_IDS}. Give CONDOR_IDS lower ones under `override` in pool.toml."
            )
        yield ["set-condor-ids", *ids]
    if config.survey["linked"]:
        yield ["link-release-folders"]
    if folders := surroundings.condor_folders(config):
        yield ["install", "--directory", "--owner=condor", "--group=condor", *folders]
    if folders := surroundings.root_folders(config):
        yield ["install", "--directory", "--mode=700", *folders]
    yield ["read-our-config-last", CONFIG_INDEX]
