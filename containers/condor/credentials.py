"""Job credentials, in HTCondor's own store: the credd and the Kerberos credmon."""

from containers.archive import File
from containers.condor.node import CondorNode
from containers.network import DOMAIN
from containers.samba.domain import REALM

STORE = "/var/lib/condor/krb"
STORE_CRED = "/usr/sbin/condor_store_cred"


def prepare_store(node: CondorNode) -> None:
    """Make the node's folder for tickets, and map the realm into the pool."""
    node.upload({"/etc/condor/kerberos.map": File(f"{REALM} = {DOMAIN}\n".encode())})
    # With mode 700, the daemons cannot read the credmon's pid and never wake it.
    node.run(["install", "--directory", "--mode=711", STORE])


def wait_for_credmon(node: CondorNode) -> None:
    """Wait until the credmon can take a ticket."""
    # Until it sleeps it has no signal handler, and the first ticket would kill it.
    node.wait_until(f'pgrep --parent "$(< {STORE}/pid)" --exact sleep', "the credmon to start")


def store_ticket(access_point: CondorNode, user: str) -> None:
    """Hand the user's login ticket to the credd."""
    access_point.run(["store-ticket", user, _store_of(access_point)])


def delete_ticket(access_point: CondorNode, user: str) -> None:
    """Take it back, as the user. Where they prove themselves with Kerberos, that needs their login ticket."""
    access_point.run([STORE_CRED, "delete-krb"], user)


def ticket_files(node: CondorNode, user: str) -> list[str]:
    """Where the node keeps the user's ticket, if it keeps tickets: as it was stored, and as jobs get it."""
    store = _store_of(node)
    return [f"{store}/{user}.cred", f"{store}/{user}.cc"] if store else []


def holds_ticket(node: CondorNode, user: str) -> bool:
    """Tell whether the node has a stored ticket of the user's."""
    return any(node.succeeds(["test", "-e", path]) for path in ticket_files(node, user))


def discard_copy(node: CondorNode, user: str) -> None:
    """An execute node keeps a copy of the ticket from earlier jobs, and would not ask for it again."""
    node.run(["rm", "-f", *ticket_files(node, user)])


def _store_of(node: CondorNode) -> str:
    answer = node.run(["condor_config_val", "SEC_CREDENTIAL_DIRECTORY_KRB"], check=False)
    return "" if answer.returncode else answer.stdout.strip()
