"""The timing loop that speed.py and speed_peers.py share. It needs only the standard library."""

import time
from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    value: object


def time_call(call, clock=time.process_time, min_seconds=0.5):
    """Return the minimum time of `call` over a warm-up run and `min_seconds` of further runs.

    If the first run takes over two seconds, it is the only run.
    """
    times = []
    while sum(times[1:]) < min_seconds and sum(times[:1]) < 2:
        start = clock()
        value = call()
        times.append(clock() - start)
    return Timing(min(times), value)
