"""./dev demo afdo: record over SSH, publish, fetch, convert, rebuild, and compare."""
from pathlib import Path

from bench.measure import medians, seconds
from demo.stage import say, show, stage

CLANG = ["clang-19", "-O2", "-gline-tables-only", "-fdebug-info-for-profiling", "load.c"]
PLAN = """\
name: load
vars: {version: "1.0"}
record: {preset: auto, target: "{plan_dir}/load"}
benchmarks:
  - {name: steady, run: '"$DUTPROF_PLAN_DIR/load"'}
publish: {to: profiles}
"""

with stage("afdo") as device:
    Path("plan.yaml").write_text(PLAN)
    show(*CLANG, "-o", "load")
    show("dutprof", "run", "plan.yaml", *device.flags, "--run-dir", "run")
    show("dutprof", "fetch", "profiles/load-LATEST.perf.data.bz2", "-o", "perf.data")
    show("dutprof", "convert", "perf.data", "--binary", "load", "-o", "load.prof")
    show(*CLANG, "-fprofile-sample-use=load.prof", "-o", "load-afdo")
    times = medians(3, plain=lambda: seconds(["./load"]), afdo=lambda: seconds(["./load-afdo"]))

say(f"""Without the profile  {times['plain']:.2f} s
With the profile     {times['afdo']:.2f} s

This load was made to show the effect; real programs gain far less. The files are in
build/demo/afdo.""")
