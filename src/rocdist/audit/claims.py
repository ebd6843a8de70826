"""The data model of a claims file, and its validation against a study."""

import re
from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, RootModel, model_validator

from rocdist.analyses.base import MAX_RESAMPLES
from rocdist.audit.printed import PrintedEstimate
from rocdist.audit.reported.numbers import parse_report
from rocdist.config.model import StudyConfig
from rocdist.data.fields import Section, Text, Texts
from rocdist.data.names import find_duplicate_name, normalize_name, quote_value, suggest_name
from rocdist.errors import StudyError, prefix_errors
from rocdist.io.config_loader import load_yaml
from rocdist.study import output_paths

_COUNT_COLUMN_PATTERN = r"n|n_\w+|[tf][pn]"

MethodName = Literal[
    "default",
    "delong",
    "hanley_mcneil",
    "logit",
    "bootstrap",
    "exact",
    "wilson",
    "wald",
    "log",
    "normal",
    "permutation",
    "other",
]


def _validate_printed_text(text: str) -> str:
    if text := text.strip():
        PrintedEstimate.parse(text)
    return text


def _validate_reported_numbers(numbers: dict[str, str | None]) -> dict[str, str | None]:
    parse_report(numbers)
    return numbers


class Claim(Section):
    """A printed number, statement or set of accuracy measures, with its verification settings."""

    id: Text
    where: Text = ""
    about: Text = ""
    finding: Text = ""
    explanation: Text = ""
    weight: float = 0
    given: Texts = Field(default_factory=list)

    printed: Annotated[str, AfterValidator(_validate_printed_text)] | None = None
    statement: Text | None = None
    reported: (
        Annotated[dict[Text, str | None], AfterValidator(_validate_reported_numbers)] | None
    ) = None

    table: Text | None = None
    row: dict[Text, str | None] = Field(default_factory=dict)
    column: Text | None = None
    expect: Text = "holds"
    unpublished_split: bool = False
    method: MethodName | None = None
    resamples: int | None = Field(default=None, ge=19, le=MAX_RESAMPLES)
    one_sided: bool = False

    one_area: Annotated[list[Text], Field(min_length=2)] | None = None
    not_checkable: Text | None = None

    @property
    def row_keys(self) -> dict[str, str]:
        """The key values in `row`, with None replaced by "", which matches an empty cell."""
        return {key: value or "" for key, value in self.row.items()}

    @property
    def dataset_name(self) -> str | None:
        """The name of the data set that `table` belongs to, or None for any other table."""
        directory = (self.table or "").rpartition("/")[0]
        name = directory.rpartition("/")[2]
        return name if directory == output_paths.get_dataset_directory(name) else None

    @property
    def is_blank(self) -> bool:
        """Whether `printed`, `statement` and `reported` are all empty, as in a template."""
        return not (self.printed or self.statement or any((self.reported or {}).values()))

    @model_validator(mode="before")
    @classmethod
    def _strip_thousands_separator(cls, data: Any) -> Any:
        """Parse `printed` such as "3,333" as an integer if `column` is a count column."""
        is_count = isinstance(data, dict) and re.fullmatch(
            _COUNT_COLUMN_PATTERN, str(data.get("column"))
        )
        if is_count and re.fullmatch(r"\d{1,3},\d{3}", printed := str(data.get("printed"))):
            return data | {"printed": printed.replace(",", "")}
        return data

    @model_validator(mode="after")
    def _validate_key_combination(self) -> Self:
        name = f"claim {quote_value(self.id)}"
        key_count = sum(part is not None for part in (self.printed, self.statement, self.reported))
        if key_count != 1:
            raise ValueError(
                f"{name} requires exactly one of `printed` (a number), `statement` (text) and "
                f"`reported`, but sets {key_count}."
            )
        checks = self.table, self.one_area, self.not_checkable, self.reported is not None
        if (check_count := sum(map(bool, checks))) != 1:
            raise ValueError(
                f"{name} requires exactly one of `table`, `one_area`, `not_checkable` and "
                f"`reported`, but sets {check_count}."
            )
        if self.table and not self.column:
            raise ValueError(
                f"{name} sets `table` to {quote_value(self.table)}, but has no `column`. Set "
                "`column` to a column of that table."
            )
        if (self.method or self.resamples or self.one_sided) and self.printed is None:
            raise ValueError(
                f"{name}: `method`, `resamples` and `one_sided` require `printed`, which is not "
                "set."
            )
        if self.one_sided and self.column != "p_value":
            raise ValueError(
                f"{name}: `one_sided` requires `column: p_value`, but `column` is "
                f"{quote_value(str(self.column))}. Remove `one_sided`."
            )
        return self


class ClaimsFile(RootModel[list[Claim]]):
    """The contents of a claims file."""

    @model_validator(mode="before")
    @classmethod
    def _reject_study_config(cls, data: Any) -> Any:
        if isinstance(data, dict) and "datasets" in data:
            raise ValueError(
                "the key `datasets` indicates a study config, not a claims file. Use `rocdist "
                "run` to audit its `claims`."
            )
        return data

    @model_validator(mode="after")
    def _validate_ids(self) -> Self:
        if not self.root:
            raise ValueError("contains no claims. Add one, or remove `claims` from the config.")
        if (name := find_duplicate_name(claim.id for claim in self.root)) is not None:
            raise ValueError(
                f"two claims have the id {quote_value(name)}. Give each claim a unique `id`."
            )
        dependencies = {claim.id: claim.given for claim in self.root}
        printed_ids = [claim.id for claim in self.root if claim.printed]
        for claim in self.root:
            for claim_id in claim.given:
                _validate_name(claim, claim_id, dependencies, "the id of a claim")
            for claim_id in claim.one_area or []:
                _validate_name(claim, claim_id, printed_ids, "the id of a printed number")
        try:
            TopologicalSorter(dependencies).prepare()
        except CycleError as error:
            cycle = " to ".join(map(quote_value, error.args[1]))
            raise ValueError(
                f"`given` has a dependency cycle, from {cycle}. Remove one dependency."
            ) from None
        return self

    @property
    def non_blank_claims(self) -> list[Claim]:
        return [claim for claim in self.root if not claim.is_blank]


def load_claims(study: StudyConfig, tables: output_paths.TableColumns) -> list[Claim]:
    """Load the non-blank claims of `study`, and validate their table, column and marker names.

    `tables` gives the columns of each result table, so validation requires no results.
    """
    if not study.claims:
        return []
    claims = load_yaml(study.claims, ClaimsFile).non_blank_claims
    with prefix_errors(study.claims.name):
        for claim in claims:
            if claim.table:
                _validate_cell_reference(study, claim, claim.table, tables)
    return claims


def _validate_cell_reference(
    study: StudyConfig, claim: Claim, table: str, tables: output_paths.TableColumns
) -> None:
    _validate_name(claim, table, tables, "a table of this study")
    if columns := tables[table]:
        for column in [*claim.row_keys, str(claim.column)]:
            _validate_name(claim, column, columns, f"a column of {table}")
    dataset_name, marker = claim.dataset_name, claim.row_keys.get("marker")
    # In a repeated-splits table, `marker` may contain a ranking of several markers.
    if (
        dataset_name
        and marker
        and table not in output_paths.list_stage_tables(study, dataset_name, "spread")
    ):
        markers = study.datasets[dataset_name].markers
        if normalize_name(marker) not in map(normalize_name, markers):
            _validate_name(claim, marker, markers, f"a marker of {dataset_name}")


def _validate_name(claim: Claim, name: str, valid_names: Collection[str], description: str) -> None:
    if name not in valid_names:
        message = f"{quote_value(name)} is not {description}. {suggest_name(name, valid_names)}"
        raise StudyError(f"claim {quote_value(claim.id)}: {message}")
