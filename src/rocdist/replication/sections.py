"""Report sections with the replicated figures and the printed and computed table values."""

import json
import math

import pandas as pd
from markupsafe import Markup

from rocdist.audit.verdicts import Verdict
from rocdist.replication import typeset
from rocdist.report import formatting
from rocdist.report.blocks import Block, ExtraSection, Table, embed_figure
from rocdist.report.dataset import DatasetResults, Record
from rocdist.study.output_paths import VERDICTS
from rocdist.study.outputs import Outputs

_EXAMPLE_CAPTION = (
    "The ROC (left) and ordinal dominance (right) distortions of Example {}, with areas."
)
CAPTIONS = {
    1: _EXAMPLE_CAPTION.format("3.1, an exponential against a Weibull distribution"),
    2: _EXAMPLE_CAPTION.format("3.2, a Pareto II against a Pareto III distribution"),
    3: "Two Lorenz curves. The blue area under each is its AUOD, and the grey region between the "
    "curve and its dual is the Gini index G.",
    4: "The classifiers' ROC curves on the test set, by four estimators. The AUC in the "
    "legend is that of the empirical curve, which both fitted families match.",
    5: "Two classifiers' scores among the controls (B = 0) and the cases (B = 1), and the ROC "
    "curves that they imply.",
    6: "The classifiers' relative AUROC under the two fitted families. The grey curve marks "
    "chance, and an inset enlarges curves that nearly coincide.",
    7: "The biomarkers' fitted ROC curves (above) and their relative AUROC (below). The grey "
    "curves mark chance.",
}
_CAPALDO = Markup(
    "Capaldo, Arevalillo and Navarro, <cite>Distorted distributions and ROC curves</cite>, "
    "Scandinavian Journal of Statistics, 2025, doi:10.1111/sjos.70010."
)
_ROSSA = Markup(
    "Rossa, <cite>On some inferential procedures for receiver operating characteristic "
    "curves</cite>, University of Łódź."
)


def build_paper_sections(outputs: Outputs) -> list[ExtraSection]:
    """Return a report section for each paper, or none if `study.paper` is not set."""
    study = outputs.study
    if not study.paper:
        return []
    claims = outputs.get_table(VERDICTS) if study.claims else pd.DataFrame()
    return [
        ExtraSection("paper", "Figures and tables", _CAPALDO, _build_paper_blocks(outputs, claims)),
        ExtraSection("rossa", "Rossa's tests", _ROSSA, _build_rossa_blocks(outputs)),
    ]


def _build_paper_blocks(outputs: Outputs, claims: pd.DataFrame) -> list[Block]:
    """Return Figures 1 to 7 and Tables 7 and 8, in the order of the paper."""
    figures: list[Block] = [
        embed_figure(outputs, f"figures/figure{number}", f"Figure {number}", caption)
        for number, caption in CAPTIONS.items()
    ]
    datasets = typeset.get_paper_datasets(outputs)
    table7, table8 = (
        _build_comparison_table(stem, data, claims) for stem, data in datasets.items()
    )
    order_tables = _tabulate_likelihood_ratio_order(datasets["table7"])
    return [*figures[:4], *order_tables, table7, *figures[4:], table8]


def _tabulate_likelihood_ratio_order(data: DatasetResults) -> list[Table]:
    """Tabulate tests of the likelihood ratio order, which section 6.1 infers from model fits."""
    if not data.dataset_config.splits:
        return []
    frequencies = data.get_table("statement_frequencies").to_dict("records")
    splits = {(row["statement"], row["marker"]): row for row in frequencies}
    columns = ("fitted_curves_concave", "held"), ("likelihood_ratio_order", "failed")
    rows = [
        [
            data.labels[row["marker"]],
            *(
                f"{frequency[count]} of {frequency['splits']}"
                if (frequency := splits.get((statement, row["marker"])))
                else formatting.EMPTY
                for statement, count in columns
            ),
            formatting.format_p_value(row["p_value"]),
        ]
        for row in data.get_table("orders").query("order == 'lr'").to_dict("records")
    ]
    note = (
        "Section 6.1 concludes that each classifier's scores satisfy this order, because its "
        "fitted curves are concave. However, they are concave for any AUC above 0.5. A test on "
        "the scores themselves can reject the order, here at the 5% level, but cannot confirm "
        "it."
    )
    header = ["Classifier", "Splits with concave fits", "Splits that reject", "p on the main split"]
    return [Table("The likelihood ratio order", note, header, rows)]


def _build_rossa_blocks(outputs: Outputs) -> list[Block]:
    """Return a figure of the type I error rates of Rossa's tests and a table of test results."""
    datasets = {name: DatasetResults(outputs, name) for name in outputs.study.datasets}
    tests = []
    for row in outputs.get_table("tables/rossa.csv").to_dict("records"):
        data = datasets[row["dataset"]]
        cells = [
            data.title,
            formatting.TESTS[row["test"]],
            " against ".join(data.get_marker_labels(row)),
        ]
        for statistic, p in ("uncalibrated_statistic", "uncalibrated_p"), ("statistic", "p_value"):
            cells += (
                formatting.format_number(row[statistic], ".1f"),
                formatting.format_p_value(row[p]),
            )
        tests.append(cells)
    runs = outputs.get_table("tables/rossa_size.csv")["runs"]
    return [
        embed_figure(
            outputs,
            "figures/rossa_size",
            "Type I error rate of the tests",
            "The rate at which each procedure rejects a true null hypothesis, with its Monte "
            f"Carlo 95% CI, from at least {formatting.format_count(runs.min(), 'run')} for each "
            "point. A valid test is at or below the dashed line, apart from simulation error.",
        ),
        Table(
            "Test results on the data sets",
            "Z1 tests a curve against chance, and Z2 two curves against each other. The published "
            "p-value comes from the chi-square distribution and the calibrated one from "
            "resampling. The markers are paired, which only the calibrated Z2 accounts for. "
            "Neither p-value is adjusted here for multiplicity.",
            ["Data", "Test", "Marker", *["Statistic", "p"] * 2],
            tests,
            key_column_count=3,
            spanners=["As published", "Calibrated"],
        ),
    ]


def _build_comparison_table(stem: str, data: DatasetResults, claims: pd.DataFrame) -> Table:
    """Build table `stem` in its printed layout, with rows for printed and computed values."""
    title = stem.replace("table", "Table ")
    table = typeset.arrange_table(stem, data)
    claims_by_cell = {}
    for claim in claims.to_dict("records"):
        if claim["where"] == title and (cell := json.loads(claim["cell"] or "{}")).get("fpr"):
            key = float(cell["fpr"]), cell.get("method"), cell["column"], cell.get("marker")
            claims_by_cell[key] = claim

    rows = []
    for fpr, percents in table.percents.items():
        cells = [
            _format_cell_lines(percent, claims_by_cell.get((fpr, *column)))
            for column, percent in zip(table.columns, percents, strict=True)
        ]
        for line in ("Printed", "Computed", "Range", "Percentile", "Verdict"):
            if any(line in cell for cell in cells):
                rows.append(
                    [
                        formatting.format_percentage(fpr),
                        line,
                        *(cell_lines.get(line, formatting.EMPTY) for cell_lines in cells),
                    ]
                )

    note = table.caption
    if any(row[1] == "Range" for row in rows):
        note += (
            " The paper's split into training and test sets is unpublished, so its cells cannot "
            f"be reproduced individually. The range is over {data.counts['splits']} random splits, "
            "and the percentile is that of the printed value in their distribution."
        )
    header = ["FPR", "", *table.labels * len(table.headings)]
    return Table(title, note, header, rows, key_column_count=2, spanners=table.headings)


def _format_cell_lines(percent: float, claim: Record | None) -> dict[str, str]:
    lines = {"Computed": formatting.format_number(percent, ".2f")}
    if claim:
        lines["Printed"] = claim["printed"].removesuffix("%")
        lines["Verdict"] = Verdict(claim["verdict"])
    if claim and not math.isnan(claim["percentile"]):
        lines["Range"] = f"{100 * claim['minimum']:.1f}\N{EN DASH}{100 * claim['maximum']:.1f}"
        lines["Percentile"] = f"{claim['percentile']:.0f}"
    return lines
