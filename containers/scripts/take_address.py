#!/usr/bin/python3 -IS
"""Gives this node its site's address and interface name, from JSON on stdin. See site_addresses.py.

There is no ARP, which a host with the same address would answer, and no route but to each node of the pool.
"""

import json
import subprocess
import sys


def feed(command: list[str], lines: list[str]) -> None:
    """Run the command with the lines on its stdin."""
    subprocess.run(command, input="\n".join(lines) + "\n", text=True, check=True)


def hardware_address(bridge_address: str) -> str:
    """Derive a node's MAC address from its address on the bridge, so that peers need no ARP."""
    return "02:42:" + ":".join(f"{int(part):02x}" for part in bridge_address.split("."))


def translation(name: str, hook: str, link_key: str, pairs: dict[str, str]) -> list[str]:
    """Return the nft commands for a chain that rewrites each old address in `pairs` to its new one."""
    elements = ", ".join(f"{old} : {new}" for old, new in pairs.items())
    return [
        f"add map ip site {name} {{ type ipv4_addr : ipv4_addr; elements = {{ {elements} }} }}",
        f"add chain ip site {name} {{ type filter hook {hook}; }}",
        f"add rule ip site {name} {link_key} lo accept",
        *(f"add rule ip site {name} ip {end} set ip {end} map @{name}" for end in ("saddr", "daddr")),
    ]


def main() -> None:
    """Set the interface, the routes and the translation that the request asks for."""
    request = json.load(sys.stdin)
    own, link, on_bridge = request["address"], request["interface"], request["on_bridge"]
    steps = [
        "link set eth0 down",
        "address flush dev eth0",
        f"link set eth0 name {link} address {hardware_address(on_bridge[own])} arp off",
        f"address add {own}/32 dev {link}",
        f"link set {link} up",
    ]
    if link != "eth0":  # Podman removes the interface by the name that it gave it.
        steps.append(f"link property add dev {link} altname eth0")
    for peer, actual in on_bridge.items():
        if peer != own:
            steps.append(f"route add {peer} dev {link}")
            target = actual if request["translates"] else peer
            steps.append(f"neighbour add {target} dev {link} lladdr {hardware_address(actual)} nud permanent")
    feed(["ip", "-batch", "-"], steps)
    if request["translates"]:
        leaving = {seen: actual for seen, actual in on_bridge.items() if seen != actual}
        arriving = {actual: seen for seen, actual in leaving.items()}
        rules = translation("leaving", "postrouting priority 300", "oifname", leaving)
        rules += translation("arriving", "prerouting priority -300", "iifname", arriving)
        feed(["nft", "--file", "-"], ["add table ip site", *rules])


if __name__ == "__main__":
    main()
