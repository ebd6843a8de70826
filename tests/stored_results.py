"""Helpers that run single stages on an output directory, so tests can edit tables between them."""

from rocdist.audit.evaluation import audit_study
from rocdist.io.files import compute_sha256
from rocdist.replication import figures, typeset
from rocdist.report import page, parts
from rocdist.report.dataset import DatasetResults
from rocdist.report.figure_layout import render_figures
from rocdist.study import output_paths
from rocdist.study.check import fetch_and_prepare_dataset
from rocdist.study.outputs import Outputs, save_outputs


def write_tables(tables, directory):
    save_outputs({f"{stem}.csv": table for stem, table in tables.items()}, directory)


def load_results(directory, study, name):
    return DatasetResults(Outputs(study, directory), name)


def write_figures(data):
    images = render_figures(parts.list_figures(data), output_paths.get_dataset_directory(data.name))
    save_outputs(images, data.outputs.directory)


def write_paper_figures(directory, study):
    paper_figures = figures.list_figures(Outputs(study, directory))
    save_outputs(render_figures(paper_figures, "figures"), directory)


def write_paper_tables(directory, study):
    save_outputs(typeset.typeset_tables(Outputs(study, directory)), directory)


def write_report(directory, study, extras=()):
    sources = [source for dataset in study.datasets.values() for source in dataset.sources.values()]
    paths = filter(None, [study.claims, *(source.path for source in sources)])
    checksums = {path: compute_sha256(path) for path in paths}
    html = page.render_report(Outputs(study, directory), checksums, extras)
    save_outputs({output_paths.REPORT: html.encode()}, directory)


def audit_directory(study, directory, scored_dataset=None):
    """Audit the tables in `directory`. If `scored_dataset` is None, read `study`'s data files."""
    return audit_study(
        Outputs(study, directory),
        output_paths.list_study_tables(study),
        lambda name: scored_dataset or fetch_and_prepare_dataset(study, name),
    )
