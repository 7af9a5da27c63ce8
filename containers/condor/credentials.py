"""Job credentials, in HTCondor's own store: the credd and the Kerberos credmon."""

from containers.archive import File
from containers.condor.node import CondorNode
from containers.network import DOMAIN
from containers.samba.domain import REALM

STORE = "/var/lib/condor/krb"
STORE_CRED = "/usr/sbin/condor_store_cred"


def prepare_store(node: CondorNode) -> None:
    node.upload({"/etc/condor/kerberos.map": File(f"{REALM} = {DOMAIN}\n".encode())})
    # With mode 700, the daemons cannot read the credmon's pid and never wake it.
    node.run(["install", "--directory", "--mode=711", STORE])


def wait_for_credmon(node: CondorNode) -> None:
    # Until it sleeps it has no signal handler, and the first ticket would kill it.
    node.wait_until(f'pgrep --parent "$(< {STORE}/pid)" --exact sleep', "the credmon to start")


def store_ticket(access_point: CondorNode, user: str) -> None:
    """Hand the user's login ticket to the credd."""
    access_point.run(["store-ticket", user, STORE])


def cached_files(user: str) -> list[str]:
    return [f"{STORE}/{user}.cred", f"{STORE}/{user}.cc"]
