import pytest
from scipy.stats import binomtest

from rocdist.replication import rossa_size


@pytest.fixture(scope="module")
def size_estimates():
    return rossa_size.simulate_type_i_error_rates(1, runs=300, sizes=[(20, 20), (20, 200)])


def get_statement_results(size_estimates):
    return {
        (finding.statement, finding.result)
        for finding in rossa_size.check_statements(size_estimates)
    }


def test_only_calibrated_tests_control_type_i_error(size_estimates):
    assert len(size_estimates) == 8
    for row in size_estimates:
        assert row.low <= row.rejection_rate <= row.high
        if row.procedure == "calibrated":
            assert binomtest(round(row.rejection_rate * row.runs), row.runs, 0.05).pvalue > 0.001
        elif row.n_cases == 200:
            assert row.rejection_rate > 0.95


def test_check_statements_confirms_equations_and_refutes_chi_square_limits(size_estimates):
    assert get_statement_results(size_estimates) == {
        ("rossa-equation-8", "holds"),
        ("rossa-equation-12", "holds"),
        ("rossa-z1-reference", "fails"),
        ("rossa-z2-reference", "fails"),
    }


def test_chi_square_check_passes_for_nominal_rejection_rates(size_estimates):
    valid = [
        row._replace(procedure="published")
        for row in size_estimates
        if row.procedure == "calibrated"
    ]
    assert {result for _, result in get_statement_results(valid)} == {"holds"}


def test_simulation_is_deterministic_given_seed():
    first, same_seed, other_seed = (
        rossa_size.simulate_type_i_error_rates(seed, 50, [(10, 10)]) for seed in (1, 1, 2)
    )
    assert first == same_seed != other_seed
