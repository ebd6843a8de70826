"""Time the public functions that take data, from a thousand rows to a million, on one thread.

Pass function names to run only those:

    python benchmarks/growth.py auc fit_test --kind "tied, 5% cases"
"""

import argparse
import time
import tracemalloc
from functools import partial

import numba
import numpy as np
from scipy.special import expit
from scores import KINDS, generate_labelled_scores
from tables import describe_machine, format_duration, format_table_header, format_table_row

import rocdist

ROWS = [10**3, 10**4, 10**5, 10**6]

# Fewer than the default, for speed, and too few for early stopping, which would bias the ratio.
RESAMPLING = {"n_resamples": 99, "rng": 1}


def bind_one_marker(function, **options):
    return lambda y, a, b: function(y, a, **options)


def bind_unpaired(function, **options):
    return lambda y, a, b: function(y, a, b, y_true_b=y, **options)


def run_auc_at_time(y, a, b):
    """Run `auc_at_time` with times exp(`b`), about half of which exceed the horizon."""
    return rocdist.auc_at_time(np.exp(b), y, a, float(np.exp(b[:999].mean())))


def run_multiclass_auc(y, a, b):
    classes = np.where(y, 2, np.arange(y.size) % 2)
    return rocdist.multiclass_auc(classes, np.column_stack([b, -a, a]), [0, 1, 2])


def bind_risks(function):
    return lambda y, a, b: function(y, expit(a))


def bind_design(function, **options):
    """Wrap `function` to use clusters of four rows and unequal weights."""
    return lambda y, a, b: function(
        y, a, subject=np.arange(y.size) // 4, sample_weight=expit(b), **options
    )


def bind_curve(method):
    return lambda y, a, b: rocdist.roc(y, a, method=method).relative()(0.1)


CALLS = {
    "auc": bind_one_marker(rocdist.auc),
    "auc_at_time": run_auc_at_time,
    "multiclass_auc": run_multiclass_auc,
    **{
        f"roc, {method}": bind_curve(method)
        for method in ("empirical", "kernel", "binormal", "phr", "marshall_olkin", "concave")
    },
    "auc_interval": bind_one_marker(rocdist.auc_interval),
    "auc_interval, bootstrap": bind_one_marker(
        rocdist.auc_interval, method="bootstrap", **RESAMPLING
    ),
    "auc_interval, with subjects and weights": bind_design(rocdist.auc_interval),
    "auc_interval, bootstrap with both": bind_design(
        rocdist.auc_interval, method="bootstrap", **RESAMPLING
    ),
    "partial_auc_interval": bind_one_marker(rocdist.partial_auc_interval, **RESAMPLING),
    "fit_intervals": bind_one_marker(rocdist.fit_intervals, model="marshall_olkin", **RESAMPLING),
    "roc_band": bind_one_marker(rocdist.roc_band, **RESAMPLING),
    "best_thresholds": bind_one_marker(rocdist.best_thresholds, **RESAMPLING),
    "at_threshold": bind_one_marker(rocdist.at_threshold, threshold=0.5),
    "at_sensitivity": bind_one_marker(rocdist.at_sensitivity, sensitivity=0.9, **RESAMPLING),
    "precision_recall": bind_one_marker(rocdist.precision_recall),
    "calibration": bind_risks(rocdist.calibration),
    "net_benefit": bind_risks(partial(rocdist.net_benefit, thresholds=np.arange(1, 100) / 100)),
    "concave_auc": bind_one_marker(rocdist.concave_auc, **RESAMPLING),
    "ks_distance": bind_one_marker(rocdist.ks_distance, **RESAMPLING),
    "gini": lambda y, a, b: rocdist.gini(np.exp(a)),
    "order_test": bind_one_marker(rocdist.order_test, order="lr", **RESAMPLING),
    "mann_whitney_test": bind_one_marker(rocdist.mann_whitney_test),
    "rossa_chance_test": bind_one_marker(rocdist.rossa_chance_test, **RESAMPLING),
    "fit_test": bind_one_marker(rocdist.fit_test, **RESAMPLING),
    "delong_test": rocdist.delong_test,
    "delong_test, unpaired": bind_unpaired(rocdist.delong_test),
    "delong_joint_test": lambda y, a, b: rocdist.delong_joint_test(y, [a, b, a + b]),
    "partial_auc_test": partial(rocdist.partial_auc_test, low=0, high=0.1),
    "sensitivity_test": partial(rocdist.sensitivity_test, specificity=0.9),
    "threshold_test": partial(rocdist.threshold_test, threshold_a=0.5, threshold_b=0.5),
    "dominance": partial(rocdist.dominance, **RESAMPLING),
    "rossa_equality_test": partial(rocdist.rossa_equality_test, **RESAMPLING),
    "rossa_equality_test, unpaired": bind_unpaired(rocdist.rossa_equality_test, **RESAMPLING),
    "venkatraman_test": partial(rocdist.venkatraman_test, **RESAMPLING),
    "venkatraman_test, unpaired": bind_unpaired(rocdist.venkatraman_test, **RESAMPLING),
}


def measure_cost(call, data):
    """Return the minimum CPU time of two runs, and the peak memory of a third in bytes."""
    times = []
    for _ in range(2):
        start = time.process_time()
        call(*data)
        times.append(time.process_time() - start)
    tracemalloc.start()  # Traces NumPy and numba allocations.
    call(*data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return min(times), peak


def main():
    functions = list(dict.fromkeys(name.split(",")[0] for name in CALLS))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("functions", nargs="*", help=f"any of {', '.join(functions)}; default all")
    parser.add_argument("--kind", choices=KINDS, default=next(iter(KINDS)))
    options = parser.parse_args()
    selected = options.functions or functions
    if unknown := set(selected) - set(functions):
        parser.error(f"{', '.join(unknown)}: choose from {', '.join(functions)}")

    numba.config.NUMBA_NUM_THREADS = 1
    samples = [generate_labelled_scores(rows, options.kind) for rows in ROWS]
    print(format_table_header("Function", *(f"{rows:,} rows" for rows in ROWS), "Time ratio"))
    for name, call in CALLS.items():
        if name.split(",")[0] in selected:
            costs = [measure_cost(call, data) for data in samples]
            cells = (f"{format_duration(seconds)}, {peak / 1e6:.1f} MB" for seconds, peak in costs)
            print(format_table_row(name, *cells, f"{costs[-1][0] / costs[-2][0]:.1f}x"), flush=True)
    print(
        f"\nCPU time and peak memory beyond the input ({options.kind}), with "
        f"{RESAMPLING['n_resamples']} resamples where there are any. The time ratio compares the "
        f"last two row counts.\n\n{describe_machine()}."
    )


if __name__ == "__main__":
    main()
