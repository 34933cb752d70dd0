"""dutprof compress, read back by other people's decoders."""
import bz2
import os
import random
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from lab.paths import SANITIZED
from lab.program import dutprof, dutprof_json, peak_memory, start_dutprof


def branch_stacks(size):
    """Records that repeat as those of perf record -b do."""
    rng = random.Random(1)
    loop = b"".join(struct.pack("<QQQ", 0x400000 + rng.randrange(9000), 0x401000 + 16 * i, 2)
                    for i in range(200))
    records = []
    for time in range(size // 400 + 1):
        start = 24 * rng.randrange(180)
        records.append(struct.pack("<IIQ", 9, 400, time * 250003) + loop[start:start + 384])
    return b"".join(records)[:size]


def decode_one_stream(packed):
    decoder = bz2.BZ2Decompressor()
    plain = decoder.decompress(packed)
    assert decoder.eof and not decoder.unused_data
    return plain


def decode_with(command, packed):
    return subprocess.run(command.split(), input=packed, capture_output=True, check=True).stdout


def compress(data, *flags):
    result = dutprof("compress", "-", "-o", "-", *flags, input=data, text=False)
    assert b"warning" not in result.stderr.lower()
    return result.stdout


INPUTS = {
    "empty": lambda: b"",
    "one byte": lambda: b"x",
    "zeros": lambda: bytes(10_000_000),
    "periodic": lambda: b"ab" * 500_000,
    "random": lambda: random.Random(1).randbytes(1_000_000),
    "branch stacks": lambda: branch_stacks(4_000_000),
}


@pytest.mark.parametrize("name", INPUTS)
def test_every_decoder_reads_it(name):
    data = INPUTS[name]()
    packed = compress(data, "--verify")
    assert decode_one_stream(packed) == data
    for command in ["bzip2 -dc", "lbzip2 -dc", "busybox bunzip2 -c"]:
        assert decode_with(command, packed) == data, command
    assert decode_with("zstd -dc", compress(data, "--compression", "zstd", "--verify")) == data


def test_threads_do_not_change_the_output():
    data = branch_stacks(8_000_000)
    assert len({compress(data, "--threads", threads) for threads in (1, 2, 7)}) == 1


def test_as_small_as_bzip2():
    data = branch_stacks(1_500_000)
    assert len(compress(data)) <= 1.02 * len(bz2.compress(data))


@pytest.mark.skipif("PERFDATA_CORPUS" not in os.environ, reason="PERFDATA_CORPUS is not set")
def test_real_recordings():
    paths = [path for path in Path(os.environ["PERFDATA_CORPUS"]).iterdir()
             if path.read_bytes().startswith(b"PERFILE2")]
    assert paths
    for path in paths:
        data = path.read_bytes()[:1_000_000]
        packed = compress(data)
        assert decode_one_stream(packed) == data, path
        assert len(packed) <= 1.02 * len(bz2.compress(data)), path


@pytest.mark.parametrize("name, flags, compression, magic", [
    ("out.bz2", [], "bz2", b"BZh9"),
    ("out", [], "bz2", b"BZh9"),
    ("out.zst", [], "zstd", b"\x28\xb5\x2f\xfd"),
    ("out.zst", ["--compression", "bz2"], "bz2", b"BZh9"),
])
def test_json_and_choice_of_format(tmp_path, name, flags, compression, magic):
    source, out = tmp_path / "perf.data", tmp_path / name
    source.write_bytes(branch_stacks(50_000))
    result = dutprof_json("compress", source, "-o", out, "--threads", 3, "--verify", *flags)
    assert result.pop("seconds") > 0
    assert result == {"format": 1, "input": str(source), "output": str(out), "size": 50_000,
                      "compression": compression, "compressed_size": out.stat().st_size,
                      "threads": 3, "verified": True}
    assert out.read_bytes().startswith(magic)


@pytest.mark.parametrize("args, status, message", [
    (["in"], 2, "--output"),
    (["in", "-o", "./in"], 2, "the input itself"),
    (["in", "-o", "-", "--json"], 2, "standard output"),
    (["in", "-o", "out", "--compression", "lz4"], 2, "zstd"),
    (["in", "-o", "out", "--threads", "100000"], 2, "1024 at most"),
    (["missing", "-o", "out"], None, "cannot read missing"),
    ([".", "-o", "out"], None, "cannot read ."),
    (["in", "-o", "missing/out"], None, "cannot write missing/out"),
    (["in", "-o", "/dev/full"], None, "No space left"),
])
def test_a_failure_loses_nothing(tmp_path, args, status, message):
    before = {"in": b"recording", "out": b"earlier result"}
    for name, content in before.items():
        (tmp_path / name).write_bytes(content)
    result = dutprof("compress", *args, status=status, cwd=tmp_path)
    assert result.returncode != 0 and message in result.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_interrupted_leaves_no_file(tmp_path):
    with start_dutprof("compress", "-", "-o", tmp_path / "out", stdin=subprocess.PIPE) as process:
        process.stdin.buffer.write(branch_stacks(3_000_000))  # returns once most of it was read
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(SANITIZED, reason="the sanitizers use memory of their own")
def test_memory_is_bounded(tmp_path):
    """Zeros fill the buffers for raw blocks, and random bytes those of the encoder."""
    with open(tmp_path / "in", "wb") as source:
        source.write(random.Random(1).randbytes(3_000_000))
        source.truncate(200_000_000)
    peak = peak_memory("compress", tmp_path / "in", "-o", "/dev/null", "--threads", 2, "--verify")
    assert peak < 100e6
