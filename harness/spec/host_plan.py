"""What one host of a pool is made from, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from containers.archive import File
from containers.condor.node import CONFIG_FOLDER, TOKEN
from harness.spec.pool import PoolSpec

Commands = Sequence[Sequence[str]]


@dataclass(frozen=True)
class HostPlan:
    """The default pool and a site each come to a list of these, and nothing else tells them apart."""

    name: str
    image: str
    kind: Literal["controller", "condor", "file server", "outsider"] = "condor"
    hostnames: Sequence[str] = ()
    """The full name first. With none, the host is NAME.pool.test."""
    address: str = ""
    interface: str = ""
    """If it is named, the host sets up its own address: see containers/site_addresses.py."""
    disks: Sequence[str] = ()
    """The folders that get a disk of their own, besides the usual ones."""
    shared_disks: Mapping[str, str] = field(default_factory=dict)
    """For each folder, the name of a file system. Hosts with the same name there share that folder."""

    # The rest is for hosts that run HTCondor.
    roles: Sequence[str] = ()
    version: str = ""
    waits_for_collector: bool = True
    joins_domain: bool = False
    mounts_share: bool = False
    has_cgroups: bool = False
    users: Sequence[str] = ()
    local_users: Sequence[str] = ()
    commands_before_files: Commands = ()
    files: Mapping[str, File] = field(default_factory=dict)
    secrets: Mapping[str, File] = field(default_factory=dict)
    commands_after_files: Commands = ()
    config: Mapping[str, str] = field(default_factory=dict)
    """The harness's own config files, by name."""
    config_folder: str = CONFIG_FOLDER
    token_path: str = TOKEN
    token_identity: str = ""
    """By default, condor at the manager's TRUST_DOMAIN."""
    job_environment: str = ""
    """The STARTER_JOB_ENVIRONMENT that a fast clock has to add to."""
    job_commands: Mapping[str, object] = field(default_factory=dict)
    """What a job needs to be let onto this host."""
    stores_tickets: bool = False
    ticket_holders: Sequence[str] = ()
    """The users who log in here, and whose jobs carry their Kerberos ticket."""


def condor_plan(spec: PoolSpec, name: str, image: str, roles: Sequence[str]) -> HostPlan:
    """Begin an HTCondor host's plan with all that follows from the pool's arguments alone."""
    scopes = dict.fromkeys(["all", *roles, *spec.scopes(name)[1:]])
    is_member = name in spec.members
    return HostPlan(
        name,
        image,
        roles=roles,
        version=spec.version_of(name),
        # A startd's first update comes a second after its start, and on quick timers the next one soon.
        waits_for_collector=spec.timers == "production" or "submit" in roles,
        joins_domain=is_member,
        mounts_share=name in spec.nodes_in(spec.file_server),
        has_cgroups=spec.cgroups and "execute" in roles,
        users=spec.all_users,
        local_users=spec.local_users if is_member else spec.all_users,
        # A file each, so that the line numbers in HTCondor's complaints are the user's own.
        config={
            f"{number}-config-for-{scope}": spec.config[scope]
            for number, scope in enumerate(scopes, start=50)
            if scope in spec.config
        },
    )


def with_servers(spec: PoolSpec, images: Mapping[str, str], plans: list[HostPlan]) -> list[HostPlan]:
    """Add the domain's controllers and the file server to the plans of the HTCondor hosts."""
    plans = [*(HostPlan(name, images[name], "controller") for name in spec.controllers), *plans]
    if spec.file_server:
        plans.append(HostPlan("fs", images["fs"], "file server"))
    return plans
