"""Analyses of a time-to-event outcome at each horizon. Other analyses use `horizons[0]`."""

from collections.abc import Iterator
from dataclasses import dataclass

from rocdist.analyses.accuracy import AccuracyRow, AccuracySettings, compute_accuracy_rows
from rocdist.analyses.base import Analysis, ResultTable
from rocdist.analyses.roc_curves import CurvePoint, compute_empirical_points
from rocdist.analyses.summary import AucRow, AucSettings, compute_auc_rows
from rocdist.analyses.tests import HypothesisTestRow, HypothesisTestSettings, run_tests
from rocdist.data.views import View
lazy from rocdist.data.outcomes import CensoredOutcome


class HorizonSettings(AucSettings, AccuracySettings, HypothesisTestSettings):
    pass


@dataclass
class HorizonCounts:
    n_positive: int  # Cases: rows with the event at or before the horizon
    n_event_free: int  # Controls event-free through the horizon, including those censored at it
    n_competing: int  # Controls with a competing event by the horizon
    n_censored: int  # Rows censored before the horizon, which are neither cases nor controls
    risk: float  # The cumulative incidence at the horizon, accounting for censoring


def count_outcomes_at_horizon(view: View, settings: HorizonSettings) -> Iterator[HorizonCounts]:
    """With `time`: the event status of the evaluated rows at each horizon."""
    outcome = view.data.get_outcome(CensoredOutcome)
    horizon = outcome.horizons[0]
    follow_up, (cases, controls) = outcome.get_follow_up(view.rows), view.count_cases_and_controls()
    event_free = int(follow_up.is_event_free(horizon).sum())
    weights = view.data.design.get("sample_weight")
    risk = follow_up.estimate_cumulative_incidence(
        horizon, None if weights is None else weights.to_numpy()[view.rows]
    )
    yield HorizonCounts(
        cases, event_free, controls - event_free, follow_up.time.size - cases - controls, risk
    )


_AUC_TABLE = ResultTable(
    "horizons",
    AucRow,
    compute_auc_rows,
    "horizons",
    description="With `time`: each marker's AUC at each horizon.",
)
_CURVE_TABLE = ResultTable(
    "horizon_curves",
    CurvePoint,
    compute_empirical_points,
    "horizons",
    selected_fields=("marker", "fpr", "tpr"),
    description="With `time`: the coordinates of the ROC curves at each horizon.",
)

ANALYSIS = Analysis(
    HorizonSettings,
    [
        ResultTable("horizon_counts", HorizonCounts, count_outcomes_at_horizon, "horizons"),
        _AUC_TABLE,
        ResultTable(
            "horizon_tests",
            HypothesisTestRow,
            run_tests,
            "horizons",
            description="With `time`: `tests.csv` at each horizon, Holm-adjusted per horizon.",
        ),
        ResultTable(
            "horizon_accuracy",
            AccuracyRow,
            compute_accuracy_rows,
            "horizons",
            description="With `time`: `accuracy.csv` at each horizon.",
        ),
        _CURVE_TABLE,
        ResultTable(
            "area_over_time",
            AucRow,
            compute_auc_rows,
            "times",
            selected_fields=("marker", "n_positive", "n_negative", "auc", "auc_low", "auc_high"),
            description="With `time`: each AUC at the horizons, and at 24 equally spaced times "
            "from the tenth event until ten rows remain at risk.",
        ),
        _AUC_TABLE.restrict_to_shared_rows(),
        _CURVE_TABLE.restrict_to_shared_rows(),
    ],
    figures=["area_over_time", "horizon_curves"],
    outcomes=["censored"],
)
