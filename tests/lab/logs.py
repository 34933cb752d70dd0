"""The sample logs, and writers for more in the same formats. All of their text is invented."""
import random

from lab.paths import ROOT

AMD = ROOT / "tests/data/logs/amd"
SAVU = ROOT / "tests/data/logs/savu"


def amd(time, message, pid=412, tid=0x7f10, level=3):
    """One record as ROCm 7 writes it; without a tag if `tid` is None."""
    tag = "" if tid is None else f"[pid:{pid} tid: 0x{tid:x}]"
    return f":{level}:{'hip_memory.cpp':25}:610 : {time:010} us: {tag} {message}\n"


def call(time, name, arguments="", **who):
    return amd(time, f"\033[32m {name} ( {arguments} ) \033[0m", **who)


def returned(time, name, status="hipSuccess", duration=None, **who):
    tail = "" if duration is None else f": duration: {duration} us"
    return amd(time, f"{name}: Returned {status} : {tail}", **who)


def savu(time, message, machine="000", process="CPU0", level="INFO"):
    return f"L {time:12} M{machine:5}{process:6} {level:6} {message}\n"


def busy_amd_log(calls, threads, seed=1):
    """Yields the lines of a run in which every call returns, with runtime notes in between."""
    rng = random.Random(seed)
    names = ["hipMalloc", "hipMemcpyAsync", "hipLaunchKernel", "hipStreamSynchronize", "hipFree"]
    time, running = 81_000_000, {}
    while calls or running:
        time += rng.randrange(1, 9)
        thread = rng.randrange(threads) if calls else next(iter(running))
        who = dict(pid=4100 + thread // 8, tid=0x7f10aa001740 + thread * 0x801000)
        if thread not in running:
            running[thread] = rng.choice(names), time
            calls -= 1
            yield call(time, running[thread][0],
                       f"{rng.getrandbits(44):#x}, {rng.randrange(1 << 20)}, stream:0x55aa0100",
                       **who)
        elif rng.random() < 0.3:
            yield amd(time, "Dispatch Header = 0xb02 (type=2, barrier=1), grid=[1024, 1, 1]",
                      level=4, **who)
        else:
            name, start = running.pop(thread)
            yield returned(time, name, duration=time - start, **who)
