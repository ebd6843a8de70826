"""Completeness of the docstrings of `rocdist.theory`, whose exports are found by introspection."""

import doctest
import inspect
import re

import pytest

from rocdist import theory
from rocdist.audit import propositions


def iter_public_objects():
    for name in theory.__all__:
        value = getattr(theory, name)
        if not callable(value):
            continue
        yield name, value
        if inspect.isclass(value):
            for method, member in inspect.getmembers(value):
                is_public = not method.startswith("_") or method == "__call__"
                if is_public and (inspect.isfunction(member) or isinstance(member, property)):
                    yield f"{name}.{method}", member


PUBLIC_OBJECTS = dict(iter_public_objects())


def get_section(value, title):
    match = re.search(
        rf"^{title}\n-+\n(.*?)(?=\n\n\w[\w ]*\n---|\Z)", inspect.getdoc(value), re.M | re.S
    )
    return match[1] if match else ""


def parse_parameter_names(value):
    headings = [line for line in get_section(value, "Parameters").splitlines() if line[:1].strip()]
    return {name for heading in headings for name in re.findall(r"\w+", heading.split(":")[0])}


def test_public_object_discovery_includes_functions_classes_and_inherited_methods():
    assert {"gini", "Check", "Polygon.area", "Distribution.support"} <= set(PUBLIC_OBJECTS)


@pytest.mark.parametrize(
    "name", [name for name in PUBLIC_OBJECTS if not inspect.isclass(PUBLIC_OBJECTS[name])]
)
def test_public_function_documents_parameters_and_return_value(name):
    value = PUBLIC_OBJECTS[name]
    signature = inspect.signature(getattr(value, "fget", value))
    assert len(f"{name}{signature}") <= 80
    assert parse_parameter_names(value) == set(signature.parameters) - {"self"}
    assert get_section(value, "Returns")


@pytest.mark.parametrize("name", PUBLIC_OBJECTS)
def test_docstring_example_passes_in_empty_namespace(name):
    example = doctest.DocTestParser().get_doctest(
        get_section(PUBLIC_OBJECTS[name], "Examples"), {}, name, "", 0
    )
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed


@pytest.mark.parametrize("statement_id", propositions.STATEMENTS)
def test_statement_documents_parameters_and_return_value(statement_id):
    statement = propositions.STATEMENTS[statement_id]
    assert statement is getattr(propositions, statement.__name__)
    assert inspect.getdoc(statement).startswith(statement.wording)
    assert parse_parameter_names(statement) == set(inspect.signature(statement).parameters)
    assert re.fullmatch(r"\(X[\w, =]*\)", str(inspect.signature(statement)))
    assert get_section(statement, "Returns").startswith("Finding")
