"""Paths of the files that the replication adds to the output directory."""

from rocdist.config.model import StudyConfig
from rocdist.study import output_paths

_TABLE_STEMS = {
    "paper_examples": ("examples", "example_curves", "lorenz", "lorenz_curves"),
    "paper_applications": ("table7", "table8", "tpr_gaps", "rossa"),
    "paper_statements": ("propositions", "proposition_cases", "rossa_size"),
}

TABLES = {step: [f"tables/{stem}.csv" for stem in stems] for step, stems in _TABLE_STEMS.items()}
RENDERED_FILES = [
    *output_paths.list_figure_paths(
        "figures", [*(f"figure{number}" for number in range(1, 8)), "rossa_size"]
    ),
    *(f"tables/table{number}.{suffix}" for number in (7, 8) for suffix in ("md", "tex")),
]


def list_claim_tables(study: StudyConfig) -> output_paths.TableColumns:
    """Return the columns of each table that a claim may reference, keyed by path.

    The replication tables are included if `study.paper` is set.
    """
    paper_paths = [path for paths in TABLES.values() for path in paths if study.paper]
    return output_paths.list_study_tables(study) | dict.fromkeys(paper_paths, ())
