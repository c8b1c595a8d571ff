"""Other libraries' columns and scalars keep their nulls and their precision."""

import math
import operator
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sheaf
from sheaf import col

COUNT = {"n": sheaf.count()}
ODD = 2**53 + 1
COMPARISONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]


def rows_where(column, condition):
    return sheaf.aggregate({"x": column}, COUNT, where=condition)["n"][0]


@pytest.mark.parametrize("wrap", [lambda array: array, pd.Series, pd.Index])
def test_pandas_arrays(wrap):
    numbers = wrap(pd.array([ODD, None, 2], "Int64"))
    assert sheaf.sum(numbers) == ODD + 2
    assert sheaf.mean(numbers) == (ODD + 2) / 2
    for keys, expected in (
        (pd.Categorical([ODD, ODD - 1, None]), [ODD - 1, ODD, None]),
        (pd.array(["a", None], "string"), ["a", None]),
        (pd.array([True, None], "boolean"), [True, None]),
    ):
        assert sheaf.aggregate({"k": wrap(keys)}, COUNT, "k")["k"] == expected


@pytest.mark.parametrize("wrap", [list, np.array, pa.array, pd.Series])
def test_a_sum_of_integers_never_overflows(wrap):
    assert sheaf.sum(wrap([2**63 - 1] * 2)) == 2**64 - 2


@pytest.mark.parametrize("wrap", [np.array, pa.array])
def test_durations_keep_their_nanoseconds(wrap):
    ticks = np.array([1, 5], "m8[ns]")
    assert sheaf.sum(wrap(ticks)) == np.timedelta64(6, "ns")
    assert sheaf.mean(wrap(ticks)) == np.timedelta64(3, "ns")
    assert sheaf.sum(wrap(ticks[:0])) == np.timedelta64(0, "ns")
    assert np.isnat(sheaf.mean(wrap(ticks[:0])))


def test_lists_of_pandas_times_keep_their_nanoseconds():
    assert sheaf.sum([pd.Timedelta(1500), None, pd.Timedelta(3)]) == np.timedelta64(1503, "ns")
    for zone in (None, "UTC"):
        times = [pd.Timestamp(1, tz=zone), pd.Timestamp(2, tz=zone)]
        assert len(sheaf.aggregate({"k": times}, COUNT, "k")) == 2


@pytest.mark.parametrize(
    "keys",
    [
        np.array(["a\0b", "a\0c"]),
        ["a", math.nan],
        np.array([1, math.nan], "f2"),
        np.array([1, 2], ">i4"),
        np.array([True, False]),
        np.arange(4)[::2],
        np.ma.masked_array([1, 2], [True, False]),
        np.array(["2020-01-01", "NaT"], "M8[D]"),
        np.array([5, "NaT"], ">m8[ns]"),
    ],
)
def test_a_column_is_the_same_beside_an_arrow_one(keys):
    sums = {"x": col("x").sum()}
    alone, beside = (
        sheaf.aggregate({"k": keys, "x": wrap([1, 2])}, sums, "k") for wrap in (list, pa.array)
    )
    assert len(alone) == 2
    assert repr(beside) == repr(alone)
    assert beside.to_arrow().schema == alone.to_arrow().schema


@pytest.mark.filterwarnings("ignore:the matrix")
def test_a_matrix_is_an_array():
    assert sheaf.sum(np.matrix([[1, 2], [3, 4]], np.int16)) == 10


def test_time_literals_are_neither_cut_nor_wrapped():
    ticks = np.array([-1500, 1000, 1500], "m8[ns]")
    for literal in (pd.Timedelta(1500), pd.Timedelta(-1500), np.timedelta64(1_500_000, "ps")):
        assert rows_where(ticks, col("x") == literal) == 1
    assert rows_where(ticks, col("x") < np.timedelta64(2**62, "s")) == 3
    day = np.array(["2020-01-01"], "M8[D]")
    assert rows_where(day, col("x") < np.datetime64("10000-01-01")) == 1
    assert rows_where(day, col("x") != pd.NaT) == 0
    for odd in (np.timedelta64(1500, "ps"), np.timedelta64(1, "M"), np.timedelta64(2**62, "D")):
        with pytest.raises(ValueError, match="no 64-bit count"):
            sheaf.lit(odd)


@pytest.mark.parametrize("compare", COMPARISONS)
@pytest.mark.parametrize("kind", [pa.int64(), pa.decimal128(38, 18)])
def test_a_comparison_with_a_literal_of_any_scale_has_an_answer(compare, kind):
    values = [-(2**62), -2, -1, 0, 1, 2, 2**62]
    column = pa.array([*values, None], kind)
    for text in ("1e21", "-1e21", "1e-20", "-1e-20", "1.5", "-1.5", "1.00000000000000000000"):
        literal, exact = Decimal(text), Fraction(text)
        assert rows_where(column, compare(col("x"), literal)) == sum(
            compare(value, exact) for value in values
        )
        assert rows_where(column, compare(sheaf.lit(literal), col("x"))) == sum(
            compare(exact, value) for value in values
        )


@pytest.mark.mirrored
def test_such_comparisons_on_a_device():
    column = pa.array([-2, 1, 2**62, None], pa.decimal128(38, 18))
    assert rows_where(column, (col("x") < 10**21) & (col("x") != Decimal("1e-20"))) == 3


def test_errors_name_the_column_or_the_option():
    for column, text in (
        (pd.period_range("2020-01", periods=2, freq="M"), "'x' has the extension type pandas"),
        (pa.array([1, 2], pa.int8()).cast(pa.bool8()), "'x' has the extension type arrow.bool8"),
        (pd.Series([1j]), "'x' can't be read"),
        (pd.Series([1, "a"]), "'x' can't be read"),
    ):
        with pytest.raises(ValueError, match=text):
            sheaf.aggregate({"x": column}, COUNT, "x")
    with pytest.raises(ValueError, match="'x' has the type"):
        sheaf.sum(pd.DataFrame({"a": [1.0]}))
    with pytest.raises(ValueError, match="date and string"):
        rows_where(np.zeros(1, "M8[D]"), col("x") > "2019-01-01")
    with pytest.raises(OverflowError, match="column 'x'"):
        sheaf.aggregate({"x": np.array([2**60], "M8[s]")}, {}, "x").to_pydict()
    for options, text in (({"thread": 2}, r"not \['thread'\]"), ({"threads": 1.5}, "not 1.5")):
        with pytest.raises(TypeError, match=text):
            sheaf.aggregate({"x": [1]}, COUNT, **options)
    assert sheaf.aggregate({"x": [1]}, COUNT, memory_limit=math.inf)["n"] == [1]
