import pytest

from containers.network import Network
from containers.node import Node
from fault_injectors import ShareOutage
from harness import InvalidInput, Unsupported


@pytest.mark.pool(execute=2, file_server=["ap", "ep1"])
def test_only_the_nodes_that_ask_mount_the_share(pool):
    pool["ap"].run("echo hello > /share/note", user="alice")

    assert pool["ep1"].read_text("/share/note") == pool["fs"].read_text("/srv/share/note") == "hello\n"
    for name in ("cm", "ap", "ep1", "ep2", "fs"):
        granted = pool[name].run("setpriv --dump").stdout
        assert ("sys_admin" in granted) == pool[name].succeeds("mountpoint /share") == (name in ("ap", "ep1"))

    with pool.inject(ShareOutage(pool["fs"], member=pool["ep1"])):
        assert [pool[name].succeeds("cat /share/note") for name in ("ap", "ep1")] == [True, False]
    with pytest.raises(InvalidInput, match="nodes that mount the share"):
        pool.inject(ShareOutage(pool["fs"], member=pool["ep2"]))


@pytest.mark.pool(file_server=["ap"])
def test_a_host_that_cannot_mount_is_unsupported(pool):
    network = Network(["lone"])
    lone = Node("lone", pool["ap"].image, network)
    lone.devices.append("/dev/no-fuse-here")
    network.create()
    try:
        with pytest.raises(Unsupported, match="lacks /dev/no-fuse-here"):
            lone.start()
    finally:
        lone.stop()
        network.remove()
