"""The worked examples of Capaldo et al., section 3, computed from their distributions."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from rocdist import theory

_LORENZ_DISTRIBUTIONS = {"uniform": stats.uniform(), "exponential": stats.expon()}


def _generate_distribution_pairs() -> Iterator[tuple[str, str, Any, Any]]:
    """Yield the example number, the shape parameter, and the distributions of X and Y.

    In SciPy, Pareto II is `lomax` and Pareto III is `fisk`.
    """
    for alpha in "1/3", "1/2", "1", "2":
        yield "3.1", alpha, stats.expon(), stats.weibull_min(float(Fraction(alpha)))
    for beta in "1/4", "1/2", "1", "3/2":
        shape = float(Fraction(beta))
        yield "3.2", beta, stats.lomax(shape), stats.fisk(shape)


def build_example_tables() -> dict[str, pd.DataFrame]:
    """Return the AUROC and AUOD tables and the curve points of Figures 1 to 3, by file stem."""
    area_rows = []
    curves = []
    for example, parameter, x, y in _generate_distribution_pairs():
        for kind, distortion in ("roc", theory.roc_distortion), ("od", theory.od_distortion):
            curve = distortion(x, y)
            keys = {"example": example, "parameter": parameter, "curve": kind}
            area_rows.append(keys | {"area": curve.area})
            u, value = curve.points()
            curves.append(pd.DataFrame({**keys, "u": u, "value": value}))

    inequality_indices = []
    lorenz_curves = []
    for name, x in _LORENZ_DISTRIBUTIONS.items():
        lorenz, keys = theory.lorenz(x), {"distribution": name}
        dual = lorenz.dual()
        inequality_indices.append(
            keys | {"auod": lorenz.area, "gini": theory.gini(x), "auroc": dual.area}
        )
        u = np.union1d(lorenz.points()[0], dual.points()[0])
        lorenz_curves.append(pd.DataFrame({**keys, "u": u, "lorenz": lorenz(u), "dual": dual(u)}))

    return {
        "examples": pd.DataFrame(area_rows),
        "example_curves": pd.concat(curves),
        "lorenz": pd.DataFrame(inequality_indices),
        "lorenz_curves": pd.concat(lorenz_curves),
    }
