"""Measure how often the audit contradicts pROC's correct results, and detects injected errors.

Needs R with pROC, and takes about 20 minutes. `python audit_fairness.py FILE` caches pROC's
results in FILE. Prints a Markdown table.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from compare_proc import generate_sample
from scipy.stats import norm
from tables import format_table_header, format_table_row

from rocdist.audit.evaluation import audit_study
from rocdist.io.config_loader import load_study
from rocdist.study.check import fetch_and_prepare_dataset
from rocdist.study.output_paths import list_study_tables
from rocdist.study.outputs import Outputs
from rocdist.study.tabulate import tabulate_stage

SAMPLES, RESAMPLES = 200, 1000
A, PAIR = {"marker": "a"}, {"marker": "a", "versus": "b"}
AUC_CELL = "summary", A, "auc"
OPERATING_POINT_ROW = "operating_points", A | {"method": "empirical"}
CUTOFF_ROW = "cutoffs", A | {"criterion": "youden"}
DELONG = "tests", PAIR | {"test": "delong"}
# Title, whether pROC resamples, and the cell. No claim names its method or its resamples.
CLAIMS = {
    "area": ("AUC", False, *AUC_CELL),
    "delong_interval": ("DeLong's interval", False, *AUC_CELL),
    "partial_area": ("Partial AUC", False, *OPERATING_POINT_ROW, "partial_auc"),
    "rate": ("Sensitivity at a specificity", False, *OPERATING_POINT_ROW, "tpr"),
    "cutoff": ("Best cut-off", False, *CUTOFF_ROW, "threshold"),
    "sensitivity": ("Sensitivity at the cut-off", False, *CUTOFF_ROW, "sensitivity"),
    "delong_test": ("DeLong's test", False, *DELONG, "p_value"),
    "difference_interval": ("DeLong's interval for the difference", False, *DELONG, "difference"),
    "unpaired_test": ("Unpaired DeLong test", False, "subgroup_tests", A, "p_value"),
    "bootstrap_interval": ("Bootstrap interval, AUC", True, *AUC_CELL),
    "partial_interval": (
        "Bootstrap interval, partial AUC",
        True,
        *OPERATING_POINT_ROW,
        "partial_auc",
    ),
    "rate_interval": (
        "Bootstrap interval, sensitivity at a specificity",
        True,
        *OPERATING_POINT_ROW,
        "tpr",
    ),
    "cutoff_interval": (
        "Bootstrap interval, best cut-off",
        True,
        *("accuracy", A | {"rule": "youden"}, "threshold"),
    ),
    "sensitivity_interval": (
        "Bootstrap interval, sensitivity at the cut-off",
        True,
        *CUTOFF_ROW,
        "sensitivity",
    ),
    "bootstrap_test": ("Bootstrap test, AUCs", True, *DELONG, "p_value"),
    "partial_test": (
        "Bootstrap test, partial AUCs",
        True,
        *("comparisons", PAIR | {"quantity": "partial_auc"}, "p_value"),
    ),
    "venkatraman_test": (
        "Venkatraman's test",
        True,
        *("tests", PAIR | {"test": "venkatraman"}, "p_value"),
    ),
}
STUDY = {
    "fpr": [0.2],
    "tests": ["delong", "venkatraman"],
    "claims": "claims.yaml",
    "datasets": {
        "s": {
            "path": "sample.csv",
            "outcome": {"column": "y", "positive": "1"},
            "scores": ["a", "b"],
            "subgroups": ["group"],
        }
    },
}


def run_proc(directory, results):
    if not results.exists():
        pd.concat(map(generate_sample, range(SAMPLES))).to_csv(directory / "all.csv", index=False)
        script = Path(__file__).with_suffix(".R")
        subprocess.run(
            ["Rscript", script, directory / "all.csv", results, str(RESAMPLES)], check=True
        )
    return pd.read_csv(results).groupby(["sample", "quantity"]).value.agg(list)


def inject_error(quantity, values, standard_error, rng):
    """Shift the estimate, or one confidence limit, by two standard errors in a random direction.

    For a test, shift z by 2, towards 0 if the other direction would give p < 0.001.
    """
    step = rng.choice([-2, 2])
    if quantity.endswith("test"):
        z = min(norm.isf(values[0] / 2), 10)
        return [2 * norm.sf(abs(z + (step if z + 2 < norm.isf(0.0005) else -2)))]
    perturbed = list(values)
    perturbed[rng.integers(len(values))] += step * standard_error
    return perturbed


def format_reported(quantity, values):
    if quantity.endswith("test"):
        return "<0.001" if values[0] < 0.001 else f"{values[0]:.3f}"
    return " to ".join(f"{value:.4f}" for value in values)


def generate_claims(proc_results, rng):
    for quantity, (_, _, table, row, column) in CLAIMS.items():
        *values, standard_error = proc_results[quantity]
        if not np.isfinite(values).all():
            continue
        cell = {"table": f"datasets/s/{table}.csv", "row": dict(row), "column": column}
        correct = format_reported(quantity, values)
        yield {"id": f"{quantity} right", "printed": correct, **cell}
        if 0 < standard_error < np.inf:
            erroneous = format_reported(
                quantity, inject_error(quantity, values, standard_error, rng)
            )
            if erroneous != correct:
                yield {"id": f"{quantity} wrong", "printed": erroneous, **cell}


def audit_sample(sample_index, proc_results, directory):
    generate_sample(sample_index).to_csv(directory / "sample.csv", index=False)
    (directory / "study.yaml").write_text(yaml.safe_dump(STUDY))
    claims = list(generate_claims(proc_results, np.random.default_rng(sample_index)))
    (directory / "claims.yaml").write_text(yaml.safe_dump(claims))
    study = load_study(directory / "study.yaml")
    data = fetch_and_prepare_dataset(study, "s")
    outputs = Outputs(study)
    for stage in "estimate", "test":
        tables = tabulate_stage(stage, data, study, "s")
        outputs.in_memory |= {f"datasets/s/{stem}.csv": table for stem, table in tables.items()}
    table = audit_study(outputs, list_study_tables(study), lambda name: data)
    table[["quantity", "kind"]] = table["id"].str.split(expand=True)
    return table.assign(sample=sample_index)


def format_summary_row(title, claims):
    correct, erroneous = (claims.verdict[claims.kind == kind] for kind in ("right", "wrong"))
    false_contradictions, detection_rate = (
        (correct == "contradicted").sum(),
        (erroneous == "contradicted").mean(),
    )
    other_verdicts = (~correct.isin(["reproduced", "consistent", "contradicted"])).sum()
    return format_table_row(
        title,
        f"{len(correct):,}",
        false_contradictions,
        other_verdicts,
        f"{len(erroneous):,}",
        f"{detection_rate:.1%}",
    )


def main():
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        proc_results = run_proc(
            directory, Path(sys.argv[1]) if sys.argv[1:] else directory / "proc.csv"
        )
        sample_indices = proc_results.index.unique("sample")
        claims = pd.concat(
            audit_sample(sample_index, proc_results[sample_index], directory)
            for sample_index in sample_indices
        )
    titles = "Correct", "Contradicted", "Otherwise not passed", "Injected errors", "Contradicted"
    print(format_table_header("pROC's number", *titles))
    for quantity, (title, *_) in CLAIMS.items():
        print(format_summary_row(title, claims[claims.quantity == quantity]))
    resampled = claims.quantity.map(lambda quantity: CLAIMS[quantity][1])
    print(format_summary_row("**Not resampled**", claims[~resampled]))
    print(format_summary_row("**Resampled**", claims[resampled]))
    print(format_summary_row("**All**", claims))
    return claims


if __name__ == "__main__":
    main()
