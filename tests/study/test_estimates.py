import operator

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from studies import build_scored_study, compute_estimate_tables, make_patients

import rocdist
from rocdist.study.training import scoring


@pytest.fixture(scope="module")
def edge_cases(tmp_path_factory):
    data = make_patients()
    is_case = data.status == "ill"
    data = data.assign(
        perfect=data.strong + 100 * is_case,
        inverted=data.strong - 100 * is_case,
        constant=1.0,
        infinite=data.strong.mask(data.index == 0, np.inf),
        with_missing=data.weak.mask(data.index < 7),
        one_case=data.weak.mask(is_case & (data.index > 0)),
        huge=2**62 + data.strong.rank().astype(int),
    )
    scores = [*data.columns.drop("status"), {"column": "flipped", "direction": "lower"}]
    data["flipped"] = data.low
    tables = compute_estimate_tables(
        *build_scored_study(tmp_path_factory.mktemp("study"), data, {"scores": scores})
    )
    return data, {name: table.set_index(table.columns[0]) for name, table in tables.items()}


def test_aucs_and_counts_match_scikit_learn(edge_cases):
    data, tables = edge_cases
    summary, is_case = tables["summary"], data.status == "ill"
    assert summary.auc["strong"] == pytest.approx(roc_auc_score(is_case, data.strong))
    assert summary.auc["huge"] == summary.auc["strong"]
    assert summary.auc["flipped"] == pytest.approx(roc_auc_score(is_case, -data.low))
    assert summary.auc["with_missing"] == pytest.approx(roc_auc_score(is_case[7:], data.weak[7:]))
    assert summary.loc["with_missing", ["n_positive", "n_negative", "n_missing"]].tolist() == [
        37,
        76,
        7,
    ]


def test_auc_below_half_is_kept_with_direction_note(edge_cases):
    summary = edge_cases[1]["summary"]
    assert summary.auc["low"] == pytest.approx(1 - summary.auc["flipped"])
    assert summary.auc["low"] < 0.5
    assert "direction: lower" in summary.note["low"]


@pytest.mark.parametrize(
    ("marker", "method", "reason"),
    [
        ("perfect", "phr", "separates"),
        ("inverted", "marshall_olkin", "separates"),
        ("constant", "binormal", "binormal"),
        ("infinite", "kernel", "infinite"),
    ],
)
def test_inapplicable_estimator_gives_nan_and_note(edge_cases, marker, method, reason):
    points = edge_cases[1]["operating_points"].loc[marker].set_index("method")
    assert points.tpr[method].isna().all()
    assert points.note[method].str.contains(reason).all()
    assert points.tpr["empirical"].notna().all()


def test_summary_rows_with_empty_cells_have_notes(edge_cases):
    summary = edge_cases[1]["summary"]
    incomplete = summary.drop(columns="note").isna().any(axis=1)
    assert set(summary.index[incomplete]) >= {"perfect", "inverted", "one_case"}
    assert summary.note[incomplete].notna().all()
    assert "constant" in summary.note["constant"]


def test_seeded_library_call_reproduces_partial_auc_limit(edge_cases):
    data, tables = edge_cases
    interval = rocdist.partial_auc_interval(
        data.status == "ill", data.weak, low=0, high=0.2, n_resamples=99, rng=1
    )
    row = tables["operating_points"].loc["weak"].query("method == 'empirical' and fpr == 0.2")
    assert row.partial_auc_low.item() == pytest.approx(interval.low)


def test_empirical_tpr_limits_match_pointwise_band(edge_cases):
    data, tables = edge_cases
    band = rocdist.roc_band(data.status == "ill", data.weak, [0.1, 0.2, 0.3], n_resamples=99, rng=1)
    rows = tables["operating_points"].loc["weak"].query("method == 'empirical'")
    np.testing.assert_array_equal([rows.tpr_low, rows.tpr_high], [band.low, band.high])


def test_shortest_threshold_classifies_rows_identically(edge_cases):
    data, tables = edge_cases
    for marker, text, threshold in tables["cutoffs"][
        ["shortest_threshold", "threshold"]
    ].itertuples():
        scores, compare = data[marker], operator.le if marker == "flipped" else operator.ge
        shortest = int(text) if marker == "huge" else float(text)
        assert compare(scores, shortest).equals(compare(scores, threshold)), marker
        assert marker == "huge" or len(text) < 8
    assert set(tables["cutoffs"].threshold[["huge"]]) <= set(data.huge)


@pytest.mark.parametrize(
    ("control", "case", "expected"),
    [
        (0.19, 0.22, "0.22"),
        (0.61, 0.7345678, "0.7"),
        (0.7, 0.7345678, "0.73"),
        (11.01, 11.09, "11.09"),
        (900, 1234, "1234"),
        (0.3, 0.1 + 0.2, "0.30000000000000004"),
        (1.1e-300, 1.2345e-300, "1.2e-300"),
        (-0.5, -0.12345, "-0.2"),
        (0.5, 0.12345, "0.2"),
        (0.5, -0.12345, "0"),
        (1, np.inf, "inf"),
        (2**62, 2**62 + 1, "4611686018427387905"),
    ],
)
def test_shortest_threshold_has_minimal_digits(tmp_path, control, case, expected):
    data = pd.DataFrame({"status": ["well", "ill"] * 3, "x": [control, case] * 3})
    score = {"column": "x", "direction": "higher" if case > control else "lower"}
    cutoffs = compute_estimate_tables(*build_scored_study(tmp_path, data, {"scores": [score]}))[
        "cutoffs"
    ]
    assert set(cutoffs.shortest_threshold) == {expected}


def test_downsampled_curves_have_bounded_size_and_error(tmp_path):
    data = make_patients(20_000)
    tables = compute_estimate_tables(
        *build_scored_study(tmp_path, data, {"scores": ["weak"]}, resamples=19)
    )
    curve = tables["curves"].query("method == 'empirical'")
    assert len(curve) <= 2000
    auc = roc_auc_score(data.status == "ill", data.weak)
    assert np.trapezoid(curve.tpr, curve.fpr) == pytest.approx(auc, abs=2e-4)
    steps = tables["score_cdfs"].query("group == 'positive'")
    assert len(steps) <= 1000
    expected = stats.ecdf(data.weak[data.status == "ill"]).cdf.evaluate(steps.score)
    np.testing.assert_allclose(steps.cdf, expected, atol=2e-4)


def test_marker_with_reserved_column_name_keeps_values(tmp_path):
    data = make_patients().rename(columns={"strong": "outcome"})
    table = scoring.build_score_table(
        build_scored_study(tmp_path, data, {"scores": ["outcome"]})[0]
    )
    np.testing.assert_allclose(table["outcome"], data["outcome"])
    assert table["_outcome"].tolist() == (data.status == "ill").tolist()
