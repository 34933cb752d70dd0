"""Timing and printing, shared by the benchmarks."""
import statistics
import subprocess
import time


def seconds(command, **options):
    """The wall time of one command, which must succeed. Text runs in a shell."""
    started = time.perf_counter()
    subprocess.run(command, shell=isinstance(command, str), check=True,
                   stdout=subprocess.DEVNULL, **options)
    return time.perf_counter() - started


def medians(rounds, **contenders):
    """Calls the contenders in turn, so that noise hits all alike. Each returns its figure."""
    figures = [{name: call() for name, call in contenders.items()} for _ in range(rounds)]
    return {name: statistics.median(row[name] for row in figures) for name in contenders}


def report(measure, result, target="", met=None):
    verdict = {None: "", True: ": met", False: ": MISSED"}[met]
    print(f"{measure:<52} {result}" + (f"  (target {target}{verdict})" if target else ""),
          flush=True)
