"""The multiclass AUC, compared with pROC, scikit-learn and the jackknife."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import rocdist

REFERENCE_DIRECTORY = Path(__file__).parents[1] / "data" / "peers"
VALUES = {
    k: v["value"]
    for k, v in json.loads((REFERENCE_DIRECTORY / "outcomes.json").read_text()).items()
}
IRIS = pd.read_csv(REFERENCE_DIRECTORY / "multiclass.csv")
Y, P, CLASSES = IRIS.y.to_numpy(), IRIS[["p0", "p1", "p2"]].to_numpy(), [0, 1, 2]
THINNED = (Y != 1) | (np.arange(Y.size) % 3 == 0)


def test_auc_and_standard_error_match_reference_packages():
    result = rocdist.multiclass_auc(Y, P, classes=CLASSES)
    assert result.estimate == pytest.approx(VALUES["hand_till.pROC"], abs=1e-12)
    assert result.standard_error == pytest.approx(VALUES["hand_till.se"], abs=1e-12)
    for average, key in ("pairs", "ovo_macro"), ("rest", "ovr_macro"):
        thinned = rocdist.multiclass_auc(Y[THINNED], P[THINNED], CLASSES, average=average)
        assert thinned.estimate == pytest.approx(VALUES["sklearn.thinned"][key], abs=1e-12)
    for i, j in combinations(CLASSES, 2):
        rows = np.isin(Y, [i, j])
        pair = rocdist.multiclass_auc(Y[rows], P[rows][:, [i, j]], [i, j])
        both = VALUES["pairs"][f"{i}|{j}"], VALUES["pairs"][f"{j}|{i}"]
        assert pair.estimate == pytest.approx(np.mean(both))


def simulate_tied_data():
    rng = np.random.default_rng(2)
    y = rng.permutation(np.repeat(range(4), [6, 9, 14, 19]))
    return y, rng.integers(0, 4, (2, y.size, 4)) + np.eye(4)[y], rng


def compute_oracle_auc(y, x, w, average="pairs"):
    def compute_binary_auc(cases, controls, scores):
        concordance = (np.sign(scores[cases][:, None] - scores[controls]) + 1) / 2
        return w[cases] @ concordance @ w[controls] / w[cases].sum() / w[controls].sum()

    if average == "rest":
        return np.mean([compute_binary_auc(y == k, y != k, x[:, k]) for k in range(4)])
    if x.ndim == 1:
        return np.mean(
            [compute_binary_auc(y == j, y == i, x) for i, j in combinations(range(4), 2)]
        )
    return np.mean(
        [compute_binary_auc(y == i, y == j, x[:, i]) for i in range(4) for j in range(4) if i != j]
    )


@pytest.mark.parametrize("kind", ["pairs", "rest", "ordered"])
def test_weighted_standard_errors_match_numerical_influence_function(kind):
    y, (a, b), rng = simulate_tied_data()
    if kind == "ordered":
        a, b = a[:, 0] + y, b[:, 3]
    average, w = kind.replace("ordered", "pairs"), rng.uniform(0.5, 3, y.size)

    def compute_numerical_se(statistic):
        slopes = np.array([statistic(w + s) - statistic(w - s) for s in 1e-6 * np.diag(w)]) / 2e-6
        sizes = np.bincount(y)[y]
        return np.sqrt(slopes**2 @ (sizes / (sizes - 1)))

    keywords = {"classes": range(4), "average": average, "sample_weight": w}
    result = rocdist.multiclass_auc(y, a, **keywords)
    assert result.estimate == pytest.approx(compute_oracle_auc(y, a, w, average))
    assert result.standard_error == pytest.approx(
        compute_numerical_se(lambda w: compute_oracle_auc(y, a, w, average))
    )
    test = rocdist.multiclass_auc_test(y, a, b, **keywords)
    assert test.auc_b == pytest.approx(compute_oracle_auc(y, b, w, average))
    expected = compute_numerical_se(
        lambda w: compute_oracle_auc(y, a, w, average) - compute_oracle_auc(y, b, w, average)
    )
    assert test.standard_error == pytest.approx(expected)


@pytest.mark.parametrize("design", [(), ("subject",), ("fold",), ("subject", "fold")])
def test_two_classes_match_binary_auc_and_standard_error(design):
    rng = np.random.default_rng(1)
    y, ids = np.arange(90) % 2, np.arange(90) // 3
    x, design_columns = rng.normal(size=90) + y, {"subject": ids, "fold": ids % 3}
    keywords = {key: design_columns[key] for key in design}
    expected = rocdist.auc_interval(y, x, **keywords)
    for scores in x, np.column_stack([-x, x]):
        result = rocdist.multiclass_auc(y, scores, [0, 1], **keywords)
        assert result.estimate == pytest.approx(expected.estimate)
        assert result.standard_error == pytest.approx(expected.standard_error)


@pytest.mark.parametrize(("average", "mode"), [("pairs", "ovo"), ("rest", "ovr")])
def test_multiclass_auc_is_mean_of_complete_folds(average, mode):
    y, p, fold = Y[THINNED], P[THINNED], np.arange(THINNED.sum()) % 4
    fold_aucs = [roc_auc_score(y[fold == k], p[fold == k], multi_class=mode) for k in range(4)]
    result = rocdist.multiclass_auc(y, p, CLASSES, average=average, fold=fold)
    assert result.estimate == pytest.approx(np.mean(fold_aucs))
    fold[(fold == 3) & (y == 1)] = 4
    keywords = {"average": average, "fold": fold}
    with pytest.raises(rocdist.NotApplicable, match="Only 3 of the 5 folds"):
        rocdist.multiclass_auc(y, p, CLASSES, **keywords)
    result = rocdist.multiclass_auc(y, p, CLASSES, nan_policy="omit", **keywords)
    assert result.estimate == pytest.approx(np.mean(fold_aucs[:3]))
    assert "3 of 5 folds that have all classes" in result.method


def test_interval_ignores_within_subject_duplicates_and_expands_counts():
    once = rocdist.multiclass_auc(Y, P, CLASSES)
    twice = np.tile(Y, 2), np.tile(P, (2, 1)), CLASSES
    copies = rocdist.multiclass_auc(*twice, subject=np.tile(np.arange(Y.size), 2))
    assert (copies.low, copies.high) == pytest.approx((once.low, once.high), abs=1e-4)
    counted = rocdist.multiclass_auc(Y, P, CLASSES, count=np.full(Y.size, 2))
    assert counted.low == pytest.approx(rocdist.multiclass_auc(*twice).low)


def test_score_columns_are_matched_by_name_or_position():
    names, expected = np.array(["s", "ve", "vi"]), rocdist.multiclass_auc(Y, P, CLASSES).low
    shuffled = {name: P[:, k] for k, name in list(enumerate(names.tolist()))[::-1]}
    tables = shuffled, pd.DataFrame(shuffled), pl.DataFrame(shuffled), IRIS.iloc[:, 1:], P.tolist()
    for scores in tables:
        assert rocdist.multiclass_auc(names[Y], scores, names).low == pytest.approx(expected)
    reversed_result = rocdist.multiclass_auc(names[Y], -P[:, ::-1], names[::-1], direction="lower")
    assert reversed_result.low == pytest.approx(expected)


@pytest.mark.parametrize("average", ["pairs", "rest"])
def test_interval_and_pvalue_are_defined_under_perfect_separation(average):
    y = np.repeat(CLASSES, [15, 17, 23])
    perfect = np.eye(3)[y] + np.random.default_rng(0).random((y.size, 3)) / 2
    result = rocdist.multiclass_auc(y, perfect, CLASSES, average=average)
    assert (result.estimate, result.standard_error, result.high) == (1, 0, 1)
    assert 0.85 < result.low < 0.97
    assert rocdist.multiclass_auc_test(y, perfect, perfect, CLASSES, average=average).pvalue == 1
    test = rocdist.multiclass_auc_test(y, perfect, 0 * perfect, CLASSES, average=average)
    assert 0 < test.pvalue < 0.001


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"classes": [0, 1]}, "scores has 3 columns for 2 classes"),
        ({"classes": [0, 1, 3]}, "y_true has the label 2, which is not among the classes"),
        ({"classes": [0, 1, 1]}, "two or more distinct labels"),
        ({"classes": "abc"}, "two or more distinct labels"),
        ({"y_true": Y.clip(max=1)}, "classes contains 2, but y_true has no observation"),
        ({"y_true": np.append(Y[:-1].clip(max=1), 2)}, "The class 2 has only one row"),
        ({"subject": Y}, "The class 0 has only one subject"),
        ({"scores": {"a": Y, "b": Y, "c": Y}}, "The keys of scores must be the classes"),
        ({"scores": P[:, 0], "average": "rest"}, "requires one score column per class"),
        ({"scores": np.where(P > 0.999, np.nan, P)}, r"scores\[:, 0\] has \d+ missing"),
        ({"average": "macro"}, "average must be one of"),
    ],
)
def test_multiclass_auc_rejects_invalid_input(change, message):
    with pytest.raises(ValueError, match=message):
        rocdist.multiclass_auc(**{"y_true": Y, "scores": P, "classes": CLASSES} | change)


def test_tie_table_and_sorting_give_same_interval(monkeypatch):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=20_000)
    counts = 1 + rng.poisson(1 + np.eye(3)[y]).clip(0, 3)
    probabilities = counts / counts.sum(axis=1, keepdims=True)
    result = rocdist.multiclass_auc(y, probabilities, [0, 1, 2])
    assert result.estimate == pytest.approx(
        roc_auc_score(y, probabilities, multi_class="ovo"), abs=1e-12
    )
    monkeypatch.setattr("rocdist.curves.classes.count_ties", lambda *_: None)
    by_sorting = rocdist.multiclass_auc(y, probabilities, [0, 1, 2])
    assert (result.low, result.high) == pytest.approx((by_sorting.low, by_sorting.high), abs=1e-10)
