"""A version's name after the mirror has moved on. Both the mirror and the archive are on loopback."""

import json
import ssl
import subprocess
from dataclasses import replace

import pytest

from containers.archive import File
from containers.engine import engine
from containers.images.build import ensure_image, is_built
from containers.images.catalog import htcondor_recipe, member_recipe, samba_recipe, upgrade_recipe
from containers.images.sources import BUILDS
from containers.images.stored import image_id, run_script
from harness import HarnessError

BUILD = BUILDS["23.9"]


@pytest.fixture
def tls(tmp_path):
    """A server's context, whose certificate is its own CA and lies in ca.pem."""
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mirror.test -keyout key.pem -out ca.pem"
    command = [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=60)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    return context


@pytest.fixture
def built():
    """Builds a recipe, and removes its image afterwards, since the next run has another key."""
    tags = []

    def build(recipe):
        tags.append(ensure_image(recipe))
        return tags[-1]

    yield build
    for tag in reversed(tags):
        engine().api.remove_image(tag)


def test_build_and_later_layers_come_from_the_archive(
    debs, gpg, publish, serve, tls, derived, built, tmp_path, monkeypatch
):
    key = File(gpg("--armor", "--export", "builder@example.org"))
    node = derived(
        "trusting", "COPY key /etc/apt/trusted.gpg.d/builder.asc\nRUN dpkg --purge condor", key=key
    )
    built(node)
    ensure_image(samba_recipe())
    publish(debs / "newer", origin="Debian")
    publish(debs, origin="Debian", expired=True)
    (tmp_path / BUILD.snapshot).symlink_to(debs)
    # The mirror needs the user's CA, and only the proxy knows the archive's host.
    # apt takes a host for its proxy if the two have one name, whatever no_proxy says.
    proxy = serve(tmp_path).replace("127.0.0.1", "localhost")
    for name in ("CONDOR_CHAOS_STALE_MIRROR", "http_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("CONDOR_CHAOS_MIRROR", serve(debs / "newer", tls))
    monkeypatch.setenv("CONDOR_CHAOS_CA_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("CONDOR_CHAOS_SNAPSHOTS", "http://snapshots.test")
    monkeypatch.setenv("HTTP_PROXY", proxy)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    htcondor = replace(htcondor_recipe("23.9"), parent=node)
    built(htcondor)
    member = built(replace(member_recipe("23.9"), parent=htcondor))
    upgrade = built(upgrade_recipe(image_id(node.tag), "23.9"))

    assert run_script(member, "cat /usr/share/condor-origin") == "built here\n"
    versions = run_script(member, "dpkg-query --show condor condor-sibling winbind")
    assert versions.split() == ["condor", BUILD.version, "condor-sibling", "1", "winbind", "99:1"]
    kept = run_script(upgrade, "cd /var/cache/upgrade; ls *.deb | cut -d _ -f 1")
    assert sorted(kept.split()) == ["condor", "condor-sibling"]

    assert proxy not in json.dumps([engine().api.inspect_image(member), engine().api.history(member)])
    assert run_script(member, f"grep -rlF {proxy} /etc /usr/local || true") == ""


def test_build_that_cannot_be_had_is_refused_before_any_layer(serve, derived, tmp_path, monkeypatch):
    ensure_image(htcondor_recipe("23.9"))
    empty = serve(tmp_path)
    monkeypatch.setenv("CONDOR_CHAOS_MIRROR", f"{empty}/mirror")
    monkeypatch.setenv("CONDOR_CHAOS_SNAPSHOTS", f"{empty}/snapshots")
    beneath = derived("never-built", "RUN true")

    with pytest.raises(HarnessError) as refusal:
        ensure_image(replace(htcondor_recipe("25.14"), parent=beneath))

    first, *_, last = str(refusal.value).splitlines()
    assert first.endswith("Debian's condor 25.14.1+dfsg-1 cannot be had. The mirror offers: none.")
    assert f"{empty}/snapshots/{BUILDS['25.14'].snapshot}" in str(refusal.value)
    assert last.endswith("ask for debian:forky.")
    assert not is_built(beneath)
