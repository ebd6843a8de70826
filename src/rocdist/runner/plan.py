"""The job graph of a study, with each job's dependencies, outputs and fingerprint."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import get_args

from pydantic import BaseModel

from rocdist.analyses.base import Stage
from rocdist.config.model import StudyConfig
from rocdist.replication import layout as paper
from rocdist.runner import paths
from rocdist.runner.fingerprints import (
    compute_checksum,
    hash_layer,
    hash_values,
    serialize_classifier_versions,
    serialize_data_settings,
    serialize_settings,
    serialize_view_settings,
)
from rocdist.study import output_paths

SPLITS_PER_BATCH = 5


def get_output_patterns(study: StudyConfig) -> dict[str, list[str]]:
    """Return the output path patterns of each step, keyed by the name of its Snakemake rule."""
    wildcard = "{dataset}"
    return {
        "download": [paths.DOWNLOADED_FILE],
        "prepare": [paths.PREPARED_DATA],
        "check": [paths.VALIDATION_FLAG],
        "score": [paths.SCORED_DATA, output_paths.get_table_path(wildcard, "scores")],
        "score_splits": [paths.SPLIT_BATCH],
        **{
            stage: list(output_paths.list_stage_tables(study, wildcard, stage))
            for stage in get_args(Stage)
        },
        "draw": output_paths.list_dataset_figures(study, wildcard),
        **paper.TABLES,
        "draw_paper": paper.RENDERED_FILES,
        "audit": [output_paths.VERDICTS],
        "page": [output_paths.REPORT, paths.SUMMARY_TEXT],
    }


class Job(BaseModel, frozen=True, defer_build=True):
    """One execution of a step, for specific wildcard values."""

    step: str
    wildcards: dict[str, str]
    outputs: list[str]
    dependencies: list[str]
    """The names of the jobs that this job depends on."""
    sources: dict[Path, str]
    """The data and claims files that the job reads, with their checksums at the run's start."""
    fingerprint: str
    """A hash of the job's code, settings and sources, and of its dependencies' fingerprints."""

    @property
    def name(self) -> str:
        return format_job_name(self.step, self.wildcards)


def format_job_name(step: str, wildcards: Mapping[str, str]) -> str:
    """Return a job's name, such as "estimate/ward", which is also a valid relative path."""
    return "/".join([step, *(wildcards[key] for key in sorted(wildcards))])


class JobPlan(BaseModel, frozen=True, defer_build=True):
    """A study and its jobs in topological order. Jobs receive it as a JSON file."""

    study: StudyConfig
    download: bool
    jobs: dict[str, Job]

    @cached_property
    def outputs(self) -> list[str]:
        return [path for job in self.jobs.values() for path in job.outputs]


def build_plan(study: StudyConfig, *, download: bool = False) -> JobPlan:
    jobs = _JobCollector(get_output_patterns(study))
    for name in study.datasets:
        _add_dataset_jobs(jobs, study, name, download=download)
    if study.paper:
        _add_paper_jobs(jobs, study, [study.paper.classifiers, study.paper.biomarkers])
    claims = [study.claims] if study.claims else []
    if claims:
        tables = set(paper.list_claim_tables(study))
        audit_dependencies = [
            name for name, job in jobs.by_name.items() if tables.intersection(job.outputs)
        ]
        audit_dependencies += [f"score/{name}" for name in study.datasets]
        jobs.add_job("audit", audit_dependencies, [hash_layer("audit")], claims)
    result_jobs = list(jobs.by_name)
    config_json = study.model_dump_json()
    check_job = jobs.add_job(
        "check", [f"prepare/{name}" for name in study.datasets], [config_json], claims
    )
    # The report lists the checksum of every source file, so it depends on all of them.
    source_paths = [path for job in jobs.by_name.values() for path in job.sources]
    jobs.add_job(
        "page", [*result_jobs, check_job], [hash_layer("report"), config_json], source_paths
    )
    return JobPlan(study=study, download=download, jobs=jobs.by_name)


class _JobCollector:
    def __init__(self, output_patterns: Mapping[str, list[str]]) -> None:
        self._output_patterns = output_patterns
        self.by_name: dict[str, Job] = {}
        self._compute_checksum = cache(compute_checksum)

    def add_job(
        self,
        step: str,
        dependencies: Sequence[str],
        fingerprint_parts: Sequence[str],
        source_paths: Sequence[Path] = (),
        **wildcards: str,
    ) -> str:
        """Add a job for `step` and `wildcards`, and return its name.

        `dependencies` are the names of its upstream jobs, and `source_paths` are the data and
        claims files that it reads. `fingerprint_parts` holds the code hashes and settings that
        determine its outputs.
        """
        sources = {path: self._compute_checksum(path) for path in source_paths}
        dependency_fingerprints = [self.by_name[name].fingerprint for name in dependencies]
        parts = [
            format_job_name(step, wildcards),
            *fingerprint_parts,
            *sources.values(),
            *dependency_fingerprints,
        ]
        job = Job(
            step=step,
            wildcards=wildcards,
            outputs=[pattern.format(**wildcards) for pattern in self._output_patterns[step]],
            dependencies=list(dependencies),
            sources=sources,
            fingerprint=hash_values(parts),
        )
        self.by_name[job.name] = job
        return job.name


def _add_dataset_jobs(
    jobs: _JobCollector, study: StudyConfig, name: str, *, download: bool
) -> None:
    dataset, add_job = study.datasets[name], partial(jobs.add_job, dataset=name)
    download_jobs, source_paths = [], []
    for key, source in dataset.sources.items():
        if source.path:
            source_paths.append(source.path)
        elif source.url:
            download_settings = [
                serialize_settings(source, "url", "sha256", "member"),
                str(download),
            ]
            download_jobs.append(
                add_job("download", [], download_settings, source=key, filename=source.filename)
            )
    prepare_parts = [
        hash_layer("study"),
        serialize_classifier_versions(dataset),
        serialize_data_settings(dataset),
    ]
    prepare_job = add_job("prepare", download_jobs, prepare_parts, source_paths)
    seed = serialize_settings(study, "seed")
    score_job = add_job("score", [prepare_job], [seed])
    batch_jobs = [
        add_job("score_splits", [prepare_job], [seed], first=str(first), last=str(last))
        for first in range(1, dataset.splits + 1, SPLITS_PER_BATCH)
        for last in [min(first + SPLITS_PER_BATCH - 1, dataset.splits)]
    ]

    analysis_jobs = {}
    for stage in output_paths.list_stages(dataset):
        dependencies = [score_job, *batch_jobs] if stage == "spread" else [score_job]
        analysis_settings = (
            analysis.settings.from_config(study, dataset)
            for analysis in output_paths.select_analyses(study, stage).values()
        )
        fingerprint_parts = [
            serialize_view_settings(dataset),
            *(section.model_dump_json() for section in analysis_settings),
        ]
        analysis_jobs[stage] = add_job(stage, dependencies, fingerprint_parts)
    # No figure uses a hypothesis test, so "draw" does not depend on "test", the slowest job.
    draw_dependencies = [job for stage, job in analysis_jobs.items() if stage != "test"]
    add_job("draw", draw_dependencies, [hash_layer("report")])


def _add_paper_jobs(jobs: _JobCollector, study: StudyConfig, dataset_names: list[str]) -> None:
    score_jobs, estimate_jobs = (
        [f"{step}/{name}" for name in dataset_names] for step in ("score", "estimate")
    )
    code_hashes = [hash_layer("study"), hash_layer("replication")]
    table_jobs = [
        jobs.add_job("paper_examples", [], code_hashes),
        jobs.add_job(
            "paper_applications",
            score_jobs + estimate_jobs,
            [*code_hashes, serialize_settings(study, "paper")],
        ),
        jobs.add_job(
            "paper_statements",
            [],
            [*code_hashes, hash_layer("audit"), serialize_settings(study, "seed")],
        ),
    ]
    jobs.add_job("draw_paper", table_jobs + estimate_jobs, [hash_layer("report")])
