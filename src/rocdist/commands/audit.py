"""The ``audit`` and ``claims`` subcommands, which load neither Snakemake nor compiled code."""

import os
import shlex
import textwrap
from pathlib import Path
from typing import Annotated

import typer
lazy from pandas import DataFrame

from rocdist.commands import create_option
from rocdist.errors import StudyError, prefix_errors
lazy from rocdist.audit.claim_templates import build_claims_template, build_reported_template
lazy from rocdist.audit.claims import ClaimsFile
lazy from rocdist.audit.evaluation import evaluate_claims
lazy from rocdist.audit.review import read_review
lazy from rocdist.audit.verdicts import FAILED_VERDICTS, format_verdict_counts
lazy from rocdist.data.names import format_truncated_list, quote_value
lazy from rocdist.io.config_loader import load_study, load_yaml
lazy from rocdist.io.files import compute_sha256
lazy from rocdist.report.page import render_audit
lazy from rocdist.study import output_paths
lazy from rocdist.study.results import write_table

_MAX_LISTED_CLAIMS = 20
_CHECKSUM_FILE = ".rocdist/audited.txt"


def run_audit(
    file: Annotated[
        Path, typer.Argument(help="A claims file, or a table with one row for each study.")
    ],
    out: Annotated[
        Path | None, create_option("DIR", "Output directory for a CSV and a report.")
    ] = None,
    sheet: Annotated[
        str | None, create_option("NAME", "The worksheet, if it is ambiguous.")
    ] = None,
    decimal: Annotated[
        str | None, create_option("MARK", "The decimal mark, if it is ambiguous.")
    ] = None,
    separator: Annotated[
        str | None, create_option("MARK", "The separator, if not detected.")
    ] = None,
    encoding: Annotated[str | None, create_option("NAME", "The encoding, if not detected.")] = None,
) -> None:
    """Check published numbers for consistency, without the data.

    Tests whether each report's counts, rates, likelihood ratios, AUC, confidence interval and
    p-value are mutually consistent, and recovers its 2 x 2 table. To evaluate claims against
    data, use `rocdist run`.
    """
    if file.suffix.lower() in (".yaml", ".yml"):
        entered_claims, ignored_columns = load_yaml(file, ClaimsFile).non_blank_claims, list[str]()
    else:
        read_options = {
            "sheet": sheet,
            "decimal": decimal,
            "separator": separator,
            "encoding": encoding,
        }
        entered_claims, ignored_columns = read_review(file, **read_options)
    if not entered_claims:
        raise StudyError(
            f"{file.name} contains no reported values. Enter the values printed in the paper."
        )
    with prefix_errors(file.name):
        verdicts = evaluate_claims(entered_claims)
    if out:
        _write_outputs(verdicts, file, out)
    _print_verdicts(verdicts)
    if ignored_columns:
        print("Columns not read:", format_truncated_list(map(quote_value, ignored_columns)))
    print(format_verdict_counts(verdicts["verdict"]))
    print(f"Report: {out / 'report.html'}" if out else "For a table and a page, add --out DIR.")


def _print_verdicts(verdicts: DataFrame) -> None:
    listed_claims = verdicts[
        verdicts["verdict"].isin(FAILED_VERDICTS) | (len(verdicts) <= _MAX_LISTED_CLAIMS)
    ]
    for claim in listed_claims.to_dict("records"):
        claim_id = "".join(filter(str.isprintable, claim["id"]))
        print(f"{claim_id}: {claim['verdict']}")
        print(textwrap.fill(claim["reason"], 100, initial_indent="  ", subsequent_indent="  "))


def _write_outputs(verdicts: DataFrame, input_path: Path, output_directory: Path) -> None:
    """Write the verdict table and the HTML report to `output_directory`.

    An existing file is overwritten only if its checksum shows that it is the unedited output of an
    earlier audit, and it is not `input_path`.
    """
    table_path, report_path = (
        output_directory / output_paths.VERDICTS,
        output_directory / output_paths.REPORT,
    )
    checksum_path = output_directory / _CHECKSUM_FILE
    checksums = (
        checksum_path.read_text("ascii", "replace").split() if checksum_path.is_file() else []
    )
    for path in table_path, report_path:
        if os.path.lexists(path) and (
            compute_sha256(path) not in checksums or path.samefile(input_path)
        ):
            raise StudyError(
                f"{path} was edited, or not written by `rocdist audit`, and would be replaced. "
                "Move it, or specify another output directory with --out."
            )
    for path in table_path, checksum_path:
        path.parent.mkdir(parents=True, exist_ok=True)
    write_table(verdicts, table_path)
    report_path.write_bytes(render_audit(verdicts, input_path).encode())
    checksum_path.write_text(
        f"{compute_sha256(table_path)}\n{compute_sha256(report_path)}\n", "ascii"
    )


def write_claims_template(
    config: Annotated[
        Path | None,
        typer.Argument(help="The study config, if the data are available.", show_default=False),
    ] = None,
    output: Annotated[
        Path | None, create_option("FILE", "By default the config's `claims`, or claims.yaml.")
    ] = None,
) -> None:
    """Write a claims file template. An existing file is never overwritten.

    With a config, the template has a claim for each commonly reported result. Without one, it
    lists the values that `rocdist audit` checks without data.
    """
    study = load_study(config) if config else None
    directory = config.parent if config else Path()
    path = output or (study and study.claims) or directory / "claims.yaml"
    if os.path.lexists(path):
        raise StudyError(f"{path} already exists. Specify another path with --output.")
    text = build_claims_template(study) if study else build_reported_template()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    print(f"Wrote {path}. Enter the values printed in the paper.")
    if study and study.claims != path.resolve():
        print(f"Add this line to {config}: claims: {os.path.relpath(path, directory)}")
    print("Next:", shlex.join(["rocdist", "run" if config else "audit", str(config or path)]))
