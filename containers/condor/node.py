"""A host that runs HTCondor: its config, its credentials and its daemons."""

import re
from collections.abc import Sequence
from textwrap import indent

from containers.archive import File
from containers.concurrency import ticks
from containers.condor.event_log import event_log_settings
from containers.errors import HarnessError, InvalidInput, StartFailed
from containers.network import Network
from containers.node import Node
from containers.samba.domain import Member

CONFIG_FOLDER = "/etc/condor/config.d"
CONFIG_INDEX = "/run/chaos/config-index"
SIGNING_KEY = "/etc/condor/passwords.d/POOL"
TOKEN = "/etc/condor/tokens.d/pool"
JOBS_FOLDER = "/srv/jobs"

RECONFIGURE_TIMEOUT = 30
# The daemons that condor_config_val can ask for their running config.
QUERYABLE = ("MASTER", "COLLECTOR", "NEGOTIATOR", "SCHEDD", "STARTD")

# Daemons whose log is not named after them.
_LOG_NAMES = {"STARTD": "StartLog", "SCHEDD": "SchedLog"}


def daemon_name(written: str) -> str:
    """Spell "schedd" or "condor_schedd" as DAEMON_LIST does."""
    return written.upper().removeprefix("CONDOR_")


class CondorNode(Node):
    """A host that runs HTCondor."""

    def __init__(self, name: str, image: str, network: Network[Node], disk_mb: int) -> None:
        super().__init__(name, image, network, disk_mb)
        self.version = ""
        """What the running daemons report, such as "23.9.6"."""
        self.daemons: list[str] = []
        self.machine = self.hostname
        """The name in its ads, which config can change."""
        self.log_folder = self.master_log = ""
        self.member: Member | None = None
        self.reconfigurations = 0
        self.master_was_started = False
        self.token_path = TOKEN
        self.credential_files = [TOKEN]
        """All that its daemons can prove themselves with."""
        self.config_folder = CONFIG_FOLDER
        """Where the harness's own config goes."""
        self._config_names: set[str] = set()
        for folder in ("/var/log/condor", "/var/spool/condor", "/var/lib/condor/execute"):
            self.add_disk(folder)
        self.add_disk(JOBS_FOLDER, mode=0o1777)

    def neighbours(self, daemon: str = "") -> "list[CondorNode]":
        """The pool's HTCondor nodes, this one too, or those of them that run the daemon."""
        nodes = (node for node in self.network.nodes.values() if isinstance(node, CondorNode))
        return [node for node in nodes if not daemon or daemon in node.daemons]

    def add_users(self, names: Sequence[str], local: Sequence[str]) -> None:
        """Make accounts for those that are local here. Each id follows from the name's place in `names`."""
        marked = [f"{'local' if name in local else 'domain'}:{name}" for name in names]
        result = self.run(["add-users", *marked], check=False)
        if result.returncode:
            raise InvalidInput(f"Cannot add the pool's users: {result.stderr.strip()}.")

    def configure(self, files: dict[str, str]) -> None:
        """Install config files by name, have HTCondor parse them, and make the folders that they name."""
        self.add_config(files)
        result = self.run(["prepare-condor"], check=False)
        if result.returncode:
            raise InvalidInput(f"HTCondor on {self.name} rejects its config:\n{indent(result.stderr, '  ')}")
        daemon_list, self.machine, self.master_log, self.log_folder = result.stdout.splitlines()
        self.daemons = daemon_list.upper().replace(",", " ").split()

    def add_config(self, files: dict[str, str]) -> None:
        """Install config files by name, without telling the daemons."""
        self._config_names.update(files)
        # A site's node reads the folder through this index: see scripts/read-our-config-last.
        index = "\n".join(
            f"include ifexist : {self.config_folder}/{name}" for name in sorted(self._config_names)
        )
        texts = {CONFIG_INDEX: index} | {f"{self.config_folder}/{name}": text for name, text in files.items()}
        self.upload({path: File(f"{text}\n".encode()) for path, text in texts.items()})

    def remove_config(self, name: str) -> None:
        """Remove one of the files that `add_config` installed."""
        self.run(["rm", "-f", f"{self.config_folder}/{name}"])

    def kinit(self, user: str, lifetime: int | None = None) -> None:
        """Give a domain user a new Kerberos ticket on this node, for ten hours or `lifetime` seconds."""
        if not self.member:
            raise InvalidInput(f"{self} has not joined a domain. See Pool's domain argument.")
        self.member.kinit(user, lifetime)

    def issue_token(self, identity: str, *options: str) -> str:
        """Make a token with this node's signing key."""
        return self.run(["condor_token_create", "-identity", identity, *options]).stdout

    def install_token(self, token: str) -> None:
        """Give the node's daemons that token."""
        self.secrets.add(token.encode())
        self.upload({self.token_path: File(token.encode(), 0o600)})

    def start_master(self) -> None:
        """Start HTCondor, as an init system would."""
        self.run(["start-master"])
        self.master_was_started = True

    def check_daemons_started(self) -> None:
        """Raise, in their own words, if any daemon has ended since the node started."""
        complaints = self.run(["failed-daemons", self.master_log]).stdout.strip()
        if not complaints:
            return
        report = [f"A daemon on {self.name} will not start:", indent(complaints, "  ")]
        for daemon in dict.fromkeys(re.findall(r"The (\w+) ", complaints)):
            log = _LOG_NAMES.get(daemon, daemon.title().replace("_", "") + "Log")
            if words := self.last_words(f"{self.log_folder}/{log}"):
                report += [f"From {log}:", words]
        raise StartFailed("\n".join(report))

    def last_words(self, log: str) -> str:
        """A log's fatal errors, or else its end. After a restart, the end no longer shows the cause."""
        fatal = self.run(["grep", "--max-count=1", ' ERROR "', log], check=False).stdout
        return indent((fatal or self.run(["tail", "-n", "6", log], check=False).stdout).rstrip(), "  ")

    def param(self, knob: str, daemon: str = "TOOL") -> str:
        """Give the knob's expanded value as that daemon reads it. An undefined knob is an error."""
        if not re.fullmatch(r"\w[\w.]*", knob):
            raise InvalidInput(f"{knob!r} is not the name of a config knob.")
        result = self.run(["condor_config_val", "-subsystem", daemon, knob], check=False)
        if result.returncode:
            raise InvalidInput(f"On {self.name}: {(result.stderr or result.stdout).strip()}")
        return result.stdout.removesuffix("\n")

    def reconfigure(self, text: str) -> None:
        """Add config after all that is there, and return once the running daemons have read it."""
        name = f"90-reconfigure-{self.reconfigurations:04}"
        before = self.daemons
        event_log = event_log_settings(self) if "SCHEDD" in self.daemons else None
        try:
            self.configure({name: text})
            if event_log and event_log_settings(self) != event_log:
                raise InvalidInput(
                    "EVENT_LOG cannot change in a running pool, nor can its rotation: "
                    "job events are read from it."
                )
        except InvalidInput:
            self.remove_config(name)
            self.daemons = before
            raise
        self.reload_config()

    def reload_config(self) -> None:
        """Have the daemons read their config again, and wait until they have."""
        self.reconfigurations += 1
        serial = str(self.reconfigurations)
        self.add_config({"99-serial": f"CONDOR_CHAOS_SERIAL = {serial}"})
        self.signal_reconfig()
        for daemon in (daemon for daemon in self.daemons if daemon in QUERYABLE):
            question = ["condor_config_val", f"-{daemon.lower()}", "CONDOR_CHAOS_SERIAL"]
            answers = (self.run(question, check=False) for _ in ticks(RECONFIGURE_TIMEOUT))
            if not any(answer.stdout.strip() == serial for answer in answers):
                self.check_daemons_started()
                raise HarnessError(f"The {daemon} on {self.name} did not confirm its new config.")

    def signal_reconfig(self) -> None:
        """Daemons also look for their tokens again, and advertise themselves at once."""
        self.run(["pkill", "-HUP", "--exact", "condor_master"])

    def pids(self, daemon: str) -> list[str]:
        """The live processes of a daemon, named as "schedd", "SCHEDD" or "condor_schedd"."""
        program = f"condor_{daemon_name(daemon).lower()}"
        processes = self.run(["ps", "-e", "--no-headers", "-o", "pid,stat,comm"]).stdout.splitlines()
        rows = (line.split(maxsplit=2) for line in processes)
        # The kernel keeps 15 characters of a program's name.
        return [pid for pid, state, name in rows if name == program[:15] and not state.startswith("Z")]
