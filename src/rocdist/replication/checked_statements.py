"""Result tables of the numerical checks of both papers' mathematical statements."""

import re
from dataclasses import asdict

import pandas as pd

from rocdist.audit import propositions
from rocdist.replication import rossa_size

# The display name and shape parameters of each SciPy distribution other than `uniform`.
_FAMILIES = {
    "expon": ("exponential", []),
    "fisk": ("log-logistic", ["shape"]),
    "gamma": ("gamma", ["shape"]),
    "lomax": ("Pareto II", ["shape"]),
    "weibull_min": ("Weibull", ["shape"]),
    "weibull_max": ("reversed Weibull", ["shape"]),
}
_PARAMETER_NAMES = {"loc": "location", "scale": "scale"}
_INDEX_SYMBOLS = str.maketrans("12e", "₁₂ᵉ")
_SUBSCRIPTS = str.maketrans("hlrst", "ₕₗᵣₛₜ")


def check_papers(seed: int) -> dict[str, pd.DataFrame]:
    sizes = rossa_size.simulate_type_i_error_rates(seed)
    findings = [*propositions.check_all(), *rossa_size.check_statements(sizes)]
    cases = pd.DataFrame(map(asdict, findings))
    by_statement = cases.groupby("statement", sort=False)
    return {
        "propositions": pd.DataFrame(
            _summarize_statement(str(name), rows) for name, rows in by_statement
        ),
        "proposition_cases": cases,
        "rossa_size": pd.DataFrame(sizes),
    }


def _summarize_statement(statement: str, cases: pd.DataFrame) -> dict[str, object]:
    """Summarise the `cases` that meet the hypotheses. One counterexample refutes `statement`."""
    applicable_cases = cases[cases["result"] != "does not apply"]
    failed_cases = applicable_cases[applicable_cases["result"] == "fails"]
    if len(failed_cases):
        result, counterexample = "fails", failed_cases.iloc[0]
        evidence = to_paper_notation(
            f"Counterexample: {counterexample['case']}. {counterexample['evidence']}"
        )
    elif len(applicable_cases):
        result = "holds"
        case_count_text = (
            f"all {len(applicable_cases)} cases" if len(applicable_cases) > 1 else "the one case"
        )
        evidence = f"Held in {case_count_text} tested; this is not a proof."
    else:
        result, evidence = "does not apply", "No tested case meets its hypotheses."
    return {
        "statement": statement,
        "result": result,
        "cases": len(applicable_cases),
        "evidence": evidence,
    }


def to_paper_notation(text: str) -> str:
    """Convert the distributions, orders and indices in `text` to the papers' notation.

    >>> to_paper_notation("X1 = fisk(4, scale=2.2), Y = uniform(1, 2). False that Y <=rhr S^e.")
    'X₁ is log-logistic with shape 4 and scale 2.2, Y is uniform on (1, 3). False that Y ≤ᵣₕᵣ Sᵉ.'
    """
    text = re.sub(rf"= (uniform|{'|'.join(_FAMILIES)})\(([^()]*)\)", _describe_distribution, text)
    text = re.sub(r"<=(st|r?hr|lr)\b", lambda order: "≤" + order[1].translate(_SUBSCRIPTS), text)
    return re.sub(r"\b([XYVWS])\^?([12e])\b", lambda x: x[1] + x[2].translate(_INDEX_SYMBOLS), text)


def _describe_distribution(call_match: re.Match[str]) -> str:
    arguments = [part.rpartition("=") for part in call_match[2].split(", ") if part]
    if call_match[1] == "uniform":
        start, length = (float(value) for _, _, value in arguments) if arguments else (0, 1)
        return f"is uniform on ({start:g}, {start + length:g})"
    name, shapes = _FAMILIES[call_match[1]]
    positional_names = iter([*shapes, *_PARAMETER_NAMES.values()])
    parameters = [
        f"{_PARAMETER_NAMES[key] if key else next(positional_names)} {value}"
        for key, _, value in arguments
    ]
    return f"is {name} with {' and '.join(parameters)}" if parameters else f"is standard {name}"
