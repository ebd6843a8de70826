"""In-process execution of a study, without Snakemake or intermediate files."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
lazy from matplotlib.figure import Figure
lazy from sklearn.pipeline import Pipeline

from rocdist.audit.claims import load_claims
from rocdist.io.config_loader import load_study_with_frames
from rocdist.replication.layout import list_claim_tables
from rocdist.runner import manifests, paths
from rocdist.runner.output_directory import acquire_lock, clean_outputs, validate_output_paths
from rocdist.runner.plan import Job, JobPlan, build_plan
from rocdist.stages import JobContext, run_stage
from rocdist.study import output_paths
from rocdist.study.check import fetch_and_prepare_dataset
from rocdist.study.outputs import Outputs, save_outputs
lazy from rocdist.report import page, parts, terminal_summary
lazy from rocdist.report.dataset import DatasetResults
lazy from rocdist.report.figure_layout import draw_figure, render_figures
lazy from rocdist.study.training.classifiers import fit_final_model

# These stages only present results, so they run when the output is written.
_PRESENTATION_STAGES = "draw", "draw_paper", "page"


def run_study(
    config: str | os.PathLike[str] | Mapping[str, Any], data: Mapping[str, Any] | None = None
) -> StudyResult:
    """Run a study in the current process, and return its tables, figures and fitted models.

    The results are those of ``rocdist run``. Nothing is written until `StudyResult.write`.

    Parameters
    ----------
    config : str, path or mapping
        The path of a config file, or a mapping with the same keys. Paths in a mapping are relative
        to the working directory.
    data : mapping of str to DataFrame, optional
        A pandas or polars DataFrame for some or all of the config's data sets, by name. It
        replaces the data set's `path` or `url`. Its rows are numbered from 1. As in a file, a
        feature with numeric categories must be listed under `categorical`.

    Returns
    -------
    StudyResult
        The result tables, figures and models of each data set.

    Raises
    ------
    ValueError
        If the config, the data or the claims are invalid. The message is that of ``rocdist run``.

    See Also
    --------
    auc_interval : Confidence interval for one marker's AUC, from arrays.

    References
    ----------
    Bossuyt et al. (2015). STARD 2015. BMJ 351, h5527: the items of a diagnostic accuracy report.

    Examples
    --------
    >>> import pandas as pd
    >>> ward = pd.DataFrame({"status": ["well", "ill"] * 4, "crp": [1, 9, 2, 3, 4, 8, 5, 7]})
    >>> dataset = {"outcome": {"column": "status", "positive": "ill"}, "scores": ["crp"]}
    >>> result = run_study({"datasets": {"ward": dataset}}, data={"ward": ward})
    >>> result.tables["ward"]["summary"][["marker", "auc"]]
      marker    auc
    0    crp  0.875
    """
    study = load_study_with_frames(config, {} if data is None else data)
    job_plan, outputs = build_plan(study), Outputs(study)
    # Every input is validated before the first analysis.
    load_claims(study, list_claim_tables(study))
    for name in study.datasets:
        outputs.in_memory[paths.PREPARED_DATA.format(dataset=name)] = fetch_and_prepare_dataset(
            study, name
        )
    skipped_steps = "download", "prepare", *_PRESENTATION_STAGES
    _run_jobs(
        job_plan, outputs, [job for job in job_plan.jobs.values() if job.step not in skipped_steps]
    )
    return StudyResult(job_plan, outputs)


class StudyResult:
    """The results of `run_study`.

    Its repr is the terminal summary of ``rocdist run``. A notebook displays the report's overview.

    Attributes
    ----------
    tables : mapping
        ``tables[dataset][name]`` is the DataFrame that the command writes to
        ``datasets/{dataset}/{name}.csv``.
    figures : mapping
        ``figures[dataset][name]`` is a matplotlib Figure, drawn on first access.
    models : mapping
        ``models[dataset][classifier]`` is a scikit-learn Pipeline that takes a DataFrame of the
        features. It is fitted on first access, on all training rows: those of the main split, or
        under cross-validation every row. Class 1 is the positive class. For a multiclass outcome,
        class ``k`` is entry ``k`` of the config's `classes`.
    verdicts : DataFrame or None
        The table ``audit/claims.csv``, if the config names `claims`.

    See Also
    --------
    run_study : Run a study and return this object.
    """

    def __init__(self, job_plan: JobPlan, outputs: Outputs) -> None:
        self._plan, self._outputs, study = job_plan, outputs, job_plan.study
        self.tables: Mapping[str, Mapping[str, pd.DataFrame]] = {
            name: _LazyMapping(self._list_tables(name), partial(self._get_table, name))
            for name in study.datasets
        }
        self.figures: Mapping[str, Mapping[str, Figure]] = {
            name: _LazyMapping(self._list_figures(name), partial(self._draw_figure, name))
            for name in study.datasets
        }
        self.models: Mapping[str, Mapping[str, Pipeline]] = {
            name: _LazyMapping(dataset.classifiers, partial(self._fit_model, name))
            for name, dataset in study.datasets.items()
        }
        self.verdicts = outputs.get_table(output_paths.VERDICTS).copy() if study.claims else None

    def write(self, directory: str | os.PathLike[str]) -> None:
        """Write the tables, the figures and the report, as ``rocdist run --out`` does.

        A file that rocdist did not write is never replaced, and an edited result is backed up.
        Changes to `tables` and `figures` are not written.

        Parameters
        ----------
        directory : str or path
            The output directory. It is created if it does not exist.
        """
        directory, in_memory = Path(directory), self._outputs.in_memory
        jobs = [job for job in self._plan.jobs.values() if job.step != "download"]
        with acquire_lock(directory, paths.LOCK_FILE):
            validate_output_paths(directory, self._plan)
            pending_jobs = [job for job in jobs if not in_memory.keys() >= set(job.outputs)]
            _run_jobs(self._plan, self._outputs, pending_jobs)
            clean_outputs(directory, self._plan)
            for job in jobs:
                with manifests.record_outputs(directory, job):
                    save_outputs({path: in_memory[path] for path in job.outputs}, directory)

    def to_dict(self) -> dict[str, dict[str, list[dict[Any, Any]]]]:
        """Return each data set's tables, each as a list with one dictionary for each row."""
        return {
            name: {stem: table.to_dict("records") for stem, table in tables.items()}
            for name, tables in self.tables.items()
        }

    def __repr__(self) -> str:
        return terminal_summary.format_run_summary(self._outputs).rstrip()

    def _repr_html_(self) -> str:
        fragments = []
        for name in self._plan.study.datasets:
            results = DatasetResults(self._outputs, name)
            overview = {"overview": parts.list_figures(results)["overview"]}
            self._outputs.in_memory |= render_figures(
                overview, output_paths.get_dataset_directory(name)
            )
            fragments.append(page.render_first_screen(results))
        return "".join(fragments)

    def _list_tables(self, name: str) -> list[str]:
        files = map(Path, self._outputs.in_memory)
        return [
            path.stem
            for path in files
            if path.parent == Path(output_paths.get_dataset_directory(name))
        ]

    def _get_table(self, name: str, stem: str) -> pd.DataFrame:
        # With copy-on-write, a shallow copy keeps the caller's changes out of the report.
        return self._outputs.get_table(output_paths.get_table_path(name, stem)).copy(deep=False)

    def _list_figures(self, name: str) -> list[str]:
        analyses = DatasetResults(self._outputs, name).analyses.values()
        return [stem for analysis in analyses for stem in analysis.figures]

    def _draw_figure(self, name: str, stem: str) -> Figure:
        return draw_figure(parts.list_figures(DatasetResults(self._outputs, name))[stem])

    def _fit_model(self, name: str, classifier: str) -> Pipeline:
        study = self._plan.study
        prepared_dataset = self._outputs.get_dataset(paths.PREPARED_DATA.format(dataset=name))
        return fit_final_model(prepared_dataset, study.datasets[name], classifier, study.seed)


class _LazyMapping[Value](Mapping[str, Value]):
    """A read-only mapping that computes each value on first access."""

    def __init__(self, keys: Iterable[str], compute_value: Callable[[str], Value]) -> None:
        self._keys, self._compute_value = list(keys), compute_value
        self._values: dict[str, Value] = {}

    def __getitem__(self, key: str) -> Value:
        if key not in self:
            raise KeyError(f"unknown key {key!r}; the valid keys are {self._keys}")
        if key not in self._values:
            self._values[key] = self._compute_value(key)
        return self._values[key]

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        return f"<mapping with keys {self._keys}>"


def _run_jobs(job_plan: JobPlan, outputs: Outputs, jobs: Iterable[Job]) -> None:
    for job in jobs:
        # Figures are drawn in parallel by forking, which is unsafe in a caller that has threads.
        core_count = 1 if job.step in _PRESENTATION_STAGES else os.process_cpu_count() or 1
        outputs.in_memory |= run_stage(JobContext(job_plan, job, outputs, core_count))
