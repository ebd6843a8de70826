"""Compare rocdist with pROC on random samples, with and without ties. Needs R and pROC.

Prints a Markdown table, and fails if a value that both compute differs by more than 1e-9.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from tables import format_table_header, format_table_row

import rocdist

SAMPLES = 400
TOLERANCE = 1e-9
TITLES = {
    "area": "AUC",
    "variance": "DeLong's variance",
    "interval": "DeLong's interval",
    "partial_area": "Partial AUC, FPR 0.05 to 0.3",
    "standardized": "Standardized partial AUC (McClish)",
    "tpr": "TPR at two FPRs",
    "paired": "Paired DeLong: statistic, p-value, interval",
    "unpaired": "Unpaired DeLong, `wald`: statistic, df, p-value",
    "binormal": "Binormal coefficients",
    "bandwidth": "Kernel bandwidth",
    "kernel_area": "Kernel AUC",
    "youden": "Best cut-offs, Youden",
    "top_left": "Best cut-offs, top left",
    "weighted_youden": "Best cut-offs, Youden with cost 2 and prevalence 0.2",
}
CUTOFFS = {
    "youden": {},
    "top_left": {"method": "top_left"},
    "weighted_youden": {"cost": 2, "prevalence": 0.2},
}


def generate_sample(sample_index):
    """Draw two correlated markers on 10 to 500 rows per class, seeded by `sample_index`.

    For an odd `sample_index`, the scores have 3 to 20 levels.
    """
    rng = np.random.default_rng(sample_index)
    y = np.repeat([0, 1], np.exp(rng.uniform(np.log(10), np.log(500), 2)).astype(int))
    noise = rng.normal(size=(2, y.size)) + rng.normal(size=y.size)
    scores = noise * np.where(y, rng.uniform(0.5, 2), 1) + rng.uniform(0, 2.5, (2, 1)) * y
    if sample_index % 2:
        scores = np.digitize(scores, np.linspace(-1, 2.5, rng.integers(2, 20)))
    # Six decimals pass through a text file into R unchanged.
    a, b = scores.round(6)
    return pd.DataFrame(
        {"sample": sample_index, "y": y, "a": a, "b": b, "group": np.arange(y.size) % 2}
    )


def compute_rocdist_results(sample):
    y, a, in_first_group = sample.y, sample.a, sample.group == 1
    curve, kernel = rocdist.roc(y, a), rocdist.roc(y, a, "kernel")
    interval = rocdist.auc_interval(y, a, "delong")
    paired = rocdist.delong_test(y, a, sample.b)
    unpaired = rocdist.delong_test(
        y[in_first_group],
        a[in_first_group],
        sample.b[~in_first_group],
        y_true_b=y[~in_first_group],
        method="wald",
    )
    results = {
        "area": curve.area,
        "variance": interval.standard_error**2,
        "interval": [interval.low, interval.high],
        "partial_area": curve.partial_area(0.05, 0.3),
        "standardized": curve.partial_area(0.05, 0.3, standardized=True),
        "tpr": curve([0.097, 0.493]),
        "paired": [paired.statistic, paired.pvalue, paired.low, paired.high],
        "unpaired": [unpaired.statistic, unpaired.df, unpaired.pvalue],
        "bandwidth": kernel.bandwidth,
        "kernel_area": kernel.area,
    }
    try:
        binormal = rocdist.roc(y, a, "binormal")
        results["binormal"] = [binormal.a / binormal.b, -1 / binormal.b]
    except ValueError:
        results["binormal"] = np.nan
    for name, options in CUTOFFS.items():
        cutoffs = rocdist.best_thresholds(y, a, n_resamples=2, rng=0, **options)
        results[name] = [cutoff.sensitivity for cutoff in cutoffs] + [
            cutoff.specificity for cutoff in cutoffs
        ]
    return results


def compute_proc_results(samples):
    with tempfile.TemporaryDirectory() as directory:
        data, results = Path(directory, "samples.csv"), Path(directory, "results.csv")
        pd.concat(samples).to_csv(data, index=False)
        command = ["Rscript", Path(__file__).with_suffix(".R"), data, results]
        version = subprocess.check_output(command, text=True)
        table = pd.read_csv(results)
    return version, table.groupby(["sample", "quantity"]).value.agg(list)


def compare_values(quantity, rocdist_values, proc_values):
    """Return the maximum absolute difference, or the reason why the values are not comparable."""
    rocdist_values, proc_values = np.atleast_1d(rocdist_values), np.array(proc_values)
    if np.isnan(proc_values).any():
        return "neither has a value" if np.isnan(rocdist_values).any() else "pROC has no value"
    if np.isnan(rocdist_values).any():
        return "rocdist raises an error"
    if quantity in CUTOFFS and rocdist_values.size != proc_values.size:
        rocdist_values, proc_values = (
            set(zip(*v.round(12).reshape(2, -1), strict=True))
            for v in (rocdist_values, proc_values)
        )
        if proc_values - {(0, 1)} <= rocdist_values:
            return (
                "pROC drops a tied optimum"
                if rocdist_values - proc_values
                else "pROC adds an infinite threshold"
            )
        return np.inf
    return np.abs(rocdist_values - proc_values).max()


def main():
    samples = [generate_sample(sample_index) for sample_index in range(SAMPLES)]
    version, proc_values = compute_proc_results(samples)
    rocdist_values = [compute_rocdist_results(sample) for sample in samples]
    print(
        format_table_header("Quantity", "Samples compared", "Largest difference", "Other samples")
    )
    failed = []
    for quantity, title in TITLES.items():
        outcomes = [
            compare_values(quantity, rocdist_values[i][quantity], proc_values[i, quantity])
            for i in range(SAMPLES)
        ]
        differences = [outcome for outcome in outcomes if not isinstance(outcome, str)]
        reasons = pd.Series([outcome for outcome in outcomes if isinstance(outcome, str)])
        exclusions = "; ".join(
            f"{count}: {reason}" for reason, count in reasons.value_counts().items()
        )
        print(
            format_table_row(
                title,
                len(differences),
                f"{max(differences):.0e}" if max(differences) else 0,
                exclusions,
            )
        )
        if (
            max(differences) > TOLERANCE and quantity != "kernel_area"
        ):  # pROC approximates it on a grid.
            failed.append(title)
    print(f"\n{SAMPLES} samples, pROC {version}.")
    if failed:
        raise SystemExit(f"Differs from pROC: {', '.join(failed)}")


if __name__ == "__main__":
    main()
