import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocdist import holm


@given(st.lists(st.floats(0, 1) | st.sampled_from([0.01, 0.02]), max_size=12))
def test_holm_matches_step_down_definition(pvalues):
    steps = [(p, (len(pvalues) - rank) * p) for rank, p in enumerate(sorted(pvalues))]
    expected = [min(1, max(step for p, step in steps if p <= pvalue)) for pvalue in pvalues]
    assert holm(pvalues).tolist() == pytest.approx(expected)


def test_holm_excludes_nan_from_test_count():
    np.testing.assert_allclose(holm([0.04, np.nan, 0.01]), [0.04, np.nan, 0.02])


@pytest.mark.parametrize("pvalues", [[0.5, 1.2], [-0.1], [[0.1, 0.2]], 0.3])
def test_holm_rejects_invalid_pvalues(pvalues):
    with pytest.raises(ValueError, match=r"between 0 and 1|one-dimensional"):
        holm(pvalues)
