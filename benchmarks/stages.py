"""Each stage's share of the time, by sampling the call stack, which unlike a tracing profiler slows nothing."""

import signal
import time
from collections import Counter
from traceback import walk_stack
from types import FrameType

from benchmarks.timing import Action

INTERVAL = 0.0005  # seconds
STAGES = ("features", "solvers", "labelmaps", "modes", "storage", "report")  # the packages that the engine calls
REST = "the rest"


def stage_shares(action: Action) -> Counter[str]:
    """Return the share of an action's time that is spent below each module that the pipeline calls."""
    seconds: Counter[str] = Counter()
    start = last = time.perf_counter()

    def sample(_: int, frame: FrameType | None) -> None:
        nonlocal last  # a signal waits for compiled code to return, so a sample stands for all the time since the last
        modules = [caller.f_globals.get("__name__", "").split(".")[1:] for caller, _ in walk_stack(frame)]
        stage = next((".".join(parts) for parts in reversed(modules) if parts and parts[0] in STAGES), REST)
        now = time.perf_counter()
        seconds[stage] += now - last
        last = now

    previous = signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, INTERVAL, INTERVAL)
    try:
        action()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    return Counter({stage: spent / (last - start) for stage, spent in seconds.items()})
