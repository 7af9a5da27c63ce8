"""Every address that these tests aim at belongs to one of their own pools."""

import json
import subprocess
from ipaddress import ip_address, ip_network

from containers import podman
from containers.engine import engine, engine_facts
from harness import Pool

LIST_ADDRESSES = ["ip", "-json", "address"]


def addresses_in(listing):
    return {
        link["ifname"]: [ip_address(a["local"]) for a in link["addr_info"]] for link in json.loads(listing)
    }


def addresses_of_the_host(image):
    container = engine().containers.run(image, LIST_ADDRESSES, network_mode="host", detach=True)
    try:
        container.wait(timeout=60)
        return addresses_in(container.logs())
    finally:
        container.remove(force=True)


def test_a_node_has_no_way_out_and_the_host_is_not_on_its_network(pool):
    node = pool["ep1"]
    details = engine().api.inspect_network(node.network.name)
    subnet = ip_network(details["IPAM"]["Config"][0]["Subnet"])

    routes = json.loads(node.run("ip -json route show table all").stdout)
    usable = [route for route in routes if route.get("type") != "prohibit" and route.get("dev") != "lo"]
    assert usable
    assert all("gateway" not in route and ip_network(route["dst"]).subnet_of(subnet) for route in usable)
    assert node.read_text("/etc/resolv.conf") == "nameserver 127.0.0.1\n"
    assert not node.succeeds("ip route get 127.0.0.11")  # Docker's resolver.

    host = addresses_of_the_host(node.image)
    assert not [address for addresses in host.values() for address in addresses if address in subnet]
    if not engine_facts().is_podman:
        assert host[f"br-{details['Id'][:12]}"] == []
        return
    own = podman.request("GET", f"networks/{node.network.name}/json")
    if engine_facts().is_rootless:  # Its bridges are in a namespace of their own.
        command = ["podman", "unshare", "--rootless-netns", *LIST_ADDRESSES]
        host = addresses_in(subprocess.check_output(command, timeout=60))
    assert host[own["network_interface"]] == []


def test_a_node_is_unprivileged_and_mounts_nothing(pool):
    details = engine().api.inspect_container(pool["ep1"].container_name)
    assert (details["HostConfig"]["Privileged"], details["Mounts"]) == (False, [])
    capabilities = pool["ep1"].run("setpriv --dump").stdout
    assert "net_admin" in capabilities
    assert "sys_admin" not in capabilities


def test_two_pools_share_neither_packets_nor_secrets(pool):
    with Pool() as other:
        listener = other["cm"].address
        connect = ["timeout", "2", "bash", "-c", f": < /dev/tcp/{listener}/9618"]
        assert other["ep1"].succeeds(connect)
        assert not pool["ep1"].succeeds(connect)
        pool["ep1"].run(["ip", "route", "add", listener, "dev", "eth0"])
        assert not pool["ep1"].succeeds(connect)

        key = "/etc/condor/passwords.d/POOL"
        assert pool["cm"].read_text(key) != other["cm"].read_text(key)
