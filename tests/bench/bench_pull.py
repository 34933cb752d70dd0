"""pull of a fresh perf.data against scp, on loopback and through a relay that slows the link."""
import filecmp

from bench.measure import medians, report, seconds
from lab.link import Link
from lab.paths import BUILD
from lab.perfdata import record
from lab.program import command_line, environment
from lab.sshd import Sshd


def compare(device, source, rounds, **pulls):
    copy = source.with_name("copy")

    def timed(command):
        copy.unlink(missing_ok=True)
        time = seconds(command, env=environment())
        assert filecmp.cmp(source, copy, shallow=False)
        return time

    commands = {name: command_line("pull", "-q", *device.flags, *flags, source, copy)
                for name, flags in pulls.items()}
    commands["scp"] = ["scp", "-q", "-F", device.config, f"dut:{source}", copy]
    return medians(rounds, **{name: lambda command=command: timed(command)
                              for name, command in commands.items()})


def show(measure, times, name, target):
    ratio = times["scp"] / times[name]
    report(measure, f"{ratio:.2f} times scp ({times[name]:.2f} s, {times['scp']:.2f} s)",
           target and f"{target} times", target and ratio >= target)


def main(folder):
    source = record(folder / "perf.data", BUILD / "tests/spin", 11000, flags=[
        "-e", "cpu-clock:u", "-F", "20000", "--call-graph", "dwarf,1024", "-m", "1024"])
    report("The recording", f"{source.stat().st_size / 1e6:.0f} MB")
    with Sshd(folder / "device") as device:
        times = compare(device, source, 5, bare=["--no-verify"], verified=[])
        show("Loopback, the checksums set aside", times, "bare", 1)
        show("Loopback, verified", times, "verified", None)
        for name, limits in (("A round trip of 50 ms", {"round_trip": 0.05}),
                             ("100 Mbit/s", {"rate": 12.5e6})):
            with Link(device, **limits):
                show(f"{name}, verified", compare(device, source, 1, verified=[]), "verified", 3)
