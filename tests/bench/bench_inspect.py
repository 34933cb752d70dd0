"""inspect beside `perf report --stats`, which counts records but attributes none to a binary."""
import os
import struct

from bench.measure import medians, report, seconds
from lab import perfdata as pd
from lab.program import command_line, peak_memory

SIZE = 400 * 2**20
SHORT_PROCESSES = "for i in $(seq 150); do head -c 1M /dev/zero | sha256sum; done >/dev/null"


def enlarge(source, path):
    """Repeats a real recording's data up to SIZE, and moves its trailer."""
    data = source.read_bytes()
    start, size = struct.unpack_from("<QQ", data, 40)
    times, end = SIZE // size, start + size
    features = int.from_bytes(data[72:104], "little").bit_count()
    index = list(struct.unpack_from(f"<{2 * features}Q", data, end))
    index[::2] = [offset + (times - 1) * size for offset in index[::2]]
    with open(path, "wb") as out:
        out.write(data[:48] + pd.words(times * size) + data[56:start])
        out.writelines([data[start:end]] * times)
        out.write(pd.words(*index) + data[end + 16 * features:])
    os.sync()


def main(scratch):
    def fresh(name, *flags):
        return pd.record(scratch / name, "sh", "-c", SHORT_PROCESSES,
                         flags=["-e", "cpu-clock:u", "-F", "20000", "-m", "16", *flags])
    sources = {"timer samples": fresh("timer"),
               "samples with stacks": fresh("stacks", "--call-graph", "dwarf,1024")}
    if pd.CORPUS:
        sources["branch stacks"] = pd.CORPUS / "test.lbr"
    else:
        print("Skipped branch stacks: PERFDATA_CORPUS is not set")

    path = scratch / "large.data"
    for name, source in sources.items():
        enlarge(source, path)
        took = medians(3, ours=lambda: seconds(command_line("inspect", path)),
                       perf=lambda: seconds(["perf", "report", "-q", "--stats", "-i", path]))
        ratio = took["perf"] / took["ours"]
        report(f"inspect against perf report --stats, {name}",
               f"{ratio:.1f}x as fast ({took['ours']:.2f} s, {took['perf']:.2f} s for 400 MiB; "
               f"{peak_memory('inspect', path) / 2**20:.0f} MiB of memory)", "1x", ratio >= 1)
