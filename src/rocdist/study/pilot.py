"""Reading a study's scores as pilot data for ``rocdist plan``."""

from collections.abc import Collection
from typing import Any

from rocdist.config.model import StudyConfig
from rocdist.data.names import format_truncated_list, quote_value, suggest_name
from rocdist.data.outcomes import BinaryOutcome
from rocdist.data.thresholds import parse_threshold
from rocdist.data.views import View
from rocdist.errors import StudyError, prefix_errors
from rocdist.planning.pilot import Pilot
from rocdist.study.check import fetch_and_prepare_dataset


def read_pilot(
    study: StudyConfig, name: str | None, markers: list[str], threshold: str | None
) -> Pilot:
    """Return the evaluation rows of `markers` in the data set `name`, with subjects and weights."""
    if len(markers) > (1 if threshold else 2) or len(set(markers)) < len(markers):
        raise StudyError(
            f"--marker has the values {', '.join(map(quote_value, markers))}. Pass one --marker, "
            "or two distinct markers to compare. With --threshold, pass only one."
        )
    with prefix_errors(study.format_location("datasets")):
        name = _resolve_choice("--dataset", name, study.datasets)
    dataset = study.datasets[name]
    marker_set, location = dataset.marker_set, study.format_location("datasets", name)
    with prefix_errors(location):
        if dataset.outcome.kind != "binary":
            raise StudyError(
                f"`outcome` is {dataset.outcome.kind}, but pilot data require a binary outcome. "
                "Sample size planning does not support time-to-event or multiclass outcomes."
            )
        if not dataset.scores or not marker_set.classifiers.keys().isdisjoint(markers):
            raise StudyError(
                "for a pilot data set, --marker must be one of its `scores`, not a classifier, "
                "because a classifier's performance depends on the sample size. To plan for a "
                "fixed model, list its predictions under `scores`. --marker values: "
                f"{', '.join(map(quote_value, markers)) or 'none'}."
            )
        columns = [score.column for score in dataset.scores]
        markers = [_resolve_choice("--marker", marker, columns) for marker in markers]
        markers = markers or [_resolve_choice("--marker", None, columns)]
    data = fetch_and_prepare_dataset(study, name)
    rows = View(data, marker_set).find_complete_rows(*markers)
    scores = [data.scores[marker][rows] for marker in markers]
    design: dict[str, Any] = {str(key): data.design[key][rows] for key in data.design}
    if not marker_set.cross_validated.isdisjoint(markers):
        design["fold"] = data.folds.iloc[:, 0][rows]
    directions = tuple(marker_set.directions[marker] for marker in markers)
    design["direction"] = directions if len(markers) > 1 else directions[0]
    with prefix_errors("--threshold"):
        parsed_threshold = None if threshold is None else parse_threshold(threshold, scores[0])
    try:
        return Pilot(
            data.get_outcome(BinaryOutcome).positive[rows],
            *scores,
            threshold=parsed_threshold,
            **design,
        )
    except ValueError as error:
        raise StudyError(f"{location}: {error}") from None


def _resolve_choice(option: str, name: str | None, choices: Collection[str]) -> str:
    """Return `name` if it is one of `choices`, or the only choice if `name` is None."""
    if name is None and len(choices) > 1:
        raise StudyError(
            f"{option} is required. Choose one of "
            f"{format_truncated_list(map(quote_value, choices))}."
        )
    if name is not None and name not in choices:
        raise StudyError(f"{option} {quote_value(name)} is unknown. {suggest_name(name, choices)}")
    return name or next(iter(choices))
