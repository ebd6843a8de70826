"""Generation of numpydoc Parameters sections from entries shared between functions."""

import re
from annotationlib import Format
from collections.abc import Callable, Iterator, Mapping
from inspect import Parameter, Signature, cleandoc, signature
from typing import Any, Unpack, get_args, get_origin

_PARAMETERS_HEADING = "Parameters\n----------\n"
_SECTION_SEPARATOR = re.compile(r"\n\n(?=\w[\w ]*\n-{3,}\n)")
_ENTRY_SEPARATOR = re.compile(r"\n+(?=\S)")


def make_docstring_decorator[Target: Callable[..., Any]](
    shared: Mapping[str, str], defaults: Mapping[str, object] | None = None
) -> Callable[[Target], Target]:
    r"""Return a decorator that completes the docstring of a function, method or class in place.

    The decorator writes the Parameters section in signature order. An entry in the target's
    docstring overrides a shared entry, and a parameter with neither raises TypeError. Annotations
    are removed from the displayed signature, because ``ArrayLike`` alone expands to a thousand
    characters.

    Parameters
    ----------
    shared : mapping
        The numpydoc entry of each shared parameter, keyed by parameter name.
    defaults : mapping, optional
        The default of each key of ``**options: Unpack[...]``. The signature shows these keys as
        keyword-only parameters, and a TypedDict cannot store their defaults.

    Examples
    --------
    >>> documented = make_docstring_decorator({"u": "u : array_like\n    False positive rates."})
    >>> @documented
    ... def specificity(u: float) -> float:
    ...     "One minus u."
    >>> print(signature(specificity), specificity.__doc__)
    (u) One minus u.
    <BLANKLINE>
    Parameters
    ----------
    u : array_like
        False positive rates.
    """

    def document_parameters(target: Target) -> Target:
        # A class-level __signature__ would be inherited by subclasses and callable instances.
        function: Any = vars(target)["__init__"] if isinstance(target, type) else target
        parameters = list(_iter_unannotated_parameters(function, defaults or {}))
        function.__signature__ = Signature(parameters)
        if target.__doc__:  # python -OO drops docstrings.
            names = [
                parameter.name for parameter in parameters if parameter.name not in ("self", "cls")
            ]
            target.__doc__ = _insert_parameters_section(target, names, shared)
        return target

    return document_parameters


def parse_parameter_entries(section: str) -> dict[str, str]:
    """Parse a numpydoc Parameters section into a mapping from parameter name to entry.

    An entry may name several parameters ("a, b : float") or a variadic parameter ("**style").
    """
    return {
        name: entry
        for entry in _ENTRY_SEPARATOR.split(section)
        for name in re.findall(r"\w+", re.split(r":|\n", entry)[0])
    }


def _iter_unannotated_parameters(
    function: Callable[..., Any], defaults: Mapping[str, object]
) -> Iterator[Parameter]:
    # This evaluates the annotations, which would trigger a lazy import. So a name that only an
    # annotation uses, such as Axes, is imported under TYPE_CHECKING.
    for parameter in signature(function, annotation_format=Format.FORWARDREF).parameters.values():
        if get_origin(parameter.annotation) is Unpack:
            for key in get_args(parameter.annotation)[0].__annotations__:
                yield Parameter(key, Parameter.KEYWORD_ONLY, default=defaults[key])
        else:
            yield parameter.replace(annotation=Parameter.empty)


def _insert_parameters_section(
    target: Callable[..., Any], names: list[str], shared_entries: Mapping[str, str]
) -> str:
    summary, *sections = _SECTION_SEPARATOR.split(cleandoc(target.__doc__ or ""))
    has_local_section = sections and sections[0].startswith(_PARAMETERS_HEADING)
    local_entries = (
        parse_parameter_entries(sections.pop(0).removeprefix(_PARAMETERS_HEADING))
        if has_local_section
        else {}
    )
    entries = {**shared_entries, **local_entries}
    if unmatched_names := (set(names) - set(entries)) | (set(local_entries) - set(names)):
        raise TypeError(
            f"The signature and the docstring of {target.__qualname__} disagree on "
            f"{', '.join(sorted(unmatched_names))}. Document every parameter of the signature, and "
            "remove entries for other names."
        )
    if names:
        sections.insert(
            0, _PARAMETERS_HEADING + "\n".join(dict.fromkeys(entries[name] for name in names))
        )
    return "\n\n".join([summary, *sections])
