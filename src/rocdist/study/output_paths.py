"""The paths of a study's output files, relative to the output directory."""

from collections.abc import Collection, Iterable
from typing import Any

from rocdist.analyses import ANALYSES
from rocdist.analyses.base import Analysis, Stage
from rocdist.config.model import DatasetConfig, StudyConfig

VERDICTS = "audit/claims.csv"
REPORT = "report.html"

TableColumns = dict[str, Collection[str]]
"""A mapping from each table's path to its columns, if they are known before the run."""


def get_dataset_directory(name: str) -> str:
    return f"datasets/{name}"


def get_table_path(name: str, stem: str) -> str:
    return f"{get_dataset_directory(name)}/{stem}.csv"


def list_figure_paths(directory: str, stems: Iterable[str]) -> list[str]:
    return [f"{directory}/{stem}.{suffix}" for stem in stems for suffix in ("pdf", "png")]


def get_splits_table_path(path: str) -> str:
    """Return the path of the table that has the rows of `path` for each repeated split."""
    return path.removesuffix(".csv") + "_splits.csv"


def select_analyses(study: StudyConfig, stage: Stage | None = None) -> dict[str, Analysis[Any]]:
    """Return the analyses that apply to at least one data set, optionally only for `stage`.

    Their files are written for every data set, because a Snakemake rule has a fixed output list.
    """
    return {
        name: analysis
        for name, analysis in ANALYSES.items()
        if stage in (None, analysis.stage)
        and any(map(analysis.is_applicable_to, study.datasets.values()))
    }


def list_stages(dataset: DatasetConfig) -> list[Stage]:
    return list(
        dict.fromkeys(
            analysis.stage for analysis in ANALYSES.values() if analysis.is_applicable_to(dataset)
        )
    )


def list_stage_tables(study: StudyConfig, name: str, stage: Stage) -> TableColumns:
    stage_analyses = select_analyses(study, stage).values()
    return {
        get_table_path(name, result_table.name): result_table.columns
        for analysis in stage_analyses
        for result_table in analysis.tables
    }


def list_dataset_figures(study: StudyConfig, name: str) -> list[str]:
    stems = (stem for analysis in select_analyses(study).values() for stem in analysis.figures)
    return list_figure_paths(get_dataset_directory(name), stems)


def list_study_tables(study: StudyConfig) -> TableColumns:
    """Return the paths and columns of the analysis tables of all data sets."""
    return {
        path: columns
        for name, dataset in study.datasets.items()
        for stage in list_stages(dataset)
        for path, columns in list_stage_tables(study, name, stage).items()
    }
