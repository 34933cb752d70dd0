"""Several private devices, with their inventory and one nightly job for all of them."""
import hashlib
import json
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import yaml

from lab.night import Night, decode
from lab.sshd import Sshd


class Fleet(ExitStack):
    """Use it in a `with`. Change `inventory` as needed, and pass `flags`."""

    def __init__(self, folder, names, kind=Sshd):
        super().__init__()
        self.folder, self.devices = folder, {}
        self.inventory = {"format": 1, "devices": {}}
        with ExitStack() as started:
            for name in names:
                self.devices[name] = started.enter_context(kind(folder / name, name))
                self.inventory["devices"][name] = {"ssh_config": f"{name}/ssh_config"}
            self.enter_context(started.pop_all())

    def __getitem__(self, name):
        return self.devices[name]

    def entry(self, name):
        return self.inventory["devices"][name]

    @property
    def flags(self):
        path = self.folder / "lab.yaml"
        path.write_text(yaml.safe_dump(self.inventory, sort_keys=False))
        return ["--inventory", str(path)]


class FleetNight(Night):
    """Each device runs a load of its own, and publishes app-DEVICE-1.perf.data.bz2."""

    def __init__(self, fleet, milliseconds=40):
        super().__init__(fleet.folder / "night", fleet)
        for name in fleet.devices:
            self.program(name)
        # The devices share one kernel, so each profile has the others' loads too.
        own_load = (f'{self.count("$DUTPROF_DEVICE")}; '
                    f'"{self.folder}/load-$DUTPROF_DEVICE" {milliseconds}')
        self.plan["benchmarks"] = [{"name": "own", "run": own_load}]
        self.plan["record"]["target"] = f"{self.folder}/load-{{device}}"
        self.plan["publish"]["name"] = "app-{device}-{version}.perf.data"

    def summary(self, folder=None):
        """Each device's part of summary.json, by name."""
        whole = json.loads(((folder or self.run_dir) / "summary.json").read_text())
        return {each["device"]["name"]: SimpleNamespace(**each) for each in whole["devices"]}

    def manifest_of(self, name):
        return self.manifest(f"{name}-1")

    def published(self):
        """The devices whose artifact is LATEST too, and in which perf finds their own load."""
        found = []
        for path in sorted(self.store.glob("app-*-1.perf.data.bz2")):
            name = path.name[len("app-"):-len("-1.perf.data.bz2")]
            assert self.read(f"app-{name}-LATEST.perf.data.bz2") == path.read_bytes()
            described = self.manifest_of(name)["artifact"]
            assert described["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
            (self.folder / "published.data").write_bytes(decode(path.read_bytes()))
            assert self.samples(self.folder / "published.data").get(name, 0) > 0, name
            found.append(name)
        return found


def children(pid):
    """Empty once the process has gone."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rsplit(")", 1)[1].split()[1]) == pid:
                found.append(int(stat.parent.name))
        except (OSError, IndexError):
            continue
    return found


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except (OSError, IndexError):
        return False
