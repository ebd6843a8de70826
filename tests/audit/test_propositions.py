"""Expected results of the statements of sections 2 to 5, and mutation tests of their checks."""

import numpy as np
import pytest
from scipy import stats

from rocdist import theory
from rocdist.audit import propositions
from rocdist.audit.propositions import section3, section4, section5

# One code per test case (see RESULT_CODES). An unlisted statement holds in every case.
EXPECTED_RESULTS = {
    "table-1": "h-hhh",
    "converse-table-1": "ffff",
    "table-2": "hhh-",
    "table-2-without-stars": "f",
    "definitions-3.1-3.2": "hfh",
    "definitions-3.1-3.2-with-end-points": "h-h",
    "corollary-4.1": "h-h",
    "proposition-4.9": "hf",
    "proposition-4.9-with-end-points": "h-",
    "remark-5.1": "f",
    "proposition-5.7": "h-",
    "converse-5.7": "hf",
    "proposition-5.9": "hhf",
    "proposition-5.9-with-end-points": "hh-",
}
RESULT_CODES = {"holds": "h", "fails": "f", "does not apply": "-"}
gamma, weibull, norm = stats.gamma(2), stats.weibull_min(1.5, scale=3), stats.norm


@pytest.fixture(scope="module")
def findings():
    by_statement = {}
    for finding in propositions.check_all():
        by_statement.setdefault(finding.statement, []).append(finding)
    return by_statement


@pytest.mark.parametrize("id", propositions.STATEMENTS)
def test_statement_results_match_expected(findings, id):
    result_codes = "".join(RESULT_CODES[finding.result] for finding in findings[id])
    assert result_codes == EXPECTED_RESULTS.get(id, "h" * len(result_codes))
    assert not any("numerical error" in finding.evidence for finding in findings[id])
    # In the report, quotation marks are reserved for quotations from the paper.
    assert not any('"' in finding.evidence for finding in findings[id])


def test_all_numbered_statements_are_checked_and_exported(findings):
    counts = {3: 3, 4: 9, 5: 10}
    ids = {f"proposition-{s}.{n + 1}" for s, count in counts.items() for n in range(count)}
    ids |= {"corollary-4.1", "corollary-4.2", "remark-5.1", "remark-5.2"}
    assert ids | {f"table-{n}" for n in (1, 2, 4, 5)} <= set(findings)
    for check in propositions.STATEMENTS.values():
        assert getattr(propositions, check.__name__) is check


@pytest.mark.parametrize("number", ["4.1", "4.2", "4.3", "4.4", "5.4", "5.9"])
def test_equivalence_cases_cover_true_and_false_clauses(findings, number):
    first, second = findings[f"proposition-{number}"][:2]
    assert first.evidence.startswith("It is true")
    assert second.evidence.startswith("It is false")


def test_proposition_4_9_counterexample_matches_closed_form():
    # V1 has the CDF exp(-sqrt(-log u)) and V2 has u / e. The proposition claims that V2 / V1
    # is increasing.
    u = np.array([0.8, 0.99])
    Y = stats.weibull_max(1, loc=1)
    V1 = theory.relative_variable(stats.weibull_max(2, loc=1), Y, "V")
    V2 = theory.relative_variable(stats.weibull_max(1), Y, "V")
    ratio = u / np.e * np.exp(np.sqrt(-np.log(u)))
    assert V2.cdf(u) / V1.cdf(u) == pytest.approx(ratio)
    assert ratio[1] < ratio[0]


def test_gamma_weibull_auc_and_gini_match_reference_values():
    assert theory.roc_distortion(gamma, weibull).area == pytest.approx(0.61605583, abs=5e-9)
    assert theory.gini(gamma) == pytest.approx(0.375)


@pytest.mark.parametrize("Y", [norm(1), norm(-1, 3), stats.laplace(2)])
def test_remark_5_2_limit_holds_after_200_iterations(Y):
    assert propositions.remark_5_2_limit(norm(), Y, count=200).result == "holds"


@pytest.mark.parametrize(
    "pair",
    [
        (stats.cauchy(), norm()),
        (stats.lognorm(2, scale=1e6), stats.expon(scale=1e6)),
        (stats.expon(), stats.triang(0.3)),
        (stats.Normal(), stats.Logistic()),
        (theory.equilibrium(gamma), theory.left_skewed(weibull, gamma)),
    ],
    ids=["heavy", "large", "bounded", "newer classes", "derived"],
)
def test_statements_hold_for_heavy_tailed_bounded_and_derived_distributions(pair):
    X, Y = map(theory.as_distribution, pair)
    ids = [
        f"proposition-{n}"
        for n in (3.1, 3.2, 4.1, 4.2, 4.3, 4.4, 5.1, 5.2, 5.3, 5.4, 5.6, 5.8, 5.9)
    ]
    for id in ["table-4", "table-5", "proposition-5.10", *ids]:
        finding = propositions.STATEMENTS[id](X, Y)
        assert finding.result == "holds", finding


@pytest.mark.parametrize(
    ("check", "arguments", "reason"),
    [
        (propositions.proposition_4_1, (stats.expon(), stats.expon(1)), "same initial point"),
        (propositions.proposition_3_3, (stats.lomax(1),), "finite mean"),
        (propositions.proposition_3_3, (norm(),), "non-negative"),
        (propositions.proposition_5_5, (gamma, weibull), "X is DHR"),
        (propositions.proposition_4_1, (norm(0, 1.1), norm(1, 1)), "within numerical error"),
        (propositions.table_4, (stats.beta(2, 0.2), stats.beta(3, 0.2)), "floating point"),
        (propositions.corollary_4_2, (gamma, weibull, np.square, np.square), "q1(u) >= u"),
        (
            propositions.table_4,
            (stats.uniform(0, 3), stats.rv_histogram(([1, 0, 1], [0, 1, 2, 3]))),
            "interval supports",
        ),
    ],
)
def test_evidence_names_unmet_hypothesis(check, arguments, reason):
    finding = check(*arguments)
    assert finding.result == "does not apply"
    assert reason in finding.evidence


@pytest.mark.parametrize("check", [propositions.proposition_4_4, propositions.proposition_5_1])
def test_statement_holds_for_nearly_separated_distributions(check):
    assert check(norm(3.9, 0.22), stats.skewnorm(1, scale=0.44)).result == "holds"


def swap_arguments(function):
    return lambda X, Y, *rest: function(Y, X, *rest)


@pytest.mark.parametrize(
    ("module", "name", "mutant", "ids"),
    [
        (section3, "roc", theory.od_distortion, "proposition-3.1 table-4"),
        (section4, "od", theory.roc_distortion, "proposition-4.1 proposition-4.4"),
        (
            section4,
            "relative_variable",
            swap_arguments(theory.relative_variable),
            "proposition-4.2 proposition-4.3 proposition-4.5",
        ),
        (
            section5,
            "left_skewed",
            theory.right_skewed,
            "proposition-5.1 proposition-5.3 proposition-5.6 table-5 remark-5.2",
        ),
        (
            section5,
            "right_skewed",
            theory.left_skewed,
            "proposition-5.2 proposition-5.8 proposition-5.10 remark-5.1-as-meant",
        ),
    ],
)
def test_statement_fails_when_dependency_is_mutated(monkeypatch, module, name, mutant, ids):
    monkeypatch.setattr(module, name, mutant)
    for id in ids.split():
        assert propositions.STATEMENTS[id](norm(0), norm(1)).result == "fails", id


@pytest.mark.parametrize("remark", [propositions.remark_5_2, propositions.remark_5_2_limit])
def test_remark_5_2_rejects_zero_count(remark):
    with pytest.raises(ValueError, match="count must be at least 1"):
        remark(norm(0), norm(1), count=0)
