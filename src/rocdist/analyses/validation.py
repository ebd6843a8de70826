"""External validation: the AUC of each score on the training rows."""

from rocdist.analyses.base import ANY_OUTCOME, Analysis, ResultTable
from rocdist.analyses.summary import AucRow, AucSettings, compute_auc_rows

_DESCRIPTION = """With `test_file` or `test_rows`: each score's AUC on the training rows.

Every other table evaluates the markers on the test rows only."""

ANALYSIS = Analysis(
    AucSettings,
    [
        ResultTable(
            "training", AucRow, compute_auc_rows, view_kind="training", description=_DESCRIPTION
        )
    ],
    enabling_keys=["test_file", "test_rows"],
    outcomes=ANY_OUTCOME,
)
