import pytest
from report.synthetic import SPECIAL_CHARACTER_NAMES, create_paper_study, create_scores_study
from stored_results import (
    load_results,
    write_figures,
    write_paper_figures,
    write_paper_tables,
    write_report,
)

from rocdist.replication.sections import build_paper_sections
from rocdist.study.outputs import Outputs


def _write_report_outputs(results, study):
    for name in study.datasets:
        write_figures(load_results(results, study, name))
    if study.paper:
        write_paper_figures(results, study)
        write_paper_tables(results, study)
    write_report(results, study, build_paper_sections(Outputs(study, results)))
    return results, study


@pytest.fixture(scope="session")
def paper_study(tmp_path_factory):
    """The output directory and config of a study with synthetic replication results."""
    results = tmp_path_factory.mktemp("paper")
    return _write_report_outputs(results, create_paper_study(results))


@pytest.fixture(scope="session")
def special_character_study(tmp_path_factory):
    """The output directory and config of a study whose marker names have special characters.

    The second marker has only an empirical curve.
    """
    results = tmp_path_factory.mktemp("special_characters")
    settings = {"title": "<i>Trial</i>", "confidence_level": 0.9, "seed": 77}
    study = create_scores_study(
        results,
        SPECIAL_CHARACTER_NAMES,
        empirical_only=SPECIAL_CHARACTER_NAMES[1:2],
        settings=settings,
    )
    return _write_report_outputs(results, study)


@pytest.fixture(scope="session")
def many_marker_study(tmp_path_factory):
    """The output directory and config of a study with more markers than are displayed."""
    results = tmp_path_factory.mktemp("many_markers")
    return _write_report_outputs(
        results, create_scores_study(results, [f"gene{i}" for i in range(60)])
    )
