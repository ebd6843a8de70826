"""Evaluation of a statement's hypotheses, conclusions, equivalences and implications."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal, Protocol, cast, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from rocdist.theory import Check, as_distortion, as_distribution
from rocdist.theory.display import Table, Tabular
from rocdist.theory.parameters import documented

Result = Literal["holds", "fails", "does not apply"]
Conclusion = tuple[Result, str]
"""The `result` and `evidence` fields of a `Finding`."""
CheckFunction = Callable[..., Conclusion]
Clauses = Mapping[str, Check | bool]
"""The truth value of each clause, keyed by its text in the paper's notation."""

TOLERANCE = 1e-6
"""The absolute tolerance for two computations of the same probability."""

MIN_CONCLUSIVE_VIOLATION = 1e-5
"""The minimum violation for the result "fails". Smaller ones may be numerical error."""

_DOCSTRING_TEMPLATE = """{wording}

Returns
-------
Finding
    Whether the statement "holds", "fails" or "does not apply" here, with the evidence. This is a
    numerical check of one case, not a proof.

References
----------
Capaldo, Arevalillo and Navarro (2025): {id}.
docs/theory.md maps the paper's notation to the code."""


@dataclass(frozen=True)
class Finding(Tabular):
    """The result of checking one statement on one set of distributions.

    Attributes
    ----------
    statement : str
        The statement's id, such as "proposition-5.7".
    case : str
        The distributions on which it was checked.
    result : {"holds", "fails", "does not apply"}
        It does not apply if a hypothesis is false, or a violation is too small to be conclusive.
    evidence : str
        A description of the computed result.
    """

    statement: str
    case: str
    result: Result
    evidence: str

    def _build_table(self) -> Table:
        return self.statement, [{key: getattr(self, key) for key in ("case", "result", "evidence")}]


class _UnmetHypothesisError(Exception):
    """A hypothesis of the statement is false for the given arguments."""


@runtime_checkable
class Statement(Protocol):
    """A callable that checks one statement of the paper and returns a `Finding`.

    Its arguments are distributions (X, Y, ...) and distortions (q1, ...).
    """

    id: str
    wording: str
    check_function: CheckFunction

    def __call__(self, *args: Any, **kwargs: Any) -> Finding: ...


def define_statement(
    id: str, *preconditions: Callable[..., None]
) -> Callable[[CheckFunction], Statement]:
    """Return a decorator that converts a check function to a `Statement` with the given `id`.

    The function's docstring becomes the `wording`. `preconditions` are implicit assumptions on X
    and Y. They are checked first, and are not part of `check_function`.
    """

    def decorate_check(check_function: CheckFunction) -> Statement:
        @wraps(check_function)
        def run_check(*args: Any, **kwargs: Any) -> Finding:
            arguments = inspect.signature(check_function).bind(*args, **kwargs).arguments
            for name, value in arguments.items():
                if name[0] in "XYq":
                    arguments[name] = (as_distortion if name[0] == "q" else as_distribution)(value)
            try:
                for precondition in preconditions:
                    precondition(arguments["X"], arguments["Y"])
                result, evidence = check_function(**arguments)
            except _UnmetHypothesisError as error:
                result, evidence = "does not apply", str(error)
            case = ", ".join(f"{name} = {value}" for name, value in arguments.items())
            return Finding(id, case, result, f"{evidence}.")

        vars(run_check).update(id=id, wording=check_function.__doc__, check_function=check_function)
        run_check.__doc__ = _DOCSTRING_TEMPLATE.format(wording=check_function.__doc__, id=id)
        return cast(Statement, documented(run_check))

    return decorate_check


def _format_evidence(check: Check | bool) -> str:
    return f" ({check.evidence})" if isinstance(check, Check) and not check else ""


def _get_violation_size(check: Check | bool) -> float:
    return check.size if isinstance(check, Check) else float(not check)


def require_hypotheses(hypotheses: Clauses) -> None:
    """Abort the check with the result "does not apply" unless all `hypotheses` are true."""
    for clause, check in hypotheses.items():
        if not check:
            raise _UnmetHypothesisError(
                f"The hypothesis that {clause} is not met{_format_evidence(check)}"
            )


def require_any_hypothesis(hypotheses: Clauses) -> None:
    if not any(hypotheses.values()):
        raise _UnmetHypothesisError("None of the hypotheses is true: " + "; ".join(hypotheses))


def check_conclusions(clauses: Clauses, premise: str = "The hypotheses hold") -> Conclusion:
    """Return "holds" if all `clauses` are true, and otherwise report the largest violation."""
    false_clauses = [(clause, check) for clause, check in clauses.items() if not check]
    if not false_clauses:
        max_error = max(map(_get_violation_size, clauses.values()))
        error_text = f" (maximum error {max_error:.0e})" if max_error else ""
        count = len(clauses)
        clauses_text = "that " + "; that ".join(clauses) if count <= 6 else f"all {count} claims"
        return "holds", f"{premise}, and computation confirms {clauses_text}{error_text}"
    clause, check = max(false_clauses, key=lambda pair: _get_violation_size(pair[1]))
    evidence = f"{premise}, but it is false that {clause}{_format_evidence(check)}"
    if _get_violation_size(check) < MIN_CONCLUSIVE_VIOLATION:
        return "does not apply", f"{evidence}, although only within numerical error"
    return "fails", evidence


def check_equivalences(*groups: Clauses) -> Conclusion:
    """Return "holds" if, within each of `groups`, all clauses have the same truth value."""
    parts = []
    for clauses in groups:
        true_clauses = [clause for clause, check in clauses.items() if check]
        if 0 < len(true_clauses) < len(clauses):
            return check_conclusions(clauses, premise=f"It is true that {true_clauses[0]}")
        first, check = next(iter(clauses.items()))
        others_text = "the other side" if len(clauses) == 2 else "every other side"
        truth = "true" if true_clauses else "false"
        parts.append(
            f"It is {truth} that {first}{_format_evidence(check)}, and {others_text} is {truth} too"
        )
    return "holds", ". ".join(parts)


def check_implications(implications: list[tuple[str, str]], facts: Clauses) -> Conclusion:
    """Return "holds" if each of `implications` with a true antecedent has a true consequent."""
    require_any_hypothesis({antecedent: facts[antecedent] for antecedent, _ in implications})
    clauses = {
        f"{antecedent} implies {consequent}": facts[consequent]
        for antecedent, consequent in implications
        if facts[antecedent]
    }
    return check_conclusions(
        clauses, premise="The case has " + ", ".join(f for f in facts if facts[f])
    )


def _check_tolerance(errors: ArrayLike, points: ArrayLike | None) -> Check:
    errors = np.atleast_1d(np.where(np.isnan(errors), np.inf, errors))
    worst_index = int(errors.argmax())
    size = max(float(errors[worst_index]), 0.0)
    if size <= TOLERANCE:
        return Check(True, size=size)
    counterexample = None if points is None else float(np.asarray(points)[worst_index])
    location = "" if counterexample is None else f" at {counterexample:.4g}"
    return Check(False, f"the difference is {size:.3g}{location}", counterexample, size=size)


def check_equality(a: ArrayLike, b: ArrayLike, points: ArrayLike | None = None) -> Check:
    """Check that `a` equals `b` within `TOLERANCE` at the evaluation `points`."""
    return _check_tolerance(np.abs(np.subtract(a, b)), points)


def check_greater_equal(a: ArrayLike, b: ArrayLike, points: ArrayLike | None = None) -> Check:
    return _check_tolerance(np.subtract(b, a), points)
