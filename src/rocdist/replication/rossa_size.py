"""Numerical checks of Rossa's cell probabilities and of her tests' type I error rates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from scipy.integrate import quad_vec

from rocdist.analyses.base import SIGNIFICANCE_LEVEL
from rocdist.audit.propositions.logic import TOLERANCE, Finding
from rocdist.curves.sample import Sample
from rocdist.inference.curve_tests.rossa import rossa_chance_test, rossa_equality_test
from rocdist.inference.curve_tests.rossa_statistics import compute_published_cumulative_counts

# (n_controls, n_cases). The first three increase n_cases, as the paper's asymptotics do.
SAMPLE_SIZES = ((20, 20), (20, 200), (20, 2000), (10, 10), (50, 50), (72, 41))

# With 99 resamples a p-value can equal the significance level exactly, so more resamples would
# not change the type I error rate.
_RESAMPLES = 99

_STATEMENT_IDS = {"rossa_chance": "rossa-z1-reference", "rossa_equality": "rossa-z2-reference"}


class SizeEstimate(NamedTuple):
    """The type I error rate of a procedure at the 5% level, with an exact 95% CI."""

    test: str
    procedure: str
    n_controls: int
    n_cases: int
    runs: int
    rejection_rate: float
    low: float
    high: float


def simulate_type_i_error_rates(
    seed: int, runs: int = 1000, sizes: Sequence[tuple[int, int]] = SAMPLE_SIZES
) -> list[SizeEstimate]:
    """Estimate the type I error rates of Rossa's Z1 and Z2 tests, published and calibrated.

    Each (n_controls, n_cases) pair in `sizes` is simulated `runs` times under the null hypothesis.
    """
    rows = []
    for n_controls, n_cases in sizes:
        rng = np.random.default_rng([seed, n_controls, n_cases])
        labels = np.repeat([False, True], [n_controls, n_cases])
        rejections: Counter[tuple[str, str]] = Counter()
        for _ in range(runs):
            for test, procedure, pvalue in _simulate_null_pvalues(labels, rng):
                rejections[test, procedure] += pvalue <= SIGNIFICANCE_LEVEL
        for key, count in rejections.items():
            low, high = map(float, stats.binomtest(count, runs).proportion_ci())
            rows.append(SizeEstimate(*key, n_controls, n_cases, runs, count / runs, low, high))
    return rows


def _simulate_null_pvalues(
    labels: NDArray[np.bool_], rng: np.random.Generator
) -> Iterator[tuple[str, str, float]]:
    a, b = rng.random((2, labels.size))
    options: dict[str, Any] = {"n_resamples": _RESAMPLES, "rng": rng}
    for test, result in (
        ("rossa_chance", rossa_chance_test(labels, a, **options)),
        ("rossa_equality", rossa_equality_test(labels, a, b, y_true_b=labels, **options)),
    ):
        if result.uncalibrated:
            yield test, "published", result.uncalibrated.pvalue
        yield test, "calibrated", result.pvalue


def check_statements(sizes: Sequence[SizeEstimate]) -> list[Finding]:
    """Check equations 8 and 12, and both chi-square limits against the simulated `sizes`."""
    return [
        _check_equation_8(
            "controls norm(0, 1), cases norm(1, 2)", stats.norm(), stats.norm(1, 2), 5
        ),
        _check_equation_8("controls expon(), cases gamma(2)", stats.expon(), stats.gamma(2), 12),
        _check_equation_12(5),
        *(_check_chi_square_limit(test, sizes) for test in _STATEMENT_IDS),
    ]


def _check_equation_8(case: str, controls: Any, cases: Any, n: int) -> Finding:
    """Compare equation 8 with cell probabilities from the order statistics of `n` controls."""
    ranks = np.arange(1, n + 1)

    def compute_published_integrand(score: float) -> Any:
        # With y = G(score), the equation's r(y) dy is the cases' density.
        return stats.binom.pmf(np.arange(n + 1), n, controls.cdf(score)) * cases.pdf(score)

    def compute_exceedance_integrand(y: float) -> Any:
        return stats.beta.pdf(y, ranks, n + 1 - ranks) * cases.sf(controls.ppf(y))

    exceedance = quad_vec(compute_exceedance_integrand, 0, 1)[0]
    cells = -np.diff(exceedance, prepend=1, append=0)
    lowest, highest = cases.support()
    max_error = np.abs(quad_vec(compute_published_integrand, lowest, highest)[0] - cells).max()
    return Finding(
        "rossa-equation-8",
        f"{case}, n = {n}",
        "holds" if max_error <= TOLERANCE else "fails",
        f"The {n + 1} cell probabilities differ by at most {max_error:.0e} from those given by the "
        "order statistics of the controls.",
    )


def _check_equation_12(n: int) -> Finding:
    """Check equation 12 by enumerating the equally likely orderings of a case and `n` controls."""
    labels = np.arange(n + 1) == 0
    orderings = list(permutations(range(n + 1)))
    counts = np.sum(
        [
            np.diff(compute_published_cumulative_counts(Sample.from_arrays(labels, ordering)))
            for ordering in orderings
        ],
        axis=0,
    )
    max_error = np.abs(counts / len(orderings) - 1 / (n + 1)).max()
    return Finding(
        "rossa-equation-12",
        f"one case and {n} controls from one continuous distribution",
        "holds" if max_error <= TOLERANCE else "fails",
        f"Of the {len(orderings)} equally likely orderings, the case falls in the {n + 1} cells "
        f"{', '.join(f'{count:.0f}' for count in counts)} times.",
    )


def _check_chi_square_limit(test: str, sizes: Sequence[SizeEstimate]) -> Finding:
    """Check the chi-square limit of `test` at the largest `n_cases`.

    The check fails if the lower confidence limit of the type I error rate exceeds twice
    `SIGNIFICANCE_LEVEL`.
    """
    published = [row for row in sizes if (row.test, row.procedure) == (test, "published")]
    largest = max(published, key=lambda row: row.n_cases)
    by_case_count = sorted(row for row in published if row.n_controls == largest.n_controls)
    rates = ", ".join(
        f"{row.rejection_rate:.1%} with {row.n_cases:,} cases" for row in by_case_count
    )
    return Finding(
        _STATEMENT_IDS[test],
        f"independent samples with the diagonal as ROC curve, {largest.n_controls} controls",
        "fails" if largest.low > 2 * SIGNIFICANCE_LEVEL else "holds",
        f"At the {SIGNIFICANCE_LEVEL:.0%} level, the proportion of {largest.runs:,} true null "
        f"hypotheses that the chi-square reference rejects is {rates}.",
    )
