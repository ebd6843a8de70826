"""The tables of Capaldo et al., section 6, and Rossa's tests on the same two data sets."""

from collections.abc import Callable, Iterator
from math import nan

import pandas as pd

from rocdist.analyses.tests import run_test_family
from rocdist.config.model import StudyConfig
from rocdist.curves.models import MODELS
from rocdist.data.dataset import Dataset
from rocdist.data.views import View
from rocdist.study import output_paths
from rocdist.study.outputs import Outputs


def build_application_tables(
    outputs: Outputs, load_dataset: Callable[[str], Dataset]
) -> dict[str, pd.DataFrame]:
    """Return the tables by file stem. `load_dataset` returns a scored data set by name."""
    study = outputs.study
    assert study.paper, "study.paper is None, but Tables 7 and 8 require the config key 'paper'"
    classifiers, biomarkers = study.paper.classifiers, study.paper.biomarkers
    table8 = _tabulate_percentages(outputs, biomarkers, ["tpr", "relative_auroc"])
    views = {
        name: View(load_dataset(name), study.datasets[name].marker_set)
        for name in (biomarkers, classifiers)
    }
    return {
        "table7": _tabulate_percentages(outputs, classifiers, ["tpr"]),
        "table8": table8,
        "tpr_gaps": _summarize_tpr_differences(table8),
        "rossa": pd.DataFrame(_run_rossa_tests(study, views)),
    }


def _run_rossa_tests(study: StudyConfig, views: dict[str, View]) -> Iterator[dict[str, object]]:
    for name, view in views.items():
        for test in "rossa_chance", "rossa_equality":
            for row, result in run_test_family(view, study, test):
                uncalibrated = getattr(result, "uncalibrated", None)
                yield {
                    "dataset": name,
                    "test": test,
                    "marker": row.marker,
                    "versus": row.versus,
                    "uncalibrated_statistic": uncalibrated.statistic if uncalibrated else nan,
                    "uncalibrated_p": uncalibrated.pvalue if uncalibrated else nan,
                    "statistic": row.statistic,
                    "p_value": row.p_value,
                }


def _tabulate_percentages(outputs: Outputs, name: str, quantities: list[str]) -> pd.DataFrame:
    points = outputs.get_table(output_paths.get_table_path(name, "operating_points"))
    cells = (
        (fpr, method, quantity, marker, 100 * value)
        for fpr, fpr_rows in points.groupby("fpr")
        for method in MODELS
        for quantity in quantities
        for marker, value in fpr_rows.loc[fpr_rows["method"] == method, ["marker", quantity]].values
    )
    return pd.DataFrame(cells, columns=["fpr", "method", "quantity", "marker", "percent"])


def _summarize_tpr_differences(table8: pd.DataFrame) -> pd.DataFrame:
    """Return the mean, maximum and minimum TPR difference in `table8`, as quoted in section 6.2.

    Each difference is the first marker's TPR minus the second's, for one method and FPR.
    """
    tpr = table8[table8["quantity"] == "tpr"].groupby(["method", "fpr"])["percent"]
    # With a single marker there is no second row, and the difference is NaN.
    differences = tpr.agg(lambda percent: -percent.diff().iloc[1:2].sum(min_count=1))
    ordered = differences.sort_values().reset_index()
    extremes = ordered.iloc[[-1, 0]].assign(gap=["largest", "smallest"])
    mean = pd.DataFrame([{"gap": "mean", "percent": differences.mean()}])
    return pd.concat([mean, extremes])
