"""Time derived distributions against a minimal rv_continuous subclass with the same density.

    python benchmarks/derived_distributions.py

The subclass gets its density already normalised and in closed form, in NumPy and scipy.special.
One that called scipy.stats would be far slower still. Each time is the minimum of 3 CPU times.
"""

import math
import time

import numpy as np
from scipy import special, stats
from tables import describe_machine, format_duration, format_table_header, format_table_row

from rocdist import theory

PROBABILITIES = (np.arange(1000) + 0.5) / 1000
NORMAL, SHIFTED, GAMMA = stats.norm(), stats.norm(1), stats.gamma(2)
NORMALIZER = NORMAL.cdf(1 / math.sqrt(2))  # Pr(Y > X) for the two normals.


def compute_skewed_density(t):
    return special.ndtr(1 - t) * np.exp(-t * t / 2) / math.sqrt(2 * math.pi) / NORMALIZER


def compute_equilibrium_density(t):
    return (1 + t) * np.exp(-t) / 2


CASES = {
    "left_skewed(norm(0), norm(1))": (
        lambda: theory.left_skewed(NORMAL, SHIFTED),
        compute_skewed_density,
    ),
    "equilibrium(gamma(2))": (lambda: theory.equilibrium(GAMMA), compute_equilibrium_density),
}


def build_baseline(density, support_start):
    class Baseline(stats.rv_continuous):
        def _pdf(self, t):
            return density(t)

    return Baseline(a=support_start)


def time_call(function, *arguments):
    times = []
    for _ in range(3):
        start = time.process_time()
        result = function(*arguments)
        times.append(time.process_time() - start)
    return result, min(times)


def print_comparison(name, build_distribution, density):
    distribution, setup_time = time_call(build_distribution)
    peer = build_baseline(density, distribution.support()[0])
    rows = []
    for method, points in ("cdf", distribution.ppf(PROBABILITIES)), ("ppf", PROBABILITIES):
        values, rocdist_time = time_call(getattr(distribution, method), points)
        expected, peer_time = time_call(getattr(peer, method), points)
        rows.append((method, rocdist_time, peer_time, np.abs(values - expected).max()))
    _, rocdist_times, peer_times, differences = zip(*rows, strict=True)
    rows.append(
        ("set-up, cdf and ppf", setup_time + sum(rocdist_times), sum(peer_times), max(differences))
    )
    for operation, rocdist_time, peer_time, difference in rows:
        times = (
            format_duration(rocdist_time),
            format_duration(peer_time),
            f"{peer_time / rocdist_time:.0f}",
        )
        print(format_table_row(name, operation, *times, f"{difference:.0e}"))


if __name__ == "__main__":
    print(describe_machine("scipy"), end="\n\n")
    print(
        format_table_header(
            "Distribution", "1,000 points", "rocdist", "Subclass", "Ratio", "Largest difference"
        )
    )
    for name, case in CASES.items():
        print_comparison(name, *case)
