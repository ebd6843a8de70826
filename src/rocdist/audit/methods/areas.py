"""Standard error and confidence interval methods for the AUC, a partial AUC and a TPR."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from rocdist import inference
from rocdist.audit.claims import MethodName
from rocdist.audit.methods.method import (
    AUDIT_RESAMPLE_COUNT,
    AuditedCell,
    CandidateMethod,
    ValueRange,
    ValueRanges,
)
from rocdist.curves.sample import Sample
from rocdist.inference.resampling.bootstrap import resample_partial_aucs, resample_tpr
from rocdist.inference.variance import textbook
from rocdist.inference.variance.proportions import Proportion, compute_clopper_pearson_limits

PERCENTILE_BOOTSTRAP = "the percentile bootstrap"


def iter_auc_methods(cell: AuditedCell) -> Iterator[CandidateMethod]:
    if not cell.has_any_column("auc_se", "auc_low", "auc_high"):
        return
    for name, description, compute_se in AUC_SE_METHODS:
        yield CandidateMethod(name, description, partial(_compute_wald_interval, cell, compute_se))
    yield CandidateMethod(
        "logit",
        "the logit form of DeLong's interval",
        partial(_compute_delong_logit_interval, cell),
    )
    yield CandidateMethod(
        "exact", "the exact binomial interval", partial(_compute_exact_interval, cell)
    )
    yield CandidateMethod(
        "default", "rocdist's default interval", partial(_compute_default_interval, cell)
    )
    yield CandidateMethod(
        "bootstrap", PERCENTILE_BOOTSTRAP, partial(_compute_bootstrap_interval, cell)
    )


def iter_standard_error_methods(cell: AuditedCell) -> Iterator[CandidateMethod]:
    """Yield the Wald and logit interval methods, using the standard error `auc_se` in `cell.row`.

    They apply to a time-dependent or multiclass AUC.
    """
    auc, standard_error = cell.row.get("auc"), cell.row.get("auc_se")
    if (
        cell.has_any_column("auc_low", "auc_high")
        and auc is not None
        and standard_error is not None
    ):
        yield CandidateMethod(
            "wald",
            "the Wald interval",
            partial(cell.compute_wald_limits, "auc", auc, standard_error),
        )
        yield CandidateMethod(
            "logit",
            "the logit interval",
            partial(_compute_logit_interval, cell, auc, standard_error),
        )


def iter_operating_point_methods(cell: AuditedCell) -> Iterator[CandidateMethod]:
    if cell.row["method"] != "empirical":
        return
    fpr = np.array([cell.row["fpr"]])

    def bootstrap_partial_auc() -> ValueRanges:
        replicates = resample_partial_aucs(cell.sample, fpr, AUDIT_RESAMPLE_COUNT, cell.seed)
        return cell.compute_percentile_limits("partial_auc", replicates[:, 0])

    def bootstrap_tpr() -> ValueRanges:
        replicates = np.concatenate(
            [*resample_tpr(cell.sample, fpr, AUDIT_RESAMPLE_COUNT, cell.seed)]
        )
        return cell.compute_percentile_limits("tpr", replicates[:, 0])

    for name, compute_values in ("partial_auc", bootstrap_partial_auc), ("tpr", bootstrap_tpr):
        if cell.has_any_column(f"{name}_low", f"{name}_high"):
            yield CandidateMethod("bootstrap", PERCENTILE_BOOTSTRAP, compute_values)


def _compute_delong_se(sample: Sample) -> float:
    return inference.estimate_auc(sample, "delong").standard_error


def _compute_exponential_se(sample: Sample) -> float:
    return textbook.compute_exponential_auc_se(sample.area, sample.n_cases, sample.n_controls)


def _compute_empirical_se(sample: Sample) -> float:
    sample.design.validate_components("Hanley and McNeil's standard error", "")
    m, n, blocks = sample.n_cases, sample.n_controls, sample.blocks
    return textbook.compute_empirical_auc_se(
        sample.area, blocks.cases / m, blocks.controls / n, m, n
    )


AUC_SE_METHODS: list[tuple[MethodName, str, Callable[[Sample], float]]] = [
    ("delong", "DeLong's method", _compute_delong_se),
    ("hanley_mcneil", "the Hanley-McNeil formula", _compute_exponential_se),
    ("hanley_mcneil", "the Hanley-McNeil counts", _compute_empirical_se),
]


def _compute_wald_interval(cell: AuditedCell, compute_se: Callable[[Sample], float]) -> ValueRanges:
    standard_error = compute_se(cell.sample)
    return cell.compute_wald_limits("auc", cell.sample.area, standard_error) | {
        "auc_se": ValueRange.from_values(standard_error)
    }


def _compute_delong_logit_interval(cell: AuditedCell) -> ValueRanges:
    return _compute_logit_interval(cell, cell.sample.area, _compute_delong_se(cell.sample))


def _compute_logit_interval(cell: AuditedCell, auc: float, standard_error: float) -> ValueRanges:
    return cell.compute_limits(
        "auc", partial(textbook.compute_auc_logit_limit, auc, standard_error)
    )


def _compute_exact_interval(cell: AuditedCell) -> ValueRanges:
    """Return Clopper-Pearson limits for the AUC of `cell`, treated as a binomial proportion.

    The number of trials is the sample size n. Each tolerance range covers the success count AUC * n
    both with and without rounding to an integer.
    """
    observation_count, auc = cell.sample.scores.size, cell.sample.area
    proportions = (
        Proportion(auc, observation_count),
        Proportion.from_counts(round(auc * observation_count), observation_count),
    )
    lows, highs = zip(
        *(compute_clopper_pearson_limits(proportion, cell.level) for proportion in proportions),
        strict=True,
    )
    return {"auc_low": ValueRange.from_values(*lows), "auc_high": ValueRange.from_values(*highs)}


def _compute_default_interval(cell: AuditedCell) -> ValueRanges:
    estimate = inference.estimate_auc(cell.sample, confidence_level=cell.level)
    return {
        "auc_low": ValueRange.from_values(estimate.low),
        "auc_high": ValueRange.from_values(estimate.high),
    }


def _compute_bootstrap_interval(cell: AuditedCell) -> ValueRanges:
    replicates = resample_partial_aucs(cell.sample, np.ones(1), AUDIT_RESAMPLE_COUNT, cell.seed)[
        :, 0
    ]
    return cell.compute_percentile_limits("auc", replicates) | {
        "auc_se": cell.compute_bootstrap_se(replicates)
    }
