"""Compare `check_reported` with mlscorecheck on correct and erroneous synthetic reports.

Prints Markdown tables. The reports come from simulated scores, by formulas that share no code with
rocdist.
"""

import logging
import time
from collections import Counter
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal

import numpy as np
from mlscorecheck.check.binary import check_1_testset_no_kfold
from scipy.stats import mannwhitneyu, norm, rankdata
from tables import format_duration, format_table_header, format_table_row

from rocdist import check_reported

REPORTS, LARGE_REPORTS, MILLION = 10_000, 200, 10**6
PEER_NAMES = {
    "sensitivity": "sens",
    "specificity": "spec",
    "ppv": "ppv",
    "npv": "npv",
    "accuracy": "acc",
    "f1": "f1p",
    "lr_positive": "lrp",
    "lr_negative": "lrn",
}


def compute_rates(tp, fp, fn, tn):
    """Return the confusion-matrix metrics whose denominator is nonzero."""
    fractions = {
        "sensitivity": (tp, tp + fn),
        "specificity": (tn, tn + fp),
        "ppv": (tp, tp + fp),
        "npv": (tn, tn + fn),
        "accuracy": (tp + tn, tp + fp + fn + tn),
        "f1": (2 * tp, 2 * tp + fp + fn),
        "lr_positive": (tp * (fp + tn), fp * (tp + fn)),
        "lr_negative": (fn * (fp + tn), tn * (tp + fn)),
    }
    return {
        key: Decimal(int(numerator)) / int(denominator)
        for key, (numerator, denominator) in fractions.items()
        if denominator
    }


def simulate_study(rng):
    """Simulate 5 to 1,000 rows per class. One third of the studies have 2 to 7 score levels."""
    m, n = np.exp(rng.uniform(np.log(5), np.log(1000), 2)).astype(int).tolist()
    cases, controls = rng.normal(rng.uniform(0, 3), rng.uniform(0.5, 2), m), rng.normal(size=n)
    if rng.random() < 1 / 3:
        edges = np.sort(rng.uniform(-1, 3, rng.integers(1, 7)))
        cases, controls = np.digitize(cases, edges), np.digitize(controls, edges)
    pooled_scores = np.concatenate([cases, controls])
    threshold = rng.choice(pooled_scores)
    tp, fp = (cases >= threshold).sum(), (controls >= threshold).sum()
    ranks = rankdata(pooled_scores)
    case_placements, control_placements = (
        (ranks[:m] - rankdata(cases)) / n,
        (ranks[m:] - rankdata(controls)) / m,
    )
    auc, standard_error = (
        case_placements.mean(),
        np.sqrt(case_placements.var(ddof=1) / m + control_placements.var(ddof=1) / n),
    )
    p_value = np.nan_to_num(mannwhitneyu(cases, controls, method="asymptotic").pvalue, nan=1)
    if standard_error and rng.random() < 0.5:
        p_value = 2 * norm.sf(abs(auc - 0.5) / standard_error)
    auc_values = {
        "auc": auc,
        "auc_low": max(auc - 1.96 * standard_error, 0),
        "auc_high": auc + 1.96 * standard_error,
    }
    return m, n, compute_rates(tp, fp, m - tp, n - fp), auc_values, p_value


def round_value(value, digits, rounding_mode="rounds"):
    value, unit = Decimal(f"{value:.14f}"), Decimal(1).scaleb(-digits)
    if rounding_mode == "rounds twice":
        value = value.quantize(unit / 10, ROUND_HALF_UP)
    return value.quantize(unit, ROUND_DOWN if rounding_mode == "truncates" else ROUND_HALF_UP)


def select_random_subset(rates, rng):
    return {key: value for key, value in rates.items() if rng.random() < 0.6} or rates


def generate_correct_report(rng):
    m, n, rates, auc_values, p_value = simulate_study(rng)
    digits, rounding_modes = int(rng.integers(2, 5)), ["rounds"] * 4 + ["rounds twice", "truncates"]
    numbers = select_random_subset(rates | {"prevalence": m / (m + n)}, rng) | auc_values
    report = {
        key: str(round_value(v, digits, rng.choice(rounding_modes))) for key, v in numbers.items()
    }
    report["p_value"] = "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
    return report | ({"cases": m, "controls": n} if rng.random() < 0.7 else {"total": m + n})


def is_flagged_by_peer(m, n, rates, tolerance):
    scores = {PEER_NAMES[key]: float(value) for key, value in rates.items()}
    result = check_1_testset_no_kfold({"p": m, "n": n}, scores, tolerance, prefilter_by_pairs=False)
    return result["inconsistency"]


def check_perturbed_rate(rng):
    """Shift one rate by 1 to 20 units of its last digit, and return which checkers flag it."""
    m, n, rates, auc_values, _ = simulate_study(rng)
    digits = int(rng.integers(2, 5))
    rates = {
        key: round_value(value, digits) for key, value in select_random_subset(rates, rng).items()
    }
    key, step = rng.choice(list(rates)), Decimal(int(rng.integers(1, 21))).scaleb(-digits)
    is_decrement = rates[key] >= step and (rng.random() < 0.5 or rates[key] + step > 1)
    rates[key] += -step if is_decrement else step
    printed = {"cases": m, "controls": n} | {key: str(value) for key, value in rates.items()}
    rocdist_result, result_with_auc = (
        check_reported(**printed, **extra_values)
        for extra_values in ({}, {"auc": f"{auc_values['auc']:.{digits}f}"})
    )
    peer, strict = (is_flagged_by_peer(m, n, rates, units * 10.0**-digits) for units in (1, 0.5))
    return {
        "mlscorecheck, allowing one unit in the last digit": peer,
        "of those, missed by rocdist": peer and bool(rocdist_result),
        "mlscorecheck, allowing half a unit": strict,
        "of those, passed by rocdist only if digits were cut off or rounded twice": (
            strict and bool(rocdist_result) and "cut off" in rocdist_result.reason
        ),
        "of those, passed by rocdist without remark": (
            strict and bool(rocdist_result) and "cut off" not in rocdist_result.reason
        ),
        "rocdist, from the rates": not rocdist_result,
        "rocdist, with the AUC": not result_with_auc,
    }


def check_auc_inconsistency(rng):
    """Check a report whose sensitivity is attainable but inconsistent with its AUC."""
    while True:
        m, n, rates, auc_values, _ = simulate_study(rng)
        tpr, tnr = rng.integers(m + 1) / m, float(rates["specificity"])
        if not tpr * tnr - 0.004 < auc_values["auc"] < 1 - (1 - tpr) * (1 - tnr) + 0.004:
            break
    rates = {"sensitivity": f"{tpr:.3f}", "specificity": f"{tnr:.3f}"}
    rocdist_result = check_reported(cases=m, controls=n, **rates, auc=f"{auc_values['auc']:.3f}")
    return {"mlscorecheck": is_flagged_by_peer(m, n, rates, 0.0005), "rocdist": not rocdist_result}


def time_large_report(rng, sizes_known):
    """Time `check_reported` for a million observations; one rate is wrong with probability 1/2."""
    m = int(10 ** rng.uniform(3, 5.8))
    tp, tn = int(m * rng.uniform(0.5, 0.99)), int((MILLION - m) * rng.uniform(0.5, 0.999))
    rates, digits = (
        select_random_subset(compute_rates(tp, MILLION - m - tn, m - tp, tn), rng),
        int(rng.integers(3, 5)),
    )
    if rng.random() < 0.5:
        rates[rng.choice(list(rates))] += Decimal(int(rng.integers(2, 21))).scaleb(-digits)
    sizes = {"cases": m, "controls": MILLION - m} if sizes_known else {"total": MILLION}
    start = time.process_time()
    result = check_reported(**sizes, **{key: f"{v:.{digits}f}" for key, v in rates.items()})
    return time.process_time() - start, "too many" in result.reason


def print_counts(title, counts):
    print(format_table_header(title, "Reports"))
    for name, count in counts.items():
        print(format_table_row(name, f"{count:,}"))
    print(flush=True)


def main():
    logging.disable(logging.INFO)
    rng = np.random.default_rng(0)
    verdicts = Counter(
        check_reported(**generate_correct_report(rng)).verdict for _ in range(REPORTS)
    )
    print_counts(f"{REPORTS:,} correct reports", {"contradicted": 0} | verdicts)
    for title, check_report, reports in (
        ("with one rate wrong, detected by", check_perturbed_rate, REPORTS),
        ("that only the AUC contradicts, detected by", check_auc_inconsistency, REPORTS // 10),
    ):
        outcomes = [check_report(rng) for _ in range(reports)]
        print_counts(f"{reports:,} {title}", {k: sum(f[k] for f in outcomes) for k in outcomes[0]})
    print(
        format_table_header(
            f"{LARGE_REPORTS} reports on a million", "Median", "Longest", "Undecided"
        )
    )
    for title, sizes_known in ("class sizes known", True), ("total known", False):
        runs = [time_large_report(rng, sizes_known) for _ in range(LARGE_REPORTS)]
        seconds, undecided = zip(*runs, strict=True)
        print(
            format_table_row(
                title,
                format_duration(np.median(seconds)),
                format_duration(max(seconds)),
                sum(undecided),
            )
        )


if __name__ == "__main__":
    main()
