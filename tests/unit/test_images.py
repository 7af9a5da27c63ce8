"""Which images are needed, what they are called, and the settings and failures of their builds."""

import pytest

from containers.images import settings
from containers.images.base import build_failure
from containers.images.catalog import htcondor_recipe, member_recipe
from containers.images.names import short_name
from harness import InvalidInput
from harness.pool.images import pool_file_recipes

CERTIFICATE = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"


def test_a_site_needs_only_its_own_versions(write_site):
    site = write_site(top='htcondor = "25.14"', cm="")
    assert pool_file_recipes(site.parent, []) == htcondor_recipe("25.14").lineage
    assert pool_file_recipes(site, ["23.9"]) == htcondor_recipe("23.9").lineage


def test_a_domain_needs_the_image_beneath_its_members_too(write_site):
    needed = pool_file_recipes(write_site(top="domain = true", cm=""), ["23.9", "25.14"])
    assert len(needed) == len(set(needed))
    assert set(needed) == {*member_recipe("23.9").lineage, *member_recipe("25.14").lineage}


@pytest.mark.parametrize(
    ("stored", "short"),
    [
        ("localhost/condor-chaos/node:trixie-1", "condor-chaos/node:trixie-1"),
        ("docker.io/condor-chaos/debian:trixie", "condor-chaos/debian:trixie"),
        ("docker.io/library/debian:trixie", "debian:trixie"),
        ("images.test/library/debian:trixie", "images.test/library/debian:trixie"),
        ("localhost:5000/debian:trixie", "localhost:5000/debian:trixie"),
    ],
)
def test_only_the_engines_own_prefix_is_dropped(stored, short):
    assert short_name(stored) == short


def test_proxies_are_taken_in_either_case(monkeypatch):
    variables = {
        "HTTP_PROXY": "http://a.test",
        "HTTPS_PROXY": "http://b.test",
        "https_proxy": "http://c.test",
    }
    monkeypatch.setattr("os.environ", variables)
    assert settings.proxies() == {"http_proxy": "http://a.test", "https_proxy": "http://c.test"}


def test_a_ca_file_gives_its_certificates_and_no_key(tmp_path, monkeypatch):
    key = CERTIFICATE.replace("CERTIFICATE", "PRIVATE KEY")
    (tmp_path / "ca.pem").write_text(CERTIFICATE + key + CERTIFICATE)
    monkeypatch.setenv("CONDOR_CHAOS_CA_FILE", str(tmp_path / "ca.pem"))
    assert settings.extra_authorities().decode() == CERTIFICATE * 2


@pytest.mark.parametrize(
    ("variable", "value", "read", "complaint"),
    [
        ("CONDOR_CHAOS_CA_FILE", "/absent.pem", settings.extra_authorities, "Cannot read"),
        ("CONDOR_CHAOS_CA_FILE", "/dev/null", settings.extra_authorities, "holds no certificate"),
        ("CONDOR_CHAOS_MIRROR", "example.org/debian", settings.mirror, "must be one http or https URL"),
        ("CONDOR_CHAOS_SNAPSHOTS", "http://example.org a", settings.snapshots, "must be one http"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, variable, value, read, complaint):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InvalidInput, match=complaint) as error:
        read()
    assert variable in str(error.value)


def test_a_recipes_refusal_is_the_whole_message():
    output = "Reading...\ncondor-chaos refuses: No such build.\nTake another.\nRemoving the container\n"
    assert str(build_failure("it", output, "status 1")) == "Could not build it. No such build.\nTake another."
