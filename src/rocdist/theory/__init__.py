"""Distortions, derived distributions, stochastic orders and aging classes.

The functions take probability distributions, not samples. References are to Capaldo, Arevalillo and
Navarro (2025), "Distorted distributions and ROC curves", Scandinavian Journal of Statistics.

Each name is imported on first use.
"""

lazy from .adapters import as_distribution
lazy from .aging import AGING_CLASSES, has_aging
lazy from .checks import Check
lazy from .derived import distort, equilibrium, left_skewed, length_biased, right_skewed, weighted
lazy from .distortion import Distortion, Polygon, as_distortion
lazy from .distribution import Distribution
lazy from .inequality import gini, lorenz, somers_d
lazy from .orders import ORDERS, is_smaller
lazy from .relative import relative_equilibrium, relative_variable
lazy from .roc import od_distortion, roc_distortion

__all__ = [
    "AGING_CLASSES",
    "ORDERS",
    "Check",
    "Distortion",
    "Distribution",
    "Polygon",
    "as_distortion",
    "as_distribution",
    "distort",
    "equilibrium",
    "gini",
    "has_aging",
    "is_smaller",
    "left_skewed",
    "length_biased",
    "lorenz",
    "od_distortion",
    "relative_equilibrium",
    "relative_variable",
    "right_skewed",
    "roc_distortion",
    "somers_d",
    "weighted",
]
