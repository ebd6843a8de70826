import subprocess
import sys
from dataclasses import dataclass
from inspect import signature
from typing import TypedDict, Unpack

import pytest

from rocdist.docstrings import make_docstring_decorator

documented = make_docstring_decorator(
    {"x": "x : shared", "y": "y : shared", "side": "side : shared"}, defaults={"side": "left"}
)


class Options(TypedDict, total=False):
    side: str


def test_local_and_shared_entries_are_merged_in_signature_order():
    def compute_area(x: float, y: float, a=0, b=1, **options: Unpack[Options]) -> float:
        """Compute the area.

        Parameters
        ----------
        a, b : float
            The limits.
        y : local

        Returns
        -------
        float
        """

    assert documented(compute_area) is compute_area
    assert str(signature(compute_area)) == "(x, y, a=0, b=1, *, side='left')"
    assert compute_area.__doc__ == (
        "Compute the area.\n\nParameters\n----------\nx : shared\ny : local\n"
        "a, b : float\n    The limits.\nside : shared\n\nReturns\n-------\nfloat"
    )


def test_decorator_accepts_unresolved_forward_references():
    def plot_curve(x: Axes, **options: Unpack[Options]):  # noqa: F821
        """Plot the curve."""

    assert str(signature(documented(plot_curve))) == "(x, *, side='left')"


def test_decorated_class_signature_does_not_override_call_signature():
    @documented
    @dataclass
    class Line:
        """A line."""

        x: float

        def __call__(self, u):
            return self.x * u

    assert (str(signature(Line)), str(signature(Line(2)))) == ("(x)", "(u)")
    assert Line.__doc__.endswith("x : shared")


def test_signature_and_docstring_mismatch_raises_type_error():
    def compute_area(x, level):
        """Compute the area.

        Parameters
        ----------
        alpha : float
        """

    with pytest.raises(TypeError, match="compute_area disagree on alpha, level"):
        documented(compute_area)


def test_decorator_succeeds_when_docstrings_are_stripped():
    program = (
        "from rocdist.docstrings import "
        "make_docstring_decorator\n@make_docstring_decorator({})\ndef f(x):\n 'Text.'"
    )
    assert subprocess.run([sys.executable, "-OO", "-c", program]).returncode == 0
