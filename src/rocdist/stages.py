"""The stages of a study, as functions from their dependencies' outputs to new outputs.

`run_study` calls them sequentially in memory. Each Snakemake rule calls one of them, and
`rocdist.steps` loads its inputs and saves its outputs. Reading the data is not a stage, because its
input is a user's file or DataFrame.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import get_args

lazy from pandas import DataFrame

from rocdist.analyses.base import Stage
from rocdist.config.model import StudyConfig
from rocdist.replication.layout import list_claim_tables
from rocdist.runner import paths
from rocdist.runner.plan import Job, JobPlan
from rocdist.study import output_paths
from rocdist.study.outputs import Output, Outputs
lazy from rocdist.audit.claims import load_claims
lazy from rocdist.audit.evaluation import audit_study
lazy from rocdist.data.dataset import Dataset
lazy from rocdist.replication import figures, typeset
lazy from rocdist.replication.applications import build_application_tables
lazy from rocdist.replication.checked_statements import check_papers
lazy from rocdist.replication.examples import build_example_tables
lazy from rocdist.replication.sections import build_paper_sections
lazy from rocdist.report import page, parts, terminal_summary
lazy from rocdist.report.dataset import DatasetResults
lazy from rocdist.report.figure_layout import render_figures
lazy from rocdist.study.tabulate import tabulate_stage
lazy from rocdist.study.training import scoring

type NewOutputs = Mapping[str, Output]


@dataclass(frozen=True)
class JobContext:
    """The arguments of a stage: the job plan, the job, upstream outputs and the core count."""

    plan: JobPlan
    job: Job
    outputs: Outputs
    core_count: int

    @property
    def study(self) -> StudyConfig:
        return self.plan.study

    @property
    def dataset_name(self) -> str:
        return self.job.wildcards["dataset"]

    def get_prepared_dataset(self) -> Dataset:
        return self.outputs.get_dataset(paths.PREPARED_DATA.format(dataset=self.dataset_name))

    def get_scored_dataset(self, name: str) -> Dataset:
        return self.outputs.get_dataset(paths.SCORED_DATA.format(dataset=name))


def run_stage(context: JobContext) -> NewOutputs:
    """Compute the outputs of `context.job`, by their path relative to the output directory."""
    return _STAGES[context.job.step](context)


def _validate_claims(context: JobContext) -> NewOutputs:
    load_claims(context.study, list_claim_tables(context.study))
    return {paths.VALIDATION_FLAG: b""}


def _score_main_split(context: JobContext) -> NewOutputs:
    name = context.dataset_name
    scored_dataset = scoring.score_dataset(
        context.get_prepared_dataset(), context.study, name, context.core_count
    )
    return {
        paths.SCORED_DATA.format(dataset=name): scored_dataset,
        output_paths.get_table_path(name, "scores"): scoring.build_score_table(scored_dataset),
    }


def _score_repeated_splits(context: JobContext) -> NewOutputs:
    wildcards = context.job.wildcards
    splits = range(int(wildcards["first"]), int(wildcards["last"]) + 1)
    prepared_dataset, name = context.get_prepared_dataset(), context.dataset_name
    batch = scoring.score_splits(prepared_dataset, context.study, name, splits)
    return {paths.SPLIT_BATCH.format(**wildcards): batch}


def _run_analyses(stage: Stage, context: JobContext) -> NewOutputs:
    name = context.dataset_name
    dependencies = (context.plan.jobs[job_name] for job_name in context.job.dependencies)
    batches = (
        context.outputs.get_score_batch(*job.outputs)
        for job in dependencies
        if job.step == "score_splits"
    )
    tables = tabulate_stage(stage, context.get_scored_dataset(name), context.study, name, batches)
    return _key_tables_by_path(tables, output_paths.get_dataset_directory(name))


def _draw_dataset_figures(context: JobContext) -> NewOutputs:
    name = context.dataset_name
    drawings = parts.list_figures(DatasetResults(context.outputs, name))
    return render_figures(drawings, output_paths.get_dataset_directory(name), context.core_count)


def _compute_paper_examples(context: JobContext) -> NewOutputs:
    return _key_tables_by_path(build_example_tables(), "tables")


def _compute_paper_applications(context: JobContext) -> NewOutputs:
    return _key_tables_by_path(
        build_application_tables(context.outputs, context.get_scored_dataset), "tables"
    )


def _check_paper_statements(context: JobContext) -> NewOutputs:
    return _key_tables_by_path(check_papers(context.study.seed), "tables")


def _draw_paper_figures(context: JobContext) -> NewOutputs:
    images = render_figures(figures.list_figures(context.outputs), "figures")
    return images | typeset.typeset_tables(context.outputs)


def _audit_claims(context: JobContext) -> NewOutputs:
    tables = list_claim_tables(context.study)
    return {output_paths.VERDICTS: audit_study(context.outputs, tables, context.get_scored_dataset)}


def _render_report(context: JobContext) -> NewOutputs:
    outputs = context.outputs
    return {
        output_paths.REPORT: page.render_report(
            outputs, context.job.sources, build_paper_sections(outputs)
        ).encode(),
        paths.SUMMARY_TEXT: terminal_summary.format_run_summary(outputs).encode(),
    }


def _key_tables_by_path(tables: Mapping[str, DataFrame], directory: str) -> NewOutputs:
    return {f"{directory}/{stem}.csv": table for stem, table in tables.items()}


# The keys are the names of the workflow's rules.
_STAGES: dict[str, Callable[[JobContext], NewOutputs]] = {
    "check": _validate_claims,
    "score": _score_main_split,
    "score_splits": _score_repeated_splits,
    **{stage: partial(_run_analyses, stage) for stage in get_args(Stage)},
    "draw": _draw_dataset_figures,
    "paper_examples": _compute_paper_examples,
    "paper_applications": _compute_paper_applications,
    "paper_statements": _check_paper_statements,
    "draw_paper": _draw_paper_figures,
    "audit": _audit_claims,
    "page": _render_report,
}
