"""Sizes past 32 bits, and memory that does not follow the size."""
import os
import shutil

import pytest

from lab import perfdata
from lab.paths import SANITIZED
from lab.program import peak_memory, start_dutprof


def test_a_file_above_4_gib(sshd):
    size = (4 << 30) + 5
    with open(sshd.home / "huge", "wb") as huge:
        huge.seek(size - 9)
        huge.write(b"last word")
    program = start_dutprof("pull", *sshd.flags, "--no-verify", "huge", "-")
    seen, end = 0, b""
    while piece := os.read(program.stdout.fileno(), 1 << 20):
        seen, end = seen + len(piece), (end + piece[-9:])[-9:]
    assert (program.wait(), seen, end) == (0, size, b"last word")


@pytest.mark.skipif(SANITIZED, reason="the sanitizers hold on to freed memory")
def test_memory_is_the_same_for_100_mb_and_for_1_gb(night):
    """The real perf would need minutes to record this much, so a script hands over the file."""
    block = b"".join(perfdata.event(9, perfdata.words(0x1000 + n, 7, n) + bytes(9968))
                     for n in range(100)) + perfdata.ROUND
    made = night.folder / "made.data"
    night.device.add_program(
        "perf", f'[ "$2" != -o ] || {{ mv {made} perf.data; exec sleep 600; }}')
    peaks = []
    for megabytes in (100, 1000):
        head, size = perfdata.made_up([])[:184], len(block) * megabytes
        with open(made, "wb") as recording:
            recording.write(head[:48] + perfdata.words(size) + head[56:])
            for _ in range(megabytes):
                recording.write(block)
            recording.write(perfdata.words(184 + size + 16, 0))
        shutil.rmtree(night.run_dir, ignore_errors=True)
        peaks.append(peak_memory(*night.arguments("--threads", "2")))
        assert night.manifest()["profile"]["samples"] == 100 * megabytes
    assert peaks[1] < min(peaks[0] * 1.25, 100e6)
