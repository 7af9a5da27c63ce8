"""Each kind of source, against something real: packages repacked from Debian's, and images built here."""

import pytest

from containers.engine import engine
from containers.images.build import ensure_image, is_built
from containers.images.catalog import htcondor_recipe, node_recipe
from harness import HarnessError, InvalidInput, Pool


@pytest.fixture
def repository(debs, gpg, publish, serve):
    publish(debs)
    (debs / "builder.key").write_bytes(gpg("--export", "builder@example.org"))
    for name in ("builder", "stranger"):
        (debs / f"{name}.asc").write_bytes(gpg("--armor", "--export", f"{name}@example.org"))
    return serve(debs)


def check_runs_the_local_build(node):
    assert node.version == "23.9.6"
    assert node.read_text("/usr/share/condor-origin") == "built here\n"
    assert node.succeeds(["dpkg-query", "--status", "condor-sibling"])
    assert not node.succeeds(["dpkg-query", "--status", "minicondor"])


def test_folder_of_debs_from_the_start_and_as_an_upgrade(debs):
    with Pool(htcondor={"all": f"debs:{debs}", "submit": "23.9"}) as pool:
        check_runs_the_local_build(pool["ep1"])
        assert not pool["ap"].succeeds(["test", "-e", "/usr/share/condor-origin"])

        pool["ap"].upgrade(f"debs:{debs}")

        check_runs_the_local_build(pool["ap"])
        pool.submit(executable="/bin/true").expect_completed()


def test_signed_repository_gives_the_exact_version(repository, debs):
    source = f"apt:{repository},key={debs}/builder.asc,version=23.9.6"
    image = ensure_image(htcondor_recipe(source))
    try:
        with Pool(htcondor=source) as pool:
            check_runs_the_local_build(pool["ep1"])
            pool.submit(executable="/bin/true").expect_completed()
    finally:
        engine().api.remove_image(image)  # The next run has another key.


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("key={debs}/stranger.asc,version=23.9.6", "is not signed"),
        ("key={url}/builder.key,version=23.9.7", r"no package condor 23.9.7. It offers: 23.9.60-1 23.9.6\+"),
        (
            "key={debs}/builder.asc,version=23.9.60",
            "to hold HTCondor 23.9.60, but condor_version reports nothing",
        ),
    ],
    ids=["wrong key", "absent version", "package without its programs"],
)
def test_repository_that_cannot_deliver_says_why(repository, debs, options, complaint):
    recipe = htcondor_recipe(f"apt:{repository},{options.format(debs=debs, url=repository)}")
    with pytest.raises(HarnessError, match=complaint):
        ensure_image(recipe)
    assert not is_built(recipe)


def test_patched_binary_runs_on_its_own_node_only(tmp_path, extract):
    master = extract(ensure_image(htcondor_recipe("23.9")), "/usr/sbin/condor_master", tmp_path)
    master.write_bytes(master.read_bytes().replace(b"daemons were started", b"daemons were patched"))

    with Pool(htcondor={"all": "23.9", "ap": f"23.9,patch={master}"}, execute=0) as pool:
        pool["ap"].log("Master").expect("all daemons were patched")
        pool["cm"].log("Master").expect("all daemons were started")


def test_patch_folder_is_laid_over_the_root(tmp_path, extract):
    (tmp_path / "patch/usr/bin").mkdir(parents=True)
    (tmp_path / "patch/usr/bin/condor_version").write_text("#!/bin/sh\necho patched\n")

    image = ensure_image(htcondor_recipe(f"23.9,patch={tmp_path}/patch"))

    laid = extract(image, "/usr/bin/condor_version", tmp_path)
    assert (laid.read_text(), laid.stat().st_mode & 0o100) == ("#!/bin/sh\necho patched\n", 0o100)


@pytest.mark.parametrize(
    ("name", "patch", "complaint"),
    [
        ("condor_mastre", "condor_mastre", "must replace one installed file, and there are 0"),
        ("condor_master", "", "replaces no installed file"),
        ("condor_master", "condor_master", r"(?s)cannot run on this node.*libcondor_utils_25"),
    ],
    ids=["misnamed", "folder laid out wrongly", "built against another version"],
)
def test_patch_that_would_not_be_tested_is_refused(tmp_path, extract, name, patch, complaint):
    extract(ensure_image(htcondor_recipe("25.14")), "/usr/sbin/condor_master", tmp_path).rename(
        tmp_path / name
    )
    with pytest.raises(HarnessError, match=complaint):
        ensure_image(htcondor_recipe(f"23.9,patch={tmp_path / patch}"))


def test_own_image_gets_what_it_lacks(condor_chaos, derived):
    recipe = derived(
        "users-own",
        "RUN dpkg --purge tini && rm /etc/ssh/ssh_host_* && usermod --lock root && echo mine > /etc/origin\n"
        'USER nobody\nENTRYPOINT ["false"]',
    )
    image = ensure_image(recipe)

    doctor = condor_chaos("doctor", "--htcondor", f"image:{image}")
    assert ": tini." in doctor.stdout
    assert doctor.returncode == 0

    with Pool(htcondor=f"image:{image}") as pool:
        assert (pool["ep1"].version, pool["ep1"].read_text("/etc/origin")) == ("23.9.6", "mine\n")
        pool.submit(executable="/bin/true").expect_completed()


def test_own_image_without_htcondor_is_refused(condor_chaos):
    source = f"image:{ensure_image(node_recipe())}"

    doctor = condor_chaos("doctor", "--htcondor", source)
    assert "lacks HTCondor, with condor_master in /usr/sbin" in doctor.stdout
    assert doctor.returncode == 3

    with pytest.raises(HarnessError, match=r"(?s)cannot be a node.*htcondor2"), Pool(htcondor=source):
        pass


def test_absent_image_is_not_pulled():
    with pytest.raises(InvalidInput, match="has no image"), Pool(htcondor="image:images.test/absent:1"):
        pass


def test_suite_gives_what_it_has():
    with Pool(htcondor="debian:trixie", execute=0) as pool:
        assert pool["ap"].version.startswith("23.9.")
