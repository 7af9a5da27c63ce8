"""A Samba file server, and mounting its share."""

from containers.archive import File
from containers.errors import Unsupported
from containers.network import Network
from containers.node import Node
from containers.shipped import shipped_config

SMB_PORT = 445
MOUNT_POINT = "/share"


def grant_mounting(node: Node) -> None:
    """Call this before the node starts. Mounting takes more than other nodes are given."""
    node.capabilities.append("SYS_ADMIN")
    node.devices.append("/dev/fuse")
    # The usual AppArmor profile and SELinux label of a container forbid mounts.
    node.security_options += ["apparmor=unconfined", "label=disable"]


def try_mounting(node: Node) -> None:
    """Raise Unsupported unless the running node can mount with FUSE."""
    if (result := node.run(["can_mount.py"], check=False)).returncode:
        raise Unsupported(
            f"The engine's host does not let {node} mount with FUSE ({result.stderr.strip()}). "
            "The engine's account must be able to use /dev/fuse there."
        )


class FileServer(Node):
    """A host that serves one share, to which every user may write."""

    def __init__(self, name: str, image: str, network: Network[Node], disk_mb: int) -> None:
        super().__init__(name, image, network, disk_mb)
        self.clients: list[Node] = []
        self.capabilities.append("NET_BIND_SERVICE")
        self.add_disk("/srv/share", mode=0o777)

    def add_client(self, node: Node) -> None:
        """Call this before the node starts."""
        self.clients.append(node)
        grant_mounting(node)

    def serve(self) -> None:
        """Start Samba, and wait until it listens."""
        self.upload({"/etc/samba/smb.conf": File(shipped_config("share-smb").encode())})
        self.run(["smbd", "--daemon"])
        self.wait_until(f": < /dev/tcp/127.0.0.1/{SMB_PORT}", "smbd to listen")

    def mount_on(self, client: Node) -> None:
        """Mount the share on a running client."""
        result = client.run(["mount-share", self.hostname, MOUNT_POINT], check=False)
        if result.returncode:
            try_mounting(client)
        if result.returncode and "fusermount" in result.stderr:
            raise Unsupported(
                f"The engine's host does not let {client} mount with FUSE: {result.stderr.strip()}"
            )
        self.wait_for_share(client)

    def wait_for_share(self, client: Node) -> None:
        """Wait until the client can list the share."""
        client.wait_until(
            f"mountpoint {MOUNT_POINT} && ls {MOUNT_POINT} || ! tail /var/log/rclone.log >&2", "the share"
        )
