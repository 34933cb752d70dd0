"""`logs split` beside dethreader.py and mawk, and `logs timeline` at 200,000 spans."""
import os
import shutil
import subprocess
import sys
from pathlib import Path

from bench.measure import medians, report, seconds
from lab.browser import Browser
from lab.logs import busy_amd_log
from lab.program import command_line, peak_memory

SIZE = 270_000_000
ONE_LINER = '{ f = match($0, /\\[pid:[^]]*\\]/) ? substr($0, RSTART, RLENGTH) : "none"; print > f }'
FRAMES = """
    const timeline = page.timeline, times = [];
    for (let i = 0; i < 60; i++) {
        const began = performance.now();
        timeline.zoom(i < 30 ? 0.8 : 1.25);
        timeline.draw();
        timeline.canvas.pen.getImageData(0, 0, 1, 1);  // waits for the pixels
        times.push(performance.now() - began);
    }
    return times.sort((a, b) => a - b);
"""


def timed_in(folder, command):
    """Starts with an empty folder and no dirty pages, as a first run would."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    os.sync()
    return seconds(command, cwd=folder)


def compare_split(scratch, log):
    out = scratch / "out"
    times = medians(5, ours=lambda: timed_in(out, command_line("logs", "split", log, "-o", out)),
                    mawk=lambda: timed_in(out, ["mawk", ONE_LINER, log]))
    report(f"split, {log.stat().st_size / 1e6:.0f} MB and 64 threads", f"{times['ours']:.2f} s")
    report("  against a mawk line that only splits",
           f"{times['mawk'] / times['ours']:.1f}x ({times['mawk']:.2f} s)", "faster",
           times["ours"] < times["mawk"])
    original = Path(os.environ.get("DUTPROF_ORIGINALS", "/nonexistent")) / "dethreader.py"
    if original.exists():
        theirs = timed_in(out, [sys.executable, original, log])
        report("  against dethreader.py", f"{theirs / times['ours']:.0f}x ({theirs:.1f} s)", "40x",
               theirs >= 40 * times["ours"])
    else:
        report("  against dethreader.py", "skipped: DUTPROF_ORIGINALS does not hold it")


def measure_memory(scratch, log):
    for copies in (1, 10):
        pipe = scratch / f"pipe{copies}"
        os.mkfifo(pipe)
        with subprocess.Popen(["sh", "-c", 'cat "$@" > "$0"', pipe, *[log] * copies]):
            peak = peak_memory("logs", "split", pipe, "-o", scratch / "large")
        shutil.rmtree(scratch / "large")
        report(f"  peak memory at {copies} x that size", f"{peak / 1e6:.0f} MB", "50 MB",
               peak < 50e6)


def measure_timeline(scratch):
    log, page = scratch / "calls.log", scratch / "calls.html"
    log.write_text("".join(busy_amd_log(200_000, 64)))
    taken = seconds(command_line("logs", "timeline", log, "-o", page))
    report("timeline, 200,000 calls", f"{taken:.2f} s, {page.stat().st_size / 1e6:.0f} MB of HTML")
    with Browser(1600, 1000) as browser:
        browser.open(page)
        loaded = browser.run("return performance.getEntriesByType('navigation')[0].loadEventEnd")
        frames = browser.run(FRAMES)
    report("  loading it in Chromium", f"{loaded / 1000:.2f} s")
    report("  a frame while zooming, without a GPU",
           f"{frames[len(frames) // 2]:.0f} ms, at worst {frames[-1]:.0f} ms")


def main(scratch):
    log = scratch / "hip.log"
    block = "".join(busy_amd_log(30_000, 64)).encode()
    with open(log, "wb") as file:
        file.writelines([block] * round(SIZE / len(block)))
    compare_split(scratch, log)
    measure_memory(scratch, log)
    measure_timeline(scratch)
