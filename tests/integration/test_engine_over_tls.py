"""The engine behind TLS on loopback, as GitLab's dind offers it, among settings that are meant for others."""

import asyncio
import hashlib
import json
import os
import shutil
import ssl
import subprocess
import sys
import threading
from contextlib import suppress

import pytest
import requests

from containers.condor.certificates import Authority
from containers.engine import engine_url

A_POOL = """
import secrets
from containers.concurrency import in_parallel
from containers.engine import engine_url
from harness import Pool

with Pool() as pool:
    pool.submit(executable="/bin/true").expect_completed()
    texts = [secrets.token_hex(1_000_000) for _ in range(4)]
    assert in_parallel(lambda text: pool["ep1"].run(["cat"], stdin=text).stdout, texts) == texts
    assert "proxy" not in pool["ep1"].run("env; cat /proc/1/environ", check=False).stdout.lower()
print(engine_url())
"""
# Nothing listens on that port of loopback.
FOR_OTHERS = {
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "https_proxy"), "http://127.0.0.1:9"),
    "REQUESTS_CA_BUNDLE": requests.certs.where(),
    "DOCKER_AUTH_CONFIG": '{"auths": {}}',
}


async def pass_on(reader, writer):
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
    writer.close()


async def relay(reader, writer):
    from_engine, to_engine = await asyncio.open_unix_connection(engine_url().removeprefix("unix://"))
    await asyncio.gather(pass_on(reader, to_engine), pass_on(from_engine, writer))


@pytest.fixture
def tls_engine(tmp_path):
    """Gives the URL, and the folder with the client's certificates. Only that client is let in."""
    authority, folder = Authority(), tmp_path / "certs"
    folder.mkdir()
    (folder / "ca.pem").write_bytes(authority.certificate)
    for name, content in zip(("cert.pem", "key.pem"), authority.issue(["localhost"]), strict=True):
        (folder / name).write_bytes(content)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(folder / "ca.pem")
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", 0, ssl=context))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    yield f"tcp://localhost:{server.sockets[0].getsockname()[1]}", folder
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    server.close()
    loop.close()


def through_variables(url, certificates):
    return {"DOCKER_HOST": url, "DOCKER_CERT_PATH": str(certificates), "DOCKER_TLS_VERIFY": "1"}


def through_a_context(url, certificates):
    folder, key = certificates.parent, hashlib.sha256(b"remote").hexdigest()
    (folder / "config.json").write_text('{"currentContext": "remote"}')
    (folder / "contexts/meta" / key).mkdir(parents=True)
    context = {
        "Name": "remote",
        "Metadata": {},
        "Endpoints": {"docker": {"Host": url, "SkipTLSVerify": False}},
    }
    (folder / "contexts/meta" / key / "meta.json").write_text(json.dumps(context))
    shutil.copytree(certificates, folder / "contexts/tls" / key / "docker")
    return {"DOCKER_CONFIG": str(folder), "DOCKER_HOST": ""}


@pytest.mark.parametrize("name_it", [through_variables, through_a_context])
def test_a_pool_runs_over_tls(tls_engine, name_it):
    environment = {**os.environ, **FOR_OTHERS, **name_it(*tls_engine)}
    command = [sys.executable, "-c", A_POOL]

    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)

    assert (result.stderr, result.returncode) == ("", 0)
    assert result.stdout.strip().endswith(tls_engine[0].removeprefix("tcp"))


def test_an_engine_with_another_certificate_is_refused(tls_engine, condor_chaos, monkeypatch):
    (tls_engine[1] / "ca.pem").write_bytes(Authority().certificate)
    for name, value in through_variables(*tls_engine).items():
        monkeypatch.setenv(name, value)

    result = condor_chaos("doctor")

    assert "certificate verify failed" in result.stdout
    assert "Check the certificates in DOCKER_CERT_PATH" in result.stdout
    assert result.returncode == 3
