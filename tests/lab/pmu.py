"""A sysfs tree in which the real perf takes hardware events, on a machine that has none.

Every PMU has the software PMU's type, and its fields go to config1 and config2, which software
events ignore. So each event is cpu-clock, and counts one a nanosecond. It cannot show
multiplexing, nor whether hardware would count the right thing.
"""
import functools
import subprocess

from lab.servers import require

# One count a nanosecond, of 64 bytes each.
MIB_S_PER_EVENT = 64e9 / 2**20
CASCADE_LAKE = "GenuineIntel-6-55-7"

# The bits are the kernel's, apart from the register that they go to.
INTEL = {"event": "config1:0-7", "umask": "config1:8-15", "offcore_rsp": "config2:0-63"}
AMD = {"event": "config1:0-7,32-37", "umask": "config1:8-15,24-27"}
AMD_UMC = {"event": "config1:0-7", "rdwrmask": "config1:8-9"}
ARM = {"event": "config1:0-31"}


@functools.cache
def can_count_the_system():
    return subprocess.run("perf stat -a -e cpu-clock true", shell=True,
                          capture_output=True).returncode == 0


class FakeSysfs:
    def __init__(self, root):
        require(can_count_the_system(), "a perf that may count the whole system")
        self.root = root
        self.devices = root / "bus/event_source/devices"
        self.devices.mkdir(parents=True)
        (root / "devices/system").mkdir(parents=True)
        for name in ("cpu", "node"):
            (root / "devices/system" / name).symlink_to(f"/sys/devices/system/{name}")

    def add(self, name, fields=INTEL, is_core=False, aliases={}, in_mib=False):
        pmu = self.root / "devices" / name
        files = {"type": 1, **{f"format/{field}": bits for field, bits in fields.items()}}
        if not is_core:
            files["cpumask"] = 0
        elif name != "cpu":
            files["cpus"] = 0
        for alias, terms in aliases.items():
            files[f"events/{alias}"] = terms
            if in_mib:
                files[f"events/{alias}.scale"] = 64 / 2**20
                files[f"events/{alias}.unit"] = "MiB"
        for path, text in files.items():
            (pmu / path).parent.mkdir(parents=True, exist_ok=True)
            (pmu / path).write_text(f"{text}\n")
        (self.devices / name).symlink_to(pmu)
        return self

    def flags(self, cpu=CASCADE_LAKE):
        return ["--sysfs", self.root, "--cpu", cpu]


def xeon(root, controllers=2):
    """Flags for a Cascade Lake with that many memory controllers."""
    sysfs = FakeSysfs(root).add("cpu", is_core=True)
    for index in range(controllers):
        sysfs.add(f"uncore_imc_{index}")
    return sysfs.flags()
