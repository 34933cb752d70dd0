"""dutprof compress beside lbzip2 and bzip2 -9, which is libbz2. PERFDATA_CORPUS gives real files.

A contender with N threads is held to N cores. All write to /dev/null, and start-up is included.
"""
import os
import random
import subprocess
from pathlib import Path

from bench.measure import medians, report, seconds
from lab.program import command_line, peak_memory

BRANCH_STACKS = ["test.lbr", "propeller_sample_1.perfdata1", "perf.data.callgraph_and_branch-3.8",
                 "perf.data.branch_stack_hw_index", "perf.data.raw_callgraph_branch-3.4",
                 "perf.data.branch-4.14"]
DEVICE_RATE = 5e6
CORES = sorted(os.sched_getaffinity(0))


def ours(path, threads=1, *flags):
    return command_line("compress", path, "-o", "-", "--threads", threads, *flags)


def lbzip2(path, threads=1):
    return ["lbzip2", "-9", "-c", "-n", str(threads), path]


def bzip2(path):
    return ["bzip2", "-9", "-c", path]


def on_cores(count, command):
    pinned = ["taskset", "-c", ",".join(map(str, CORES[:count])), *command]
    return lambda: seconds(pinned, stderr=subprocess.DEVNULL)


def output_size(command):
    return len(subprocess.run(command, capture_output=True, check=True).stdout)


def report_speed(measure, path, own, peer, least=None):
    size = path.stat().st_size / 1e6
    report(f"  {measure}", f"{peer / own:.2f} times: {size / own:.1f} MB/s to {size / peer:.1f}",
           f"at least {least}" if least else "", peer / own >= least if least else None)


def compare_on_recording(path):
    print(f"{path.name}, {path.stat().st_size / 1e6:.2f} MB")
    times = medians(5, one=on_cores(1, ours(path)), lbzip2_one=on_cores(1, lbzip2(path)),
                    two=on_cores(2, ours(path, 2)), lbzip2_two=on_cores(2, lbzip2(path, 2)),
                    verified=on_cores(1, ours(path, 1, "--verify")), bzip2=on_cores(1, bzip2(path)))
    plain, verified = (4, 2) if path.name == "test.lbr" else (None, None)
    report_speed("against lbzip2, one thread", path, times["one"], times["lbzip2_one"], 1)
    report_speed("against lbzip2, two threads", path, times["two"], times["lbzip2_two"], 1)
    report_speed("against bzip2 -9", path, times["one"], times["bzip2"], plain)
    report_speed("against bzip2 -9, with --verify", path, times["verified"], times["bzip2"],
                 verified)
    growth = output_size(ours(path)) / output_size(bzip2(path)) - 1
    report("  output against bzip2 -9", f"{growth:+.2%}", "at most +2%", growth <= 0.02)
    return path.stat().st_size / times["verified"] / DEVICE_RATE


def record_call_stacks(path):
    subprocess.run(["perf", "record", "-q", "-N", "-o", path, "-e", "cpu-clock:u", "-F", "4000",
                    "--call-graph", "dwarf,1024", "timeout", "2", "sh", "-c",
                    "while :; do :; done"])
    return path.exists() and path.stat().st_size > 1e6


def hard_inputs(size):
    rng = random.Random(1)
    older, fibonacci = b"a", b"ab"
    while len(fibonacci) < size:
        older, fibonacci = fibonacci, fibonacci + older
    return {
        "random": rng.randbytes(size),
        "random, high and low in turn": bytes(
            byte >> 1 | (i & 1) << 7 for i, byte in enumerate(rng.randbytes(size))),
        "random, of two symbols": bytes(byte & 1 for byte in rng.randbytes(size)),
        "period 2": b"ab" * (size // 2),
        "period 1000": rng.randbytes(1000) * (size // 1000),
        "Fibonacci word": fibonacci[:size],
        "zeros": bytes(10 * size),
    }


def compare_on_hard_inputs(path):
    print("Hard inputs against bzip2 -9")
    for name, data in hard_inputs(2_700_000).items():
        path.write_bytes(data)
        times = medians(3, ours=on_cores(1, ours(path)), bzip2=on_cores(1, bzip2(path)))
        report_speed(name, path, times["ours"], times["bzip2"], 1)


def measure_scaling(small, large):
    large.write_bytes(small.read_bytes() * 10)
    print(f"{small.name}, ten times over")
    times = medians(5, one=on_cores(1, ours(large)), two=on_cores(2, ours(large, 2)))
    report_speed("two threads against one", large, times["two"], times["one"], 1.8)
    for label, path in [("once", small), ("ten times", large)]:
        peak = peak_memory("compress", path, "-o", "-", "--threads", 2, "--verify", "--quiet")
        report(f"  peak memory, two threads, --verify, {label}", f"{peak / 1e6:.0f} MB",
               "under 100 MB", peak < 100e6)


def main(scratch):
    followed = []
    if "PERFDATA_CORPUS" in os.environ:
        paths = [Path(os.environ["PERFDATA_CORPUS"], name) for name in BRANCH_STACKS]
        for path in paths:
            compare_on_recording(path)
        followed.append(scratch / "branch stacks together")
        followed[-1].write_bytes(b"".join(path.read_bytes() for path in paths))
    else:
        print("Skipped the recordings with branch stacks: PERFDATA_CORPUS is not set")
    if record_call_stacks(scratch / "call stacks"):
        followed.append(scratch / "call stacks")
    else:
        print("Skipped the recording with call stacks: perf cannot record here")

    for path in followed:
        report("  devices at 5 MB/s for one core, with --verify",
               f"{compare_on_recording(path):.1f}")
    if followed:
        measure_scaling(followed[0], scratch / "large")
    compare_on_hard_inputs(scratch / "hard")
    idle = medians(9, ours=on_cores(1, ours(os.devnull)), lbzip2=on_cores(1, lbzip2(os.devnull)))
    report("Start-up, on an empty input",
           f"{idle['ours'] * 1e3:.1f} ms to lbzip2's {idle['lbzip2'] * 1e3:.1f} ms")
