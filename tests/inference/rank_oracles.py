"""Naive reference implementations of the rank statistics and of the rank permutation."""

import numpy as np
from scipy.optimize import brentq
from scipy.stats import chi2_contingency


def count_cases_per_cell(y, score):
    controls = score[y == 0]
    counts = np.zeros(controls.size + 1)
    for case in score[y == 1]:
        below, tied = np.sum(controls < case), np.sum(controls == case)
        counts[below : below + tied + 1] += 1 / (tied + 1)
    return counts


def compute_z1(y, score):
    counts = count_cases_per_cell(y, score)
    return np.sum((counts - counts.mean()) ** 2) / counts.mean()


def compute_pearson_statistic(table):
    table = np.asarray(table)
    return chi2_contingency(table[:, table.sum(axis=0) > 0], correction=False).statistic


def compute_z2(y_a, a, y_b, b, bins=5):
    cell_counts = count_cases_per_cell(y_a, a), count_cases_per_cell(y_b, b)
    if bins is None:
        return compute_pearson_statistic(cell_counts)

    def compute_cumulative_counts(x):
        return np.array([c @ np.clip(x * c.size - np.arange(c.size), 0, 1) for c in cell_counts])

    def find_quantile(proportion):
        return brentq(
            lambda x: (
                compute_cumulative_counts(x).sum() - proportion * compute_cumulative_counts(1).sum()
            ),
            0,
            1,
            xtol=1e-14,
        )

    cuts = [0, *(find_quantile(j / bins) for j in range(1, bins)), 1]
    return compute_pearson_statistic(
        np.diff([compute_cumulative_counts(x) for x in cuts], axis=0).T
    )


def compute_paired_venkatraman(y, a, b):
    def count_errors(score):
        cuts = [-np.inf, *np.unique(score)]
        error_counts = [np.sum((score <= cut) == (y == 1)) for cut in cuts]
        return np.interp(
            np.arange(y.size + 1), [np.sum(score <= cut) for cut in cuts], error_counts
        )

    return np.abs(count_errors(a) - count_errors(b)).sum()


def compute_unpaired_venkatraman(y_a, a, y_b, b, point_count=200_001):
    prevalence = np.concatenate([y_a, y_b]).mean()
    grid = np.linspace(0, 1, point_count)

    def compute_error_rate(y, score):
        cuts = np.array([-np.inf, *np.unique(score)])[:, None]
        false_negatives = prevalence * (score[y == 1] <= cuts).mean(axis=1)
        true_negatives = (1 - prevalence) * (score[y == 0] <= cuts).mean(axis=1)
        return np.interp(
            grid,
            false_negatives + true_negatives,
            false_negatives + 1 - prevalence - true_negatives,
        )

    return np.trapezoid(np.abs(compute_error_rate(y_a, a) - compute_error_rate(y_b, b)), grid)


def draw_permutation(y_a, a, y_b, b, paired, rng):
    """Return one permutation resample: each marker's permuted labels and sorted scores."""
    labels = np.concatenate([y_a, y_b])

    def rank_scores(y, score):
        order = np.lexsort([rng.random(y.size), score])
        weights = np.where(y, labels.mean() / y.sum(), (1 - labels.mean()) / (1 - y).sum())[order]
        return (np.cumsum(weights) - weights / 2)[np.argsort(order)]

    ranks = np.concatenate([rank_scores(y_a, a), rank_scores(y_b, b)])
    ranks += 1e-9 * rng.random(labels.size)
    if paired:
        swapped = rng.random(a.size) < 0.5
        to_b = np.concatenate([swapped, ~swapped])
    else:
        to_b = np.arange(labels.size) >= a.size
        for label in 0, 1:
            to_b[labels == label] = rng.permutation(to_b[labels == label])
    new_a, new_b = (labels[rows][np.argsort(ranks[rows])] for rows in (~to_b, to_b))
    return new_a, np.sort(a), new_b, np.sort(b)


def simulate_markers(rng, n_controls, n_cases, levels=None, shift=0.8):
    """Return shuffled labels and two correlated scores, discretized to `levels` values if given."""
    y = rng.permutation(np.repeat([0, 1], [n_controls, n_cases]))
    scores = rng.normal(size=(2, y.size)) + rng.normal(size=y.size) + shift * y
    if levels:
        scores = np.digitize(scores, np.linspace(-1, 2, levels - 1)).astype(float)
    return y, *scores
