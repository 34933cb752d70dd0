"""Seeds: two short streams in each format."""
import bz2
import gzip
import lzma


def zstd_frame(text):
    """One stored block."""
    return b"\x28\xb5\x2f\xfd\x00\x00" + (len(text) << 3 | 1).to_bytes(3, "little") + text


def write_seeds(corpus):
    for number, compress in enumerate([bz2.compress, gzip.compress, lzma.compress, zstd_frame]):
        (corpus / f"seed-{number}").write_bytes(compress(b"a line\n" * 9) + compress(b""))
