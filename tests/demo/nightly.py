"""./dev demo: the nightly job on a small load."""
from pathlib import Path

from demo.stage import say, show, stage

PLAN = """\
name: demo
vars: {version: "1.0"}
record:
  preset: auto
  target: "{plan_dir}/load"
benchmarks:
  - {name: steady, run: '"$DUTPROF_PLAN_DIR/load" 20000'}
  # This one fails at first, to show the retry. That attempt's samples are cut out.
  - name: flaky
    run: |
      "$DUTPROF_PLAN_DIR/load" 10000
      [ "$DUTPROF_ATTEMPT" = 2 ] || { echo "failing once, on purpose"; exit 1; }
gates: {min_samples: 500}
publish: {to: profiles}
"""

with stage("nightly") as device:
    Path("plan.yaml").write_text(PLAN)
    show("gcc", "-O2", "-g", "load.c", "-o", "load")
    show("dutprof", "run", "plan.yaml", *device.flags, "--run-dir", "run")

say("""The artifact is build/demo/nightly/profiles/demo-1.0.perf.data.bz2, and the run's report is
build/demo/nightly/run/report.html. To try next:

  build/dev/dutprof inspect build/demo/nightly/profiles/demo-LATEST.perf.data.bz2
  build/dev/dutprof doctor --device USER@HOST    # can a device of yours be profiled?
  ./dev demo afdo                                # from the profile to a faster binary""")
