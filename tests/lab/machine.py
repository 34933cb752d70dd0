"""A device that can reboot and run out of disk: an sshd in its own PID and mount namespaces."""
import os
import subprocess
import uuid
from pathlib import Path

from lab.servers import is_listening, require, wait_until
from lab.sshd import Sshd

BOOT = """mount --bind "$0/boot_id" /proc/sys/kernel/random/boot_id || exit
[ -z "$1" ] || mount -t tmpfs -o "size=$1" tmpfs "$0/tmp" || exit
. "$0/rc" || exit
shift; "$@"; exit"""


class Machine(Sshd):
    """With `disk`, its temporary folder is a file system of that size, which a reboot empties.

    `rc` is shell text for each boot.
    """

    def __init__(self, folder, name="dut", disk="", rc=""):
        require(os.getuid() == 0, "root, for namespaces")
        self.rc = rc
        super().__init__(folder, name, wrap=["unshare", "--pid", "--mount-proc", "--kill-child",
                                             "sh", "-c", BOOT, folder, disk])

    def start(self):
        (self.folder / "boot_id").write_text(f"{uuid.uuid4()}\n")
        (self.folder / "rc").write_text(self.rc)
        self.tmp = self.folder / "tmp"
        super().start()
        self.tmp = Path(f"/proc/{self.process.pid}/root{self.tmp}")

    def reboot(self):
        self.stop()
        wait_until(lambda: not is_listening(self.port) and not self.processes(), "the power to go")
        self.start()


class SmallDisk:
    """A file system of `size` at `path`, which lasts as long as the `with`."""

    def __init__(self, folder, size):
        require(os.getuid() == 0, "root, for namespaces")
        folder.mkdir()
        self.holder = subprocess.Popen(
            ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o "size=$1" x "$0" && echo && cat',
             folder, size], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.holder.stdout.readline()
        self.path = Path(f"/proc/{self.holder.pid}/root{folder}")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.holder.communicate()


def fill_disk(folder):
    """Returns the file that takes up all the room."""
    ballast = folder / "ballast"
    subprocess.run(["dd", "if=/dev/zero", f"of={ballast}", "bs=4096"], capture_output=True)
    return ballast
