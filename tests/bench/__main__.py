"""./dev bench [NAME...]: calls main(scratch_folder) of each tests/bench/bench_NAME.py."""
import importlib
import sys
import tempfile
from pathlib import Path

known = sorted(path.stem[len("bench_"):] for path in Path(__file__).parent.glob("bench_*.py"))
for name in sys.argv[1:] or known:
    if name not in known:
        sys.exit(f"no benchmark is called {name}; choose from {', '.join(known)}")
    print(f"\n## {name}", flush=True)
    with tempfile.TemporaryDirectory(prefix="dutprof-bench-") as folder:
        importlib.import_module(f"bench.bench_{name}").main(Path(folder))
