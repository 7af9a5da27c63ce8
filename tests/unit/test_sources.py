import shutil

import pytest

from containers.images.catalog import (
    anchor_source,
    check_reported,
    check_version,
    htcondor_recipe,
    upgrade_recipe,
)
from containers.images.obstacles import check_architecture
from containers.images.sources import RELEASES, AptRepository, parse_source
from harness import HarnessError, InvalidInput

APT = "apt:https://example.org/debian,key=key.asc"
DEB = "condor_25.0.3-1_amd64.deb"


@pytest.fixture(autouse=True)
def build(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("build", "empty", "twice"):
        (tmp_path / folder).mkdir()
    for name in ("key.asc", "condor_shadow", f"build/{DEB}", f"twice/{DEB}", "twice/condor_1_all.deb"):
        (tmp_path / name).write_text("first")
    return tmp_path / "build"


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("23.9.6", "Did you mean '23.9'"),
        ("", "Unknown HTCondor version ''"),
        ("build", "A source is debian:SUITE, "),
        ("rpm:build", "Unknown HTCondor version 'rpm:build'"),
        ("debian:", "Nothing follows debian:"),
        ("debian:sid; true", "is not a Debian suite"),
        ("23.9,suite=sid", "Unknown option 'suite'"),
        ("23.9,patch=absent", "There is no file or folder .*absent"),
        ("23.9,patch=empty", "would patch nothing"),
        ("23.9,patch=", "patch= takes one value"),
        (APT, "version= is missing"),
        (f"{APT},version=new", "is not a package version"),
        (f"{APT},version=1,version=2", "version= takes one value"),
        (f"{APT},version=1,dist=a b", "is not a distribution's name"),
        ("apt:https://example.org,version=1", "key= is missing"),
        ("apt:https://example.org,version=1,key=absent", "There is no file .*absent"),
        ("apt:example.org,key=key.asc,version=1", "is not an http or https URL"),
        ("apt:https://example.org/\ndeb,key=key.asc,version=1", "is not an http or https URL"),
        ("apt:https://me:word@example.org,key=key.asc,version=1", "cannot hold a login"),
        ("release:25", "is not a series or a release"),
        ("release:23.0", "htcondor2, which HTCondor has from 23.4 on"),
        ("release:23.3.1", "from 23.4 on"),
        ("release:10.x", "from 23.4 on"),
        ("debs:key.asc", "There is no folder"),
        ("debs:empty", r"must hold one condor_\*.deb, and holds none"),
        ("debs:twice", f"holds condor_1_all.deb, {DEB}"),
        ("debs:" + "x" * 5000, "Cannot read"),
        ("image:my image", "is not an image's name"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_source_names_its_cause(source, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        check_version(source)


@pytest.mark.parametrize(
    ("release", "channel", "version"),
    [
        ("25.0", "25.0", "25.0"),
        ("24.0.7", "24.0", "24.0.7"),
        ("25.x", "25.x", "25"),
        ("25.10", "25.x", "25.10"),
        ("23.x", "23.x", "23"),
        ("23.4.0", "23.x", "23.4.0"),
    ],
)
def test_a_release_is_an_apt_repository(release, channel, version):
    line, key = f"{RELEASES}/debian/{channel} trixie main", f"{RELEASES}/keys/HTCondor-{channel}-Key"
    assert parse_source(f"release:{release},suite=trixie").origin == AptRepository(
        "trixie", line, key, version
    )


def test_a_flat_repository_has_no_component():
    assert parse_source(f"{APT},version=25.0.3,dist=./").origin.line == "https://example.org/debian ./"


@pytest.mark.parametrize(
    ("version", "option", "suite"),
    [
        ("25.0.3-1", "", "trixie"),
        ("25.14.1+dfsg-1", "", "forky"),
        ("25.14.1-1+deb12", "", "bookworm"),
        ("25.14.1-1+deb12", ",suite=sid", "sid"),
    ],
)
def test_the_suite_for_debs(build, version, option, suite):
    (build / DEB).rename(build / f"condor_{version}_amd64.deb")
    assert htcondor_recipe(f"./build{option}").suite == suite


def test_a_name_and_its_suite_have_images_of_their_own():
    assert htcondor_recipe("debian:trixie").tag != htcondor_recipe("23.9").tag


def test_only_htcondors_repositories_need_amd64():
    sources = [
        "release:25.0",
        f"apt:{RELEASES}/debian/25.x,key=key.asc,version=25",
        f"{APT},version=1",
        "25.14",
    ]
    assert [htcondor_recipe(source).amd64_only for source in sources] == [True, True, False, False]
    check_architecture("amd64")
    with pytest.raises(InvalidInput, match="amd64 only, and the engine is arm64"):
        check_architecture("arm64")


@pytest.mark.parametrize(
    ("source", "file"),
    [
        ("debs:build", f"build/{DEB}"),
        ("23.9,patch=condor_shadow", "condor_shadow"),
        (f"{APT},version=1", "key.asc"),
    ],
)
def test_a_tag_follows_content_and_not_place(tmp_path, tmp_path_factory, source, file):
    copy = shutil.copytree(tmp_path, tmp_path_factory.mktemp("elsewhere"), dirs_exist_ok=True)
    first = htcondor_recipe(source)
    assert htcondor_recipe(anchor_source(source, copy)).tag == first.tag

    (tmp_path / "rebuilt").write_text("other")
    (tmp_path / "rebuilt").replace(tmp_path / file)

    assert htcondor_recipe(source).tag != first.tag
    with pytest.raises(HarnessError, match="changed while its image was being built"):
        dict(first.context)


@pytest.mark.parametrize(
    ("source", "anchored"),
    [
        ("23.9", "23.9"),
        ("nonsense:", "nonsense:"),
        ("./a,b", "debs:/site/a,b"),
        ("debs:/debs,suite=sid,patch=a,patch=../b", "debs:/debs,suite=sid,patch=/site/a,patch=/site/../b"),
        (f"{APT},version=1", "apt:https://example.org/debian,key=/site/key.asc,version=1"),
        ("release:25.0,key=https://example.org/key", "release:25.0,key=https://example.org/key"),
        ("image:images.test/condor:1", "image:images.test/condor:1"),
    ],
)
def test_anchoring_changes_only_relative_paths(source, anchored):
    assert anchor_source(source, "/site") == anchored == anchor_source(anchored, "/elsewhere")


@pytest.mark.parametrize(
    ("source", "accepted", "refused", "complaint"),
    [
        ("25.14", "25.14.1", "25.14.2", "daemons report 25.14.2"),
        ("23.9,patch=condor_shadow", "23.9.6", "23.90.1", "the patch is of another version"),
        (f"{APT},version=1:25.0.1-1+deb13", "25.0.1", "25.0.10", "daemons report 25.0.10"),
        ("release:25.x", "25.14.1", "26.1.0", "daemons report 26.1.0"),
    ],
)
def test_daemons_must_report_what_the_source_promises(source, accepted, refused, complaint):
    check_reported("ap", source, accepted)
    with pytest.raises(HarnessError, match=complaint):
        check_reported("ap", source, refused)


@pytest.mark.parametrize("source", ["image:mine", "25.14,patch=condor_shadow"])
def test_an_upgrade_takes_packages_only(source):
    with pytest.raises(InvalidInput, match="takes no image or patch"):
        upgrade_recipe("sha256:0", source)
