"""One-vs-rest and pairwise analyses of a multiclass outcome. `summary` has the pairwise mean."""

from collections.abc import Iterator
from dataclasses import dataclass

from rocdist.analyses.accuracy import AccuracyRow, AccuracySettings, compute_accuracy_rows
from rocdist.analyses.base import Analysis, ResultTable
from rocdist.analyses.roc_curves import CurvePoint, compute_empirical_points
from rocdist.analyses.summary import AucRow, AucSettings, compute_auc_rows
from rocdist.data.views import View


class MulticlassSettings(AucSettings, AccuracySettings):
    pass


@dataclass
class ClassSize:
    label: str  # The class label
    n: int  # The number of rows in the class


def count_rows_by_class(view: View, settings: MulticlassSettings) -> Iterator[ClassSize]:
    """With `classes`: the size of each class, in the configured order."""
    return (
        ClassSize(label, int(mask.sum())) for label, mask in view.data.outcome.class_masks.items()
    )


_ONE_VS_REST_DESCRIPTION = """With `classes`: the one-vs-rest AUC of each class.

It uses the marker's column for that class. For a single score and ordered classes, each class and
those above it are compared with those below it."""
_PAIRWISE_DESCRIPTION = """With `classes`: each marker's AUC for each pair of classes.

It is the mean of the AUCs of the two classes' columns. The mean over all pairs is Hand and Till's
multiclass AUC."""

_PAIRWISE_AUC_TABLE = ResultTable(
    "class_pairs",
    AucRow,
    compute_auc_rows,
    "pairs",
    selected_fields=("marker", "n", "auc", "auc_se", "auc_low", "auc_high", "note"),
    description=_PAIRWISE_DESCRIPTION,
)
_CURVE_TABLE = ResultTable(
    "class_curves",
    CurvePoint,
    compute_empirical_points,
    "classes",
    selected_fields=("marker", "fpr", "tpr"),
    description="With `classes`: the ROC curve coordinates for each row of `class_areas.csv`.",
)

ANALYSIS = Analysis(
    MulticlassSettings,
    [
        ResultTable("class_counts", ClassSize, count_rows_by_class),
        ResultTable(
            "class_areas", AucRow, compute_auc_rows, "classes", description=_ONE_VS_REST_DESCRIPTION
        ),
        _PAIRWISE_AUC_TABLE,
        ResultTable(
            "class_accuracy",
            AccuracyRow,
            compute_accuracy_rows,
            "classes",
            description="With `classes`: `accuracy.csv` for each row of `class_areas.csv`.",
        ),
        _CURVE_TABLE,
        _PAIRWISE_AUC_TABLE.restrict_to_shared_rows(),
        _CURVE_TABLE.restrict_to_shared_rows(),
    ],
    figures=["class_pairs"],
    outcomes=["multiclass"],
)
