"""A Samba file server, and mounting its share."""

from containers.archive import File
from containers.errors import Unsupported
from containers.network import Network
from containers.node import Node
from containers.shipped import shipped_config

SMB_PORT = 445
MOUNT_POINT = "/share"


class FileServer(Node):
    def __init__(self, name: str, image: str, network: Network, disk_mb: int) -> None:
        super().__init__(name, image, network, disk_mb)
        self.clients: list[Node] = []
        self.capabilities.append("NET_BIND_SERVICE")
        self.add_disk("/srv/share", mode=0o777)

    def add_client(self, node: Node) -> None:
        """Before the node starts: mounting takes more than other nodes are given."""
        self.clients.append(node)
        node.capabilities.append("SYS_ADMIN")
        node.devices.append("/dev/fuse")
        node.with_kwargs(security_opt=["apparmor=unconfined"])  # Docker's profile forbids every mount.

    def serve(self) -> None:
        self.upload({"/etc/samba/smb.conf": File(shipped_config("share-smb").encode())})
        self.run(["smbd", "--daemon"])
        self.wait_until(f": < /dev/tcp/127.0.0.1/{SMB_PORT}", "smbd to listen")

    def mount_on(self, client: Node) -> None:
        result = client.run(["mount-share", self.hostname, MOUNT_POINT], check=False)
        if result.returncode and "fusermount" in result.stderr:
            raise Unsupported(
                f"The engine's host does not let {client} mount with FUSE: {result.stderr.strip()}"
            )
        self.wait_for_share(client)

    def wait_for_share(self, client: Node) -> None:
        client.wait_until(
            f"mountpoint {MOUNT_POINT} && ls {MOUNT_POINT} || ! tail /var/log/rclone.log >&2", "the share"
        )
