import pytest

from rocdist.audit import verdicts
from rocdist.audit.one_area import PrintedPoint, judge_one_area
from rocdist.audit.printed import PrintedEstimate, PrintedNumber

parse_number = PrintedNumber.parse


@pytest.mark.parametrize(
    ("text", "computed", "verdict"),
    [
        ("73.1%", 0.73137, "reproduced"),
        ("73.10%", 0.73137, "contradicted"),
        ("73.2%", 0.73137, "contradicted"),
        ("0.13", 0.125, "reproduced"),
        ("0.12", 0.125, "reproduced"),
        ("\N{MINUS SIGN}0.25", -0.251, "reproduced"),
        ("0.25", -0.25, "contradicted"),
        ("0.73136", 0.731368, "consistent"),
        ("0.73135", 0.731368, "contradicted"),
        ("0.7313", 0.731368, "contradicted"),
        ("0.0007313", 0.000731368, "contradicted"),
        ("3333", 3334, "contradicted"),
        ("12345", 12346, "contradicted"),
        ("1.23456", 1.23457, "contradicted"),
        ("4.5e-5", 4.509e-5, "reproduced"),
        ("<0.001", 0.0005, "reproduced"),
        ("< 0.001", 0.0012, "contradicted"),
        (">99%", 0.995, "reproduced"),
        ("2/3", 0.6666666667, "reproduced"),
        ("2/3", 0.6667, "contradicted"),
    ],
)
def test_printed_precision_determines_verdict_tolerance(text, computed, verdict):
    assert verdicts.evaluate_number(parse_number(text), computed).verdict == verdict


@pytest.mark.parametrize("text", ["3,333", "0.7 ± 0.1", "about 5", "", "1/0", "nan", "1e999999"])
def test_parse_rejects_invalid_number(text):
    with pytest.raises(ValueError, match="not a number"):
        parse_number(text)


@pytest.mark.parametrize(
    ("text", "verdict", "percentile"),
    [("0.729", "consistent", 100), ("0.731", "not reproduced", 100), ("0.695", "consistent", 33.3)],
)
def test_split_dependent_number_is_consistent_within_three_standard_deviations(
    text, verdict, percentile
):
    evaluation = verdicts.evaluate_number_over_splits(
        parse_number(text), float(text), [0.69, 0.70, 0.71]
    )
    assert evaluation.verdict == verdict
    assert (evaluation.minimum, evaluation.maximum) == (0.69, 0.71)
    assert evaluation.percentile == pytest.approx(percentile, abs=0.1)


@pytest.mark.parametrize(("failures", "verdict"), [(19, "consistent"), (20, "not reproduced")])
def test_statement_is_consistent_if_true_in_five_percent_of_splits(failures, verdict):
    evaluation = verdicts.evaluate_statement_over_splits(
        ["holds"] + ["fails"] * failures, "holds", ""
    )
    assert (evaluation.verdict, evaluation.computed) == (verdict, f"1 of {failures + 1} splits")


def test_common_auc_check_matches_phr_closed_form():
    # An AUC of 0.8 is theta = 1/4, so the TPR at 1/16 is 1/2 and the relative AUROC is 1/32.
    tpr = PrintedPoint(parse_number("50.0%"), "tpr", "phr", 1 / 16)
    consistent_point = PrintedPoint(parse_number("3.125%"), "relative_auroc", "phr", 1 / 16)
    misprint = PrintedPoint(parse_number("3.152%"), "relative_auroc", "phr", 1 / 16)
    low, high = consistent_point.compute_auc_range()
    assert low < 0.8 < high < low + 1e-4
    assert judge_one_area([tpr, consistent_point]).verdict == "reproduced"
    assert judge_one_area([tpr, misprint]).verdict == "contradicted"


def test_common_auc_check_accepts_tpr_of_100_percent():
    points = [PrintedPoint(parse_number("100%"), "tpr", "marshall_olkin", 0.3)]
    assert (
        judge_one_area([*points, PrintedPoint(parse_number("1.00"), "auc")]).verdict == "reproduced"
    )
    assert (
        judge_one_area([*points, PrintedPoint(parse_number("0.90"), "auc")]).verdict
        == "contradicted"
    )


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("≤0.05", 0.054, 0.056),
        ("P >= .05", 0.046, 0.044),
        ("6\N{MULTIPLICATION SIGN}10-7", 6.4e-7, 6.6e-7),
        ("6.1 x 10⁻⁷", 6.14e-7, 6.16e-7),
        ("6·10^-7", 6.4e-7, 6.6e-7),
        ("0·73", 0.734, 0.736),
        ("0,731", 0.7314, 0.7316),
        ("73,125 %", 0.73125, 0.73126),
        ("1\N{NO-BREAK SPACE}250", 1250, 1251),
        ("1,250,000", 1_250_000, 1_250_001),
    ],
)
def test_parse_accepts_typographic_number_formats(text, inside, outside):
    assert parse_number(text).matches_value(inside)
    assert not parse_number(text).matches_value(outside)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.73 (0.63-0.83)", [0.73, 0.63, 0.83]),
        ("0,73 [0,63; 0,83]", [0.73, 0.63, 0.83]),
        ("0.73 (0.63,0.83)", [0.73, 0.63, 0.83]),
        ("0·73, 95% CI 0·63\N{EN DASH}0·83", [0.73, 0.63, 0.83]),
        ("73 (63 to 83%)", [0.73, 0.63, 0.83]),
        ("-0.05 (-0.12--0.02)", [-0.05, -0.12, -0.02]),
        ("1.6-5.0%", [0.016, 0.05]),
        ("1e-5", [1e-5]),
    ],
)
def test_parse_accepts_confidence_interval_formats(text, values):
    assert [part.value for part in PrintedEstimate.parse(text).parts.values()] == pytest.approx(
        values
    )
