"""Synthetic labels and scores for the timing benchmarks."""

import numpy as np

# The proportion of cases, and whether the scores are heavily tied.
KINDS = {
    "continuous, 50% cases": (0.5, False),
    "continuous, 5% cases": (0.05, False),
    "tied, 50% cases": (0.5, True),
    "tied, 5% cases": (0.05, True),
}


def generate_labelled_scores(row_count, kind):
    """Return labels and two correlated markers with AUCs near 0.76 and 0.69.

    A tied `kind` has 10 score levels.
    """
    case_proportion, tied = KINDS[kind]
    rng = np.random.default_rng(1)
    y = rng.permutation(np.arange(row_count) < round(case_proportion * row_count))
    scores = (rng.normal(size=(2, row_count)) + rng.normal(size=row_count)) / np.sqrt(2) + [
        [1],
        [0.7],
    ] * y
    if tied:
        scores = np.clip(np.floor(2 * scores), -4, 5)
    return y, *scores
