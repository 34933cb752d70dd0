"""Debian's Slurm and MUNGE as private daemons: a cluster of one node, on loopback."""
import os
import pwd
import signal
import subprocess
from contextlib import suppress

from lab.paths import BUILD, TOOLS
from lab.program import environment
from lab.servers import free_port, wait_until

CONFIGURATION = """ClusterName=private
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
# A requeued job waits until its credential has expired, by default for two minutes.
AuthInfo=socket={folder}/munge.socket,cred_expire=10
PluginDir={plugins}
PlugStackConfig=/dev/null
MailProg=/bin/true
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MessageTimeout=60
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=lab Nodes=localhost Default=YES State=UP
"""


class Slurm:
    """Use it in a `with`. Its jobs find the dutprof under test on their PATH."""

    def __init__(self, folder):
        self.folder, self.daemons = folder, []
        for name in ("state", "spool"):
            (folder / name).mkdir(parents=True)
        plugins = next(TOOLS.glob("usr/lib/*/slurm-wlm"))
        self.ports = free_port(), free_port()
        (folder / "slurm.conf").write_text(CONFIGURATION.format(
            folder=folder, ports=self.ports, plugins=plugins, user=pwd.getpwuid(os.getuid())[0]))
        self.env = environment(SLURM_CONF=folder / "slurm.conf", LD_LIBRARY_PATH=plugins,
                               PATH=f"{BUILD}:{TOOLS}/usr/bin:{os.environ['PATH']}")

    def start_daemon(self, name, *flags):
        # Slurm listens on the address of the host's name, so the daemons are told another.
        env = {**self.env, "LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTNAME": "localhost"}
        with open(self.folder / f"{name}.log", "ab") as log:
            self.daemons.append(subprocess.Popen(
                [TOOLS / "usr/sbin" / name, *flags], env=env, stdin=subprocess.DEVNULL, stdout=log,
                stderr=log, start_new_session=True))

    def await_daemons(self, condition, what):
        wait_until(lambda: any(each.poll() is not None for each in self.daemons) or condition(),
                   what)
        assert all(each.poll() is None for each in self.daemons), self.logs()

    def start(self):
        folder = self.folder
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        self.start_daemon("munged", "--foreground", "--force", f"--key-file={folder}/munge.key",
                          f"--socket={folder}/munge.socket", f"--pid-file={folder}/munge.pid",
                          f"--seed-file={folder}/munge.seed")
        self.await_daemons((folder / "munge.socket").exists, "munged")
        self.start_daemon("slurmctld-wlm", "-D", "-i")
        self.start_daemon("slurmd-wlm", "-D", "-N", "localhost", "-d",
                          TOOLS / "usr/sbin/slurmstepd-wlm")
        self.await_daemons(lambda: self.ask("sinfo", "-h", "-o", "%T") == "idle", "an idle node")

    def ask(self, *command):
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout.strip()

    def jobs(self):
        """Those that have not ended."""
        return self.ask("squeue", "--noheader", "--array", "--format=%i %T").splitlines()

    def describe(self, job):
        words = self.ask("scontrol", "--oneliner", "show", "job", job).split()
        return dict(word.split("=", 1) for word in words if "=" in word)

    def logs(self):
        return "\n".join(path.read_text() for path in self.folder.glob("*.log"))

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        try:
            if len(self.daemons) == 3 and all(each.poll() is None for each in self.daemons):
                self.ask("scancel", "--partition=lab")
                wait_until(lambda: not self.jobs(), "the jobs to end")
        finally:
            for daemon in reversed(self.daemons):
                with suppress(ProcessLookupError):
                    os.killpg(daemon.pid, signal.SIGKILL)
                daemon.wait()
