import numpy as np
import pytest
from scipy import sparse

from boskage._table import Table
from boskage._table.statistics import Statistics

TYPES = ["f8", "f4", "f2", ">f8", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1", "?"]


@pytest.mark.parametrize("dtype", TYPES)
def test_a_short_table_is_summarised_exactly(dtype):
    values = np.random.default_rng(0).integers(-100, 100, (50, 4)).astype(dtype)
    found = Statistics.of(Table([values[::-1, :1], values[:, 1:]]), [0] * 4)
    np.testing.assert_array_equal(found.low, values.min(axis=0).astype(float))
    np.testing.assert_array_equal(found.high, values.max(axis=0).astype(float))
    assert not found.had_missing.any() and not found.missing.any()


def test_the_commonest_levels():
    codes = np.array([[3, 3, 3, 1, 1, 0, 4, np.nan], [1, 1, 1, 1, 1, 1, 1, 1]]).T
    found = Statistics.of(Table([codes]), [5, 2])
    assert found.commonest[0].tolist() == [3, 1, 0] and found.commonest[1, 0] == 1
    assert (8 * found.shares).tolist() == [[3, 2, 1], [8, 0, 0]]
    assert found.missing.tolist() == [1 / 8, 0]


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize(
    "container", [np.array, np.asfortranarray, sparse.csr_array, lambda x: x[::-1]]
)
def test_one_missing_value_is_found_outside_the_sample(dtype, container):
    values = np.tile(np.array([np.inf, -np.inf, -1, 0], dtype), (5000, 1))
    assert not Statistics.of(Table([container(values)]), [0] * 4).had_missing.any()
    values[4999, 1], values[0, 3] = np.nan, -np.nan
    found = Statistics.of(Table([container(values)]), [0] * 4)
    assert found.had_missing.tolist() == [False, True, False, True]
