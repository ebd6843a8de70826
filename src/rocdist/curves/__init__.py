"""Validated samples of labelled scores, and the estimators of their ROC curve.

Each name is imported on first use.
"""

lazy from .classes import ClassSample, build_class_samples
lazy from .concave import ConcaveCurve, Stretch
lazy from .counting import Floats, select_spaced_indices
lazy from .design import Design
lazy from .empirical import EmpiricalCurve
lazy from .estimate import Method, estimate_curve
lazy from .follow_up import FollowUp, build_samples_at_horizon
lazy from .models import MODELS, ModelCurve
lazy from .sample import Pair, Sample

__all__ = [
    "MODELS",
    "ClassSample",
    "ConcaveCurve",
    "Design",
    "EmpiricalCurve",
    "Floats",
    "FollowUp",
    "Method",
    "ModelCurve",
    "Pair",
    "Sample",
    "Stretch",
    "build_class_samples",
    "build_samples_at_horizon",
    "estimate_curve",
    "select_spaced_indices",
]
