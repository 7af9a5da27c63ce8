"""A pytest plugin that fits ci/test into 20 minutes on two cores. `ci/test --all` goes without it.

It leaves out the dearest tests of features that others test too, and runs most of the rest on one version.
"""

import zlib
from collections import defaultdict

# What these are about is the difference between the versions, or that there is none.
ON_EVERY_VERSION = ("harness/scenarios/bugs/", "test_every_fault.py", "test_missing_user.py")

DEAREST = (
    "::test_recovery_",  # The scenarios' symptoms and mitigations stay, and so does healing every fault.
    "test_dropped_socket.py",
    "test_healthy_pool_for_comparison",
    "test_no_work_is_lost_if_execute_nodes_are_idle",
    "test_signed_repository_gives_the_exact_version",
    "test_own_image_gets_what_it_lacks",
    "test_warm_caches_hide_what_cold_ones_show",
    "test_faults_on_one_member_spare_the_others",
    "test_daemons_and_users_can_be_made_to_use_kerberos",
    "test_two_managers_and_two_access_points",
    "test_a_site_can_join_the_domain",
    "test_secrets_are_put_where_the_config_looks",
    "test_a_whole_tree_with_its_own_main_file",
    "spares_a_live_one[SIGINT",
    "test_restart.py",
    "test_dead_daemons_and_nodes_stop_nothing",
    "test_workers_are_spread_over_a_local_and_an_ssh_engine",
    "test_seeded_mistakes_that_only_a_running_pool_shows",
    "test_a_site_with_a_domain_gets_a_controller_outage",
    "test_each_kind_is_drilled",
    "test_a_ticket_expires_on_the_pools_clock",
    "test_a_violation_is_shrunk_to_a_test_that_fails",
)


def pytest_collection_modifyitems(config, items):
    variants, left_out = defaultdict(list), []
    for item in items:
        version = item.callspec.params.get("htcondor_version") if hasattr(item, "callspec") else None
        if any(part in item.nodeid for part in DEAREST):
            left_out.append(item)
        elif version and not any(part in item.nodeid for part in ON_EVERY_VERSION):
            variants[item.nodeid.replace(version, "", 1)].append(item)
    for name, same_test in variants.items():
        same_test.pop(zlib.crc32(name.encode()) % len(same_test))
        left_out += same_test
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]
