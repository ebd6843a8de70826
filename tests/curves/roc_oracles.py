"""Brute-force reference implementations of the statistics, and sample generators."""

import numpy as np
from hypothesis import strategies as st


def compute_concordance_matrix(y, scores):
    """Return the cases-by-controls matrix with 1 for a concordant pair and 1/2 for a tie."""
    y, scores = np.asarray(y, dtype=bool), np.asarray(scores)
    cases, controls = scores[y][:, None], scores[~y]
    return (cases > controls) + (cases == controls) / 2


def compute_delong_variance(table):
    m, n = table.shape
    return table.mean(axis=1).var(ddof=1) / m + table.mean(axis=0).var(ddof=1) / n


def simulate_binormal_sample(rng, n, m, shift=1.0, sd=1.0):
    y = np.repeat([False, True], [n, m])
    return y, np.concatenate([rng.normal(size=n), rng.normal(shift, sd, size=m)])


@st.composite
def draw_small_sample(draw, markers=1):
    """Draw labels with at least two observations per class, and often-tied scores per marker."""
    y = [0, 0, 1, 1, *draw(st.lists(st.integers(0, 1), max_size=26))]
    levels = st.integers(0, draw(st.sampled_from([1, 3, 1000])))
    scores = st.lists(levels, min_size=len(y), max_size=len(y))
    return np.array(y), *(np.array(draw(scores)) for _ in range(markers))
