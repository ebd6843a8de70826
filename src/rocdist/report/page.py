"""Assembly and rendering of ``report.html``, the self-contained report of a study."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import jinja2
from pandas import DataFrame

from rocdist.analyses.base import SIGNIFICANCE_LEVEL
from rocdist.audit.verdicts import Verdict
from rocdist.io.files import compute_sha256
from rocdist.report import formatting, main_result, participants, provenance
from rocdist.report.audit_section import build_audit_section
from rocdist.report.blocks import Block, EmbeddedFigure, ExtraSection, Table, make_slug
from rocdist.report.dataset import DatasetResults
from rocdist.report.formatting import format_list
from rocdist.report.parts import import_report_parts
from rocdist.report.populations import describe_population_change
from rocdist.report.references import find_cited_references
from rocdist.study import output_paths
from rocdist.study.outputs import Outputs
from rocdist.study.results import normalize_table

MAX_TABLE_ROWS = 1_000


@dataclass(frozen=True)
class CollapsibleContent:
    """The content of a `CollapsibleSection` for one data set."""

    title: str
    description: str
    findings: list[str]
    blocks: list[Block]
    methods: str


@dataclass(frozen=True)
class Chapter:
    """The report's content for one data set, in display order."""

    title: str
    significance_level: str
    sample_description: str
    answer: list[str]
    overview: list[Block]
    population_change: str
    """The analysis population of the later sections; empty if it is the same for all markers."""
    findings: list[str]
    blocks: list[Block]
    exclusions: list[str]
    participants: Table
    notes: list[str]
    collapsible_sections: list[CollapsibleContent]
    methods: str


def render_report(
    outputs: Outputs, checksums: Mapping[Path, str], extras: Sequence[ExtraSection] = ()
) -> str:
    """Return the HTML report of a study. `checksums` has the SHA-256 of each local input file."""
    study = outputs.study
    return _render_template(
        "report.html",
        title=study.title,
        audit=build_audit_section(outputs.get_table(output_paths.VERDICTS))
        if study.claims
        else None,
        extras=extras,
        chapters=[build_chapter(DatasetResults(outputs, name)) for name in study.datasets],
        versions=provenance.get_versions(),
        checksums=provenance.tabulate_input_checksums(study, checksums),
        config=provenance.dump_config(study),
    )


def render_audit(verdicts: DataFrame, claims: Path) -> str:
    """Return the HTML report of an audit without data, from `verdicts` on the file `claims`."""
    return _render_template(
        "report.html",
        title=f"Audit of {claims.name}",
        audit=build_audit_section(normalize_table(verdicts, "claims")),
        extras=[],
        chapters=[],
        versions=provenance.get_versions(["numpy"]),
        checksums=provenance.build_checksum_table(
            [["Claims", claims.name, compute_sha256(claims)]]
        ),
        config=None,
    )


def render_first_screen(data: DatasetResults) -> str:
    """Return an HTML fragment with a data set's main result, for a notebook."""
    return _render_template(
        "first_screen.html",
        title=data.title,
        sample_description=participants.describe_sample(data),
        answer=list(main_result.describe_main_result(data)),
        overview=main_result.build_overview_blocks(data),
    )


def build_chapter(data: DatasetResults) -> Chapter:
    """Build the chapter for `data` from the report parts of its analyses."""
    report_parts = import_report_parts(data.analyses)
    sections = [
        CollapsibleContent(
            part.title,
            part.description,
            [*part.findings(data)],
            blocks,
            " ".join(part.methods(data)),
        )
        for part in chain(*(part.collapsible_sections for part in report_parts))
        if (blocks := _filter_and_truncate_blocks(part.blocks(data)))
    ]
    software_sentence = (
        f"The analysis ran in rocdist {version('rocdist')} with random seed {data.study.seed}."
    )
    methods = " ".join(chain(*(part.methods(data) for part in report_parts), [software_sentence]))
    return Chapter(
        title=data.title,
        significance_level=formatting.format_percentage(SIGNIFICANCE_LEVEL),
        sample_description=participants.describe_sample(data),
        answer=list(main_result.describe_main_result(data)),
        overview=main_result.build_overview_blocks(data),
        population_change=describe_population_change(data),
        findings=list(chain(*(part.findings(data) for part in report_parts))),
        blocks=_filter_and_truncate_blocks(chain(*(part.blocks(data) for part in report_parts))),
        exclusions=list(participants.describe_exclusions(data)),
        participants=participants.build_participant_table(data),
        notes=list(chain(_collect_notes(data), *(part.notes(data) for part in report_parts))),
        collapsible_sections=sections,
        methods=methods,
    )


def _filter_and_truncate_blocks(blocks: Iterable[Block]) -> list[Block]:
    return [
        _truncate_table(block)
        for block in blocks
        if isinstance(block, EmbeddedFigure) or block.rows
    ]


def _truncate_table(block: Block) -> Block:
    if isinstance(block, EmbeddedFigure) or len(block.rows) <= MAX_TABLE_ROWS:
        return block
    note = f"{block.note} These are the first {MAX_TABLE_ROWS:,} of {len(block.rows):,} rows."
    return replace(block, rows=block.rows[:MAX_TABLE_ROWS], note=note)


def _render_template(name: str, **content: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rocdist.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "format_count": formatting.format_count,
        "make_slug": make_slug,
        "find_cited_references": find_cited_references,
    }
    environment.tests["verdict"] = lambda cell: isinstance(cell, Verdict)
    environment.tests["figure"] = lambda block: isinstance(block, EmbeddedFigure)
    return environment.get_template(name).render(content)


def _collect_notes(data: DatasetResults) -> Iterator[str]:
    """Yield each distinct note in the tables' `note` columns once, with its markers."""
    labels_by_note: dict[tuple[str, str], dict[str, None]] = {}
    tables = (table for analysis in data.analyses.values() for table in analysis.tables)
    # Skip complete-case tables, whose notes would appear to apply to all of a marker's rows.
    tables = (
        table for table in tables if table.view_kind != "same_rows" and not table.shared_rows_only
    )
    for stem in (table.name for table in tables if "note" in table.columns):
        table = data.get_table(stem)
        for row in table[table["note"] != ""].to_dict("records"):
            if stem == "summary" or row["note"] not in data.summary["note"][row["marker"]]:
                test = f"{formatting.TESTS[row['test']]} for " if "test" in row else ""
                view = (
                    "" if "rule" in row else data.describe_view(row)
                )  # The note on a cut-off rule is repeated in every view.
                view_suffix = f" where {view}" if stem == "subgroups" else f" ({view})" * bool(view)
                label = " against ".join(data.get_marker_labels(row)) + view_suffix
                labels_by_note.setdefault((test, row["note"].replace("`", '"')), {})[label] = None
    for (test, note), labels in labels_by_note.items():
        yield f"{test}{format_list(labels, max_items=4 if test else 40)}: {note}"
