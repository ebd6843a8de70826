"""Matching of user-supplied names and labels, and their formatting in messages."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

_MAX_LISTED_ITEMS = 12
_MAX_QUOTED_LENGTH = 60
_INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\0\x1a\xad\u200b\u200e\u200f\ufeff"))

_PERSON = "patient|pat|pt|subject|subj|participant|person|individual|respondent|donor|animal"
_RECORD = (
    "(medical )?record|case|sample|specimen|study|hospital|chart|encounter|admission|accession|"
    "customer|client|user|account"
)
_IDENTIFIER = re.compile(
    r"(.* )?(id|uid|uuid|guid|identifier|mrn)( ?\d)?|id .*|[ps]id|eid|ptid|usubjid|seqn|ssn|"
    rf"patient|subject|subj|participant|person|({_PERSON}|{_RECORD}|id|nhs) ?"
    r"(id|no|nr|num|number|code|key|#)"
)
_PERSON_IDENTIFIER = re.compile(
    rf"(.* )?({_PERSON}|customer|client|user|nhs) ?"
    r"(id|uid|uuid|guid|identifier|no|nr|num|number|code|key|#)( ?\d)?|(.* )?mrn|ptid|usubjid|ssn|"
    rf"patient|subject|subj|participant|person|id ({_PERSON})|medical record .*"
)
_STRATUM_IDENTIFIER = re.compile(
    "(.* )?(site|cent(er|re)|clinic|ward|region|country|batch|plate|reader|rater|visit|wave) id"
)
_POSSIBLE_IDENTIFIER = re.compile(rf"({_PERSON}|{_RECORD}|cluster|lesion|image)( name)?|name")
_TIME_UNIT = "(time|days?|weeks?|months?|years?|yrs|mos?)"
_ENDPOINT = (
    "(follow ?up|fu|surv|survival|overall survival|os|pfs|dfs|rfs|efs|tte|event|death|censor|obs)"
)
_FOLLOW_UP = re.compile(
    rf"({_ENDPOINT} ?)?{_TIME_UNIT}( (in )?{_TIME_UNIT})?|{_ENDPOINT}|[dert]time|"
    rf"{_TIME_UNIT}( (to|until) .+|( of)? {_ENDPOINT}( {_TIME_UNIT})?)"
)


@lru_cache(maxsize=1 << 17)
def normalize_name(name: str) -> str:
    """Return the comparison key of `name`: case-folded, with whitespace and Unicode normalized."""
    return " ".join(
        unicodedata.normalize("NFKC", name.translate(_INVISIBLE_CHARACTERS)).casefold().split()
    )


def find_duplicate_name(names: Iterable[str]) -> str | None:
    """Return the first of `names` that duplicates an earlier one after normalization, or None."""
    seen = set()
    for name in names:
        if normalize_name(name) in seen:
            return name
        seen.add(normalize_name(name))
    return None


def quote_value(text: object) -> str:
    """Return `text` in double quotes, truncated and with control characters escaped."""
    full_text = str(text)
    escaped = "".join(
        c if c.isprintable() else repr(c)[1:-1] for c in full_text[:_MAX_QUOTED_LENGTH]
    )
    return f'"{escaped}..."' if len(full_text) > _MAX_QUOTED_LENGTH else f'"{escaped}"'


def format_conjunction_list(items: Iterable[str]) -> str:
    """Join `items` in the form "a, b and c"."""
    names = list(items)
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def format_truncated_list(items: Iterable[str]) -> str:
    """Join the first `_MAX_LISTED_ITEMS` of `items`, and append the count of the remainder."""
    items = list(items)
    suffix = (
        f" and {len(items) - _MAX_LISTED_ITEMS:,} more" if len(items) > _MAX_LISTED_ITEMS else ""
    )
    return ", ".join(items[:_MAX_LISTED_ITEMS]) + suffix


def suggest_name(name: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the closest match to `name` in `known`, or lists `known`."""
    by_key = {normalize_name(candidate): candidate for candidate in known if candidate}
    if nearest := difflib.get_close_matches(normalize_name(name), by_key, n=1):
        return f"Did you mean {quote_value(by_key[nearest[0]])}?"
    return (
        f"Choose from {format_truncated_list(map(quote_value, by_key.values()))}."
        if by_key
        else "None are available."
    )


def suggest_encoding(name: str, available_names: Iterable[str]) -> str:
    """Return a hint to set `encoding` if a decoding error may explain why `name` is not found."""
    if name.isascii() or all(text.isascii() and "\\x" not in text for text in available_names):
        return ""
    return " If characters are decoded incorrectly, set `encoding` to the file's code page."


def is_identifier(name: str) -> bool:
    """Return whether `name` denotes a subject or specimen identifier, such as `MRN`."""
    return bool(_IDENTIFIER.fullmatch(_tokenize_name(name)))


class IdentifierName(IntEnum):
    """The strength of evidence, from a column's name, that the column identifies subjects."""

    NONE = 0
    POSSIBLE = 1
    """A name such as `case` or `site_id`, which requires supporting evidence from the values."""
    GENERIC = 2
    """A generic identifier name, such as `id` or `sample_id`."""
    PERSON = 3
    """The name of a person identifier, such as `patient_id` or `MRN`."""


def classify_identifier_name(name: str) -> IdentifierName:
    tokens = _tokenize_name(name)
    if not is_identifier(name):
        is_possible = _POSSIBLE_IDENTIFIER.fullmatch(tokens)
        return IdentifierName.POSSIBLE if is_possible else IdentifierName.NONE
    if _PERSON_IDENTIFIER.fullmatch(tokens):
        return IdentifierName.PERSON
    is_stratum = _STRATUM_IDENTIFIER.fullmatch(tokens)
    return IdentifierName.POSSIBLE if is_stratum else IdentifierName.GENERIC


def rank_follow_up_name(name: str) -> int:
    """Return the priority of `name` as a follow-up time column.

    The priority is 0 for a singular time unit such as `year`, 1 for any other name that consists
    only of time units, such as `time_days`, and 2 (highest) otherwise, such as for `futime`.
    """
    tokens = _tokenize_name(name)
    if re.fullmatch("day|week|month|year", tokens):
        return 0
    return 1 if re.fullmatch(rf"{_TIME_UNIT}( (in )?{_TIME_UNIT})?", tokens) else 2


def is_follow_up(name: str) -> bool:
    """Return whether `name` denotes a time to event.

    >>> [*map(is_follow_up, ["OS_months", "futime", "Days to death", "protime", "age_years"])]
    [True, True, True, False, False]
    """
    return bool(_FOLLOW_UP.fullmatch(_tokenize_name(name)))


def _tokenize_name(name: str) -> str:
    return " ".join(
        re.findall(r"[^\W_]+|#", normalize_name(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)))
    )


def get_class_name(estimator: str) -> str:
    """Return the unqualified name of a scikit-learn class, or any other `estimator` unchanged."""
    return estimator.rpartition(".")[2] if estimator.startswith("sklearn.") else estimator
