"""The ``rocdist`` command-line interface. Each subcommand imports its dependencies lazily."""

import io
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any
lazy from importlib.metadata import version

import typer
from typer.core import TyperCommand, TyperOption

from rocdist.commands import DEFAULT_STUDY_FILENAME
from rocdist.commands.audit import run_audit, write_claims_template
from rocdist.commands.init import write_config_template
from rocdist.commands.plan import plan_sample_size
from rocdist.errors import StudyError
lazy from rocdist.audit.claims import load_claims
lazy from rocdist.io.config_loader import load_study
lazy from rocdist.replication.layout import list_claim_tables
lazy from rocdist.report.terminal_summary import format_check_summary
lazy from rocdist.runner import paths, server
lazy from rocdist.runner.launch import has_fresh_outputs, run_snakemake
lazy from rocdist.study import bundled, output_paths

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

# Snakemake keeps only the last occurrence of each of these options.
_SNAKEMAKE_LIST_OPTIONS = {"--config": r"--config(=|$)|-C", "--configfile": r"--configfiles?(=|$)"}
_SNAKEMAKE_STUDY_ARGUMENT = re.compile(r"--configfile|(--config=|-C)?study=")

DownloadOption = Annotated[
    bool, typer.Option("--download", help="Download the data even if a copy is bundled.")
]


def _show_version(is_requested: bool) -> None:
    if is_requested:
        print("rocdist", version("rocdist"))
        raise typer.Exit


@app.callback()
def configure_cli(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Run ROC analyses, hypothesis tests and audits from a config file.

    \b
    Your own data:  rocdist init data.csv --outcome status --positive ill
                    rocdist run study.yaml
    Sample size:    rocdist plan --auc 0.75 --power 0.9
    Audit a paper:  rocdist claims, then rocdist audit claims.yaml
    Replication:    rocdist run
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A column name may contain characters outside the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")


@contextmanager
def _exit_on_user_error() -> Iterator[None]:
    """Print a `StudyError` or `OSError` as one message with no traceback, and exit with code 2."""
    try:
        yield
    except StudyError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    else:
        return
    print(message, file=sys.stderr)
    raise typer.Exit(2)


class _StrictCommand(TyperCommand):
    """A command that rejects a repeated single-value option. Typer would keep the last value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, occurrences = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(occurrences).items():
            takes_one_value = isinstance(option, TyperOption) and not (
                option.multiple or option.is_flag
            )
            if takes_one_value and count > 1:
                is_list = "," in (option.metavar or "")
                remedy = "with its values separated by commas" if is_list else "with one value"
                ctx.fail(f"{option.opts[0]} is given {count} times. Specify it once, {remedy}.")
        return super().parse_args(ctx, args)


class _PassthroughCommand(_StrictCommand):
    """A command that reserves the arguments after ``--`` for Snakemake, without parsing them."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        separator_index = args.index("--") if "--" in args else len(args)
        ctx.meta["snakemake_arguments"] = args[separator_index + 1 :]
        for name, pattern in _SNAKEMAKE_LIST_OPTIONS.items():
            count = sum(
                bool(re.match(pattern, argument)) for argument in args[separator_index + 1 :]
            )
            if count > 1:
                ctx.fail(f"{name} is given {count} times. Specify it once, followed by all values.")
        return super().parse_args(ctx, args[:separator_index])


@app.command("run", cls=_PassthroughCommand)
@_exit_on_user_error()
def run_workflow(
    context: typer.Context,
    config: Annotated[
        Path | None,
        typer.Argument(
            help="The study's config file. Default: config/config.yaml in a clone, or else the "
            "paper's.",
            show_default=False,
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The output directory.")] = Path(
        "results"
    ),
    cores: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Number of cores.  [default: all]")
    ] = None,
    download: DownloadOption = False,
    slurm: Annotated[bool, typer.Option("--slurm", help="Submit the jobs to Slurm.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show Snakemake's messages.")] = False,
) -> None:
    """Run a study, and write its tables, figures and report.

    Only outdated results are recomputed. Arguments after -- are passed to Snakemake, as in
    `rocdist run study.yaml -- --config seed=2` or `rocdist run -- --dry-run`.
    """
    os.environ.update(paths.get_cache_environment(out))
    # Starting early lets the server import its libraries while Snakemake starts.
    server.start_server()

    snakemake_arguments: list[str] = context.meta["snakemake_arguments"]
    if not config and not any(map(_SNAKEMAKE_STUDY_ARGUMENT.match, snakemake_arguments)):
        config = bundled.find_default_config(Path.cwd())
        print("Config:", config, file=sys.stderr)
        if Path(DEFAULT_STUDY_FILENAME).exists():
            print(f"To run your study: rocdist run {DEFAULT_STUDY_FILENAME}", file=sys.stderr)
    if config:
        load_study(config)
    options = ["--profile", str(bundled.SLURM_PROFILE)] if slurm else []
    if cores or not slurm:
        options.append(f"--cores={cores or 'all'}")
    failure = run_snakemake(
        config, out, options + snakemake_arguments, download=download, verbose=verbose
    )
    if failure:
        print(failure.message, file=sys.stderr)
        raise typer.Exit(failure.exit_code)
    if has_fresh_outputs(out):
        print((out / paths.SUMMARY_TEXT).read_text(encoding="utf-8"))
        print("Report:", out / output_paths.REPORT)
    elif not verbose:
        print("The report was not rewritten. Snakemake's log:", out / paths.SNAKEMAKE_LOG)


def validate_study(
    config: Annotated[Path, typer.Argument(help="The study's config file.")],
    download: DownloadOption = False,
) -> None:
    """Validate a config, its data and its claims.

    Prints each score's counts and AUC, and writes no files.
    """
    from rocdist.study.check import check_study

    study = load_study(config)
    load_claims(study, list_claim_tables(study))
    print(format_check_summary(study, check_study(study, download=download)))


_SUBCOMMANDS: dict[str, Callable[..., None]] = {
    "init": write_config_template,
    "check": validate_study,
    "plan": plan_sample_size,
    "claims": write_claims_template,
    "audit": run_audit,
}
for command_name, command in _SUBCOMMANDS.items():
    app.command(command_name, cls=_StrictCommand)(_exit_on_user_error()(command))
