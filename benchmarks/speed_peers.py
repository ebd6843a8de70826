"""Time one operation of scors or rapidstats for speed.py, which runs this script in .venv-peers.

Usage: python speed_peers.py PEER OPERATION FILE RESAMPLES, where FILE is an .npz archive with the
arrays y and a. Prints the CPU time and the computed value as JSON. The thread limits are inherited
from the environment of speed.py.
"""

import json
import sys
from functools import partial

import numpy as np
import rapidstats
import scors
from timing import time_call


def run_bootstrap(resamples, y, a):
    return rapidstats.Bootstrap(resamples, seed=1, n_jobs=1).roc_auc(y, a)


def main(peer, operation, path, resamples):
    functions = {
        ("scors", "auc"): scors.roc_auc,
        ("scors", "average_precision"): scors.average_precision,
        ("rapidstats", "auc"): rapidstats.metrics.roc_auc,
        ("rapidstats", "average_precision"): rapidstats.metrics.average_precision,
        ("rapidstats", "bootstrap"): partial(run_bootstrap, int(resamples)),
    }
    with np.load(path) as arrays:
        y, a = arrays["y"], arrays["a"]
    print(json.dumps(time_call(partial(functions[peer, operation], y, a))))


if __name__ == "__main__":
    main(*sys.argv[1:])
