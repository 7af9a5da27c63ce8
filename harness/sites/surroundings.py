"""The folders and accounts that a site's config takes for granted."""

import posixpath
import re

from harness.sites.config import NodeConfig

_FOLDERS = (
    r"SLOT\d+_EXECUTE|LOCAL_UNIV_EXECUTE|PER_JOB_HISTORY_DIR|JOB_EPOCH_HISTORY_DIR|PERSISTENT_CONFIG_DIR|"
    r"DAEMON_SOCKET_DIR|\w+_(SPOOL|EXECUTE)|LOCAL_DISK_LOCK_DIR"
)
_FILES = r"\w+_LOG|(\w+_)?HISTORY|\w+_(ADDRESS|AD)_FILE|ACCOUNTANT_DATABASE_FILE"
_SYSTEM = re.compile(
    r"/(etc|usr(/\w+)?|var(/(lib|log|spool|tmp|run|lock))?|"
    r"s?bin|lib\w*|opt|srv|home|run|tmp|(dev|proc|sys)(/.*)?)?"
)


def own_disks(config: NodeConfig) -> list[str]:
    """List the folders in which the config keeps what can grow, so that a fault can fill them."""
    paths = [config.value("LOG"), config.value("SPOOL", "SCHEDD"), *execute_folders(config)]
    return _usable(paths)


def execute_folders(config: NodeConfig) -> list[str]:
    """List the folders that hold jobs' sandboxes."""
    return [*(s.value for s in config.matching(r"SLOT\d+_EXECUTE")), config.value("EXECUTE", "STARTD")]


def condor_folders(config: NodeConfig) -> list[str]:
    """List the folders that the condor account must own, besides those that every node gets."""
    paths = [setting.value for setting in config.matching(f"LOG|SPOOL|EXECUTE|LOCK|RUN|{_FOLDERS}")]
    return _usable([*paths, *(posixpath.dirname(setting.value) for setting in config.matching(_FILES))])


def root_folders(config: NodeConfig) -> list[str]:
    """List the credential folders, which root must own."""
    return _usable(
        [setting.value for setting in config.matching(r"SEC_CREDENTIAL_DIRECTORY\w*|CRED_STORE_DIR")]
    )


def slot_users(config: NodeConfig) -> list[str]:
    """List the accounts that slots run jobs as, and that the image lacks."""
    named = (s.value for s in config.matching(r"SLOT\d+(_\d+)?_USER|NOBODY_SLOT_USER"))
    usable = (name for name in named if re.fullmatch(r"\w[\w.-]*", name))
    return sorted(set(usable) - set(config.survey["accounts"]))


def condor_ids(config: NodeConfig) -> tuple[str, ...]:
    """Return the user and group ID in CONDOR_IDS, or nothing if it is unset, malformed or root's."""
    ids = re.fullmatch(r"([1-9]\d*)\.(\d+)", config.value("CONDOR_IDS"))
    return ids.groups() if ids else ()


def _usable(paths: list[str]) -> list[str]:
    full = {posixpath.normpath(path) for path in paths if path.startswith("/")}
    return sorted(path for path in full if not _SYSTEM.fullmatch(path))
