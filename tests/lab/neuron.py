"""A device with stand-ins for the Neuron tools and trees, in private mount and pid namespaces."""
import json
import os
import shutil
import subprocess

from lab.servers import require
from lab.sshd import Sshd

HOST = "neuron-box7"
SECRET = "s3cr3t-Planted-4711"
MODEL = "PLANTED-MODEL-WEIGHTS"
SYSLOG = (
    f"Jan  5 10:00:00 {HOST} kernel: neuron: probe of 0000:00:1e.0\n"
    f"Jan  5 10:00:01 {HOST} cron[7]: a private matter\n"
    f"Jan  5 10:00:02 {HOST} NRT[9]: caf\xe9 from 10.1.2.3 with password={SECRET}\n"
    f"2026-01-05T10:00:03.5+00:00 {HOST} sshd[8]: another private matter\n"
    f"Jan  5 10:00:04 {HOST} kernel: Out of memory: Killed process 77 (python)\n"
).encode("latin-1")
DEVICES = [{"neuron_device": 0, "bdf": "0000:00:1e.0", "nc_count": 2, "connected_to": None}]
COUNTERS = {"stats/hardware/mem_ecc_uncorrected": "3", "stats/hardware/sram_ecc_uncorrected": "0",
            "neuron_core0/stats/status/success/total": "12", "reset": "0"}
MOUNTS = {"opt": "/opt", "log": "/var/log", "virtual": "/sys/devices/virtual"}
ENTER = f"""
root=$0
for pair in {" ".join(f"{name}:{place}" for name, place in MOUNTS.items())}; do
    mount --bind "$root/${{pair%:*}}" "${{pair#*:}}" || exit
done
hostname {HOST} && exec "$@"
"""


def plant(folder, files):
    for name, contents in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return folder


def plant_programs(folder, programs):
    plant(folder, {name: f"#!/bin/sh\n{script}\n" for name, script in programs.items()})
    for name in programs:
        (folder / name).chmod(0o755)


def work_directory(folder):
    return plant(folder, {
        "log-neuron-cc.txt": "compiling\n", "command.txt": "neuronx-cc compile\n",
        "old/graph_def.neuron-cc.log": "old\n", "old/all_metrics.csv": "a,b\n",
        "graph.neff": b"\0\1\2\3" + MODEL.encode(), "graph.hlo": MODEL, "sg00/tensors.json": MODEL,
        "metaneff.pb": MODEL + "-PB"})


class NeuronDevice(Sshd):
    def __init__(self, folder):
        mapping = [] if os.getuid() == 0 else ["--map-current-user", "--keep-caps"]
        unshare = ["unshare", *mapping, "--mount", "--uts", "--pid", "--fork", "--mount-proc"]
        require(subprocess.run([*unshare, "true"]).returncode == 0, "namespaces")
        self.root = folder.with_name("root")
        self.syslog = plant(self.root / "log", {"syslog": SYSLOG}) / "syslog"
        self.sysfs = plant(self.root / "virtual/neuron_device/neuron0",
                           {name: f"{value}\n" for name, value in COUNTERS.items()})
        (self.sysfs / "subsystem").symlink_to("..")
        plant_programs(self.root / "opt", {
            "aws/neuron/bin/neuron-ls":
                f"[ \"$1\" = -j ] && echo '{json.dumps(DEVICES)}' || echo '| 0 | 2 |'",
            "aws/neuron/bin/neuron-monitor":
                "while :; do echo '{\"neuron_runtime_data\":[]}'; sleep 500; done",
            "aws/neuron/bin/neuron-dump": "touch ~/uploaded",
            "aws/neuron/bin/neuron-dump.py":
                f'mkdir "$2" && cd "$2" && echo "token: {SECRET}" >state.txt && '
                "tar czf dump.tar.gz state.txt && rm state.txt",
            "aws_neuronx_venv_pytorch/bin/neuronx-cc": "echo 'Compiler version 2.15.128.0' >&2",
            "aws_neuronx_venv_pytorch/bin/pip": "printf 'torch-neuronx 2.1.2.2\\nrequests 2\\n'",
            "aws_neuron_venv_old/bin/neuron-cc": "echo 1.22",
            "rocm/bin/rocminfo": "echo gfx942"})
        super().__init__(folder, wrap=[*unshare, shutil.which("sh"), "-c", ENTER, self.root])
        plant_programs(self.bin, {
            "lshw": "echo '  serial: 0A:1b:2c:3d:4e:5f'", "top": "echo top",
            "lspci": "printf '00:1e.0 Amazon.com Inferentia\\n00:00.0 Intel\\n'",
            "apt": "printf 'aws-neuronx-dkms/now 2.19.64.0 amd64\\nbash/now 5\\n'",
            "rpm": "echo aws-neuronx-tools-2.20.204.0-1.x86_64", "pip": "echo 'numpy 1.26'",
            "pip3": "true", "modinfo": "echo 'version:        2.19.64.0'",
            "dmesg": "echo 'Neuron Driver Started with Version:2.18.12.0-abc'\n"
                     "echo 'neuron0: NEURON_HW_ERR=NRT_EXEC_HW_ERR_HBM_UE i-0123456789abcdef0'"})
