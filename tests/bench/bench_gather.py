"""A 40-item profile over a 50 ms link, beside one ssh call for each item; and redaction's rate."""
import itertools
import json
import random

from bench.measure import medians, report, seconds
from lab.link import Link
from lab.paths import DUTPROF
from lab.sshd import Sshd

COMMANDS = ["uname -a", "uptime", "df -k", "id", "date", "ls /etc", "ps", "mount", "env", "lscpu"]
FILES = [f"/proc/{name}" for name in
         "cmdline cpuinfo filesystems loadavg meminfo version stat uptime mounts vmstat".split()]
LOG_SIZE = 50_000_000


def over_a_far_link(scratch, outputs):
    items = [*({"run": command} for command in COMMANDS * 3), *({"file": path} for path in FILES)]
    profile = scratch / "forty.yaml"
    profile.write_text(json.dumps({"items": [{"name": f"{n}.txt", **item}
                                             for n, item in enumerate(items)]}))
    with Sshd(scratch / "device") as device, Link(device, round_trip=0.05):
        def gather():
            return seconds([DUTPROF, "gather", "-q", *device.flags, "--profile", profile,
                            "-o", next(outputs)])

        def calls(*options):
            return sum(seconds(["ssh", "-n", "-F", device.config, *options, device.name,
                                item.get("run") or f"cat {item['file']}"]) for item in items)

        ours, plain = medians(3, ours=gather)["ours"], calls()
        shared = calls("-oControlMaster=auto", f"-oControlPath={scratch}/master",
                       "-oControlPersist=2")
    report("40 items over 50 ms: dutprof gather", f"{ours:.2f} s")
    report("  one ssh call for each", f"{plain:.2f} s, {plain / ours:.1f} times as long",
           "5 times", plain >= 5 * ours)
    report("  through a ControlMaster", f"{shared:.2f} s, {shared / ours:.1f} times as long")


def redaction(scratch, outputs):
    chance = random.Random(7)
    lines = "".join(f"Jan  5 10:{n % 60:02}:00 box app[{n}]: request {chance.getrandbits(64):x} "
                    f"from 10.0.0.{n % 200} took {chance.random():.3f} s\n" for n in range(10000))
    (scratch / "log").write_text(lines * (LOG_SIZE // len(lines)))
    (scratch / "log.yaml").write_text(f"items: [{{name: log, file: {scratch}/log}}]")
    gather = ["gather", "--profile", scratch / "log.yaml", "--archive", "tar.zst"]
    for title, args in (("logs collect, masked", ["logs", "collect", scratch / "log"]),
                        ("gather --anonymize, with the archive", [*gather, "--anonymize"])):
        spent = seconds([DUTPROF, *args, "-q", "-o", next(outputs)])
        report(f"A local 50 MB log: {title}", f"{LOG_SIZE / spent / 1e6:.0f} MB/s")


def main(scratch):
    outputs = (scratch / f"out-{n}" for n in itertools.count())
    over_a_far_link(scratch, outputs)
    redaction(scratch, outputs)
