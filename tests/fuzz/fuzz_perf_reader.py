"""Small recordings of every kind, for the reader's fuzzer to start from."""
from lab import perfdata as pd

LARGEST_SEED = 30_000


def write_seeds(corpus):
    timer = ["-F", "20000", "-e", "cpu-clock:u"]
    kinds = {"plain": timer, "compressed": timer + ["-z", "--buildid-mmap"],
             "layouts": timer + ["-e", "page-faults/call-graph=fp,period=9/u"],
             "group": ["-F", "20000", "-e", "{cpu-clock,page-faults}:Su"]}
    for name, flags in kinds.items():
        (corpus / name).unlink(missing_ok=True)
        pd.record(corpus / name, "sh", "-c", "/bin/true; :", flags=flags)
    with open(corpus / "piped", "wb") as stream:
        pd.perf(*pd.RECORD, *timer, "-o", "-", "true", stdout=stream)
    (corpus / "branches").write_bytes(pd.made_up(
        [pd.mmap(1, 1, 0, 99, "/a"), pd.fork(2, 2, 1), pd.sample(3, 2, 9, [(1, 2)]), pd.ROUND,
         pd.mmap(4, 2, 8, 9, "/b"), pd.execute(5, 1), pd.leave(6, 2),
         pd.event(71, pd.words(8)) + bytes(8)], branches=True, build_ids={"/a": "ab" * 8}))
    for row in pd.corpus_rows():
        if (pd.CORPUS / row["file"]).stat().st_size < LARGEST_SEED:
            (corpus / row["file"]).write_bytes((pd.CORPUS / row["file"]).read_bytes())
