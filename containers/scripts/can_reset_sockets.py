#!/usr/bin/python3 -IS
"""Exits with 0 if `ss --kill` can reset a connection, which it tries on loopback."""

import socket
import subprocess
import sys


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        client = socket.create_connection(server.getsockname())
        port = server.getsockname()[1]
        subprocess.run(["ss", "--kill", "--tcp", f"dst 127.0.0.1:{port}"], capture_output=True)
        sys.exit(0 if client.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) else 1)


if __name__ == "__main__":
    main()
