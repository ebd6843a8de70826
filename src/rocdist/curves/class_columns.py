"""Mapping of score column names to class labels."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any


def match_class_columns(
    argument: str, keys: Sequence[Any], classes: Sequence[Any]
) -> list[Any] | None:
    """Return `keys` in the order of `classes`, or None if no key names a class.

    Names may differ from the classes in type, in case, and by a common prefix or suffix.

    >>> match_class_columns("scores", ["P_b", "P_c", "P_a"], ["A", "B", "C"])
    ['P_a', 'P_b', 'P_c']
    """
    matched_keys = set()
    for names, labels in _generate_normalized_names(keys, classes):
        key_by_name = dict(zip(names, keys, strict=True))
        if key_by_name.keys() == set(labels) and len(key_by_name) == len(classes):
            return [key_by_name[label] for label in labels]
        for name, key in key_by_name.items():
            if not set(labels).isdisjoint([name, *re.split(r"[\W_]+", name)]):
                matched_keys.add(key)
    if matched_keys:
        raise ValueError(
            f"The columns {list(keys)} of {argument} match the classes {list(classes)} only in "
            "part. Name each column after its class, or pass an array whose columns are in the "
            "order of `classes`."
        )
    return None


def _generate_normalized_names(
    keys: Sequence[Any], classes: Sequence[Any]
) -> Iterator[tuple[list[str], list[str]]]:
    """Yield pairs of normalized `keys` and `classes` as candidates for matching.

    Case-sensitive forms precede case-folded forms, and each is yielded with and without its common
    prefixes and suffixes.
    """
    for fold_case in (str, str.casefold):
        names, labels = (
            [fold_case(_normalize_name(str(item))) for item in items] for items in (keys, classes)
        )
        yield from product(_strip_common_affixes(names), _strip_common_affixes(labels))


def _strip_common_affixes(names: list[str]) -> Iterator[list[str]]:
    """Yield `names` stripped of each common prefix and suffix that does not split a number."""
    reversed_names = [name[::-1] for name in names]
    for start, end in product(_find_prefix_lengths(names), _find_prefix_lengths(reversed_names)):
        stems = [_normalize_name(name[start : len(name) - end]) for name in names]
        if all(stems):
            yield stems


def _find_prefix_lengths(names: list[str]) -> Iterator[int]:
    """Yield the length of each common prefix of `names` that does not end within a number."""
    yield 0
    for length, characters in enumerate(zip(*names, strict=False), 1):
        if len(set(characters)) > 1:
            return
        if not any(re.fullmatch(r"\d\d", name[length - 1 : length + 1]) for name in names):
            yield length


def _normalize_name(name: str) -> str:
    """Strip whitespace from `name`, and normalize an integer such as "01" or "1.0" to "1"."""
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", name.strip())
