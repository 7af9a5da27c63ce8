"""What each node of a described pool is made from: its image and its HTCondor config."""

from containers.images.build import ensure_image, is_built
from containers.images.catalog import Recipe, htcondor_recipe, member_recipe, samba_recipe
from containers.shipped import shipped_config
from harness.spec.pool import PoolSpec
from harness.spec.site import OUTSIDER

DAEMONS = {"manager": "COLLECTOR NEGOTIATOR", "submit": "SCHEDD", "execute": "STARTD"}
CREDENTIAL_DAEMONS = {"submit": "CREDD CREDMON_KRB", "execute": "CREDMON_KRB"}


def recipes(spec: PoolSpec) -> dict[str, Recipe]:
    """Each node's recipe, by its name. Nodes that others wait for come first."""
    needs_samba = {*spec.members, *spec.nodes_in(spec.file_server)}
    servers = [*spec.controllers, *(["fs"] if spec.file_server else [])]
    found = {name: samba_recipe() for name in servers}
    for name in spec.names:
        found[name] = (member_recipe if name in needs_samba else htcondor_recipe)(spec.version_of(name))
    if spec.outsider:
        found[OUTSIDER] = htcondor_recipe(spec.version_of(spec.names[0]))
    return found


def images_are_built(spec: PoolSpec) -> bool:
    return all(map(is_built, set(recipes(spec).values())))


def ensure_images(spec: PoolSpec) -> dict[str, str]:
    """Each node's image, by its name."""
    needed = recipes(spec)
    images = {recipe: ensure_image(recipe) for recipe in dict.fromkeys(needed.values())}
    return {name: images[recipe] for name, recipe in needed.items()}


def config_files(spec: PoolSpec, node: str) -> dict[str, str]:
    role = spec.roles[node]
    extra_daemons = CREDENTIAL_DAEMONS.get(role, "") if spec.domain else ""
    files = {
        "10-pool": shipped_config("pool"),
        "11-role": f"DAEMON_LIST = MASTER {DAEMONS[role]} {extra_daemons}",
    }
    if spec.timers == "quick":
        files["12-quick-timers"] = shipped_config("quick-timers")
    if spec.domain:
        files["13-domain"] = shipped_config("domain")
    return files | users_config(spec, spec.scopes(node))


def users_config(spec: PoolSpec, scopes: tuple[str, ...]) -> dict[str, str]:
    """A file each, so that the line numbers in HTCondor's complaints are the user's own."""
    numbered = enumerate(dict.fromkeys(scopes), start=50)
    return {f"{n}-config-for-{scope}": spec.config[scope] for n, scope in numbered if scope in spec.config}
