"""Data as users have it, and input that is wrong."""

import _thread
import ctypes
import datetime as dt
import itertools
import math
import pickle
import signal
import struct
import threading
import time
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest
import sheaf
from sheaf import col

DATA = {"k": ["b", None, "a", "b"], "x": [1.5, 2.0, None, 4.0]}
EXPECTED = {"k": ["a", "b", None], "sum": [None, 5.5, 2.0]}
SUM = {"sum": col("x").sum()}
COUNT = {"n": sheaf.count()}

PRODUCERS = {
    "table": lambda: pa.table(DATA),
    "many columns": lambda: pa.table(DATA | {f"unused {k}": [[k]] * 4 for k in range(40)}),
    "batch": lambda: pa.record_batch(DATA),
    "reader": lambda: pa.table(DATA).to_reader(1),
    "struct": lambda: pa.table(DATA).take([0, 0, 1, 2, 3]).to_struct_array().chunk(0)[1:],
    "dataset": lambda: ds.dataset(pa.table(DATA)),
    "polars": lambda: pl.DataFrame(DATA),
    "categorical": lambda: pl.DataFrame(DATA).cast({"k": pl.Categorical}),
    "lazy": lambda: pl.LazyFrame(DATA),
    "pandas": lambda: pd.DataFrame({**DATA, 0: [object()] * 4}),
    "duckdb": lambda: duckdb.from_arrow(pa.table(DATA)),
    "numpy": lambda: {
        "k": np.array(DATA["k"]),
        "x": np.ma.masked_invalid(np.array(DATA["x"], float)),
    },
    "series": lambda: {"k": DATA["k"], "x": pl.Series(DATA["x"])},
}


@pytest.mark.parametrize("producer", PRODUCERS)
def test_producers(producer):
    make = PRODUCERS[producer]
    assert sheaf.aggregate(make(), SUM, "k").to_pydict() == EXPECTED
    assert sheaf.aggregate(make(), COUNT)["n"] == [4]
    with pytest.raises(ValueError, match="no column 'X'; did you mean 'x'"):
        sheaf.aggregate(make(), {"sum": col("X").sum()})


def test_results_print_and_convert():
    result = sheaf.aggregate(pa.table(DATA), SUM, "k")
    assert repr(result).split() == [
        "k",
        "sum",
        "string",
        "float64",
        "a",
        "null",
        "b",
        "5.5",
        "null",
        "2",
    ]
    assert pa.table(result).to_pydict() == EXPECTED
    assert result.to_polars().to_dict(as_series=False) == EXPECTED
    assert result.to_pandas()["sum"].tolist()[1:] == [5.5, 2]
    assert result.to_numpy()["sum"][1] == 5.5
    assert result.to_duckdb().fetchall() == [("a", None), ("b", 5.5), (None, 2)]
    assert "\x1b" not in repr(sheaf.aggregate({"k": ["\x1b[2J"]}, COUNT, "k"))
    assert "exact sum of $1" in sheaf.explain(pa.table(DATA), SUM, "k")


@pytest.mark.parametrize("rows", [0, 20_000])
def test_results_of_all_types_can_be_pickled(rows):
    numbers = pa.array(np.arange(rows), mask=np.arange(rows) % 1000 == 7)
    kinds = [pa.bool_(), pa.uint64(), pa.float32(), pa.string(), pa.decimal128(38, 18)]
    kinds += [pa.timestamp("ns", "UTC"), pa.duration("s")]
    columns = {str(kind): numbers.cast(kind) for kind in kinds}
    columns |= {"null": pa.nulls(rows), "long": pa.array([b"\xff" * 20] * rows, pa.binary())}
    result = sheaf.aggregate(pa.table(columns), COUNT, list(columns))
    assert pickle.loads(pickle.dumps(result)).to_arrow().equals(result.to_arrow())
    _, (state,) = result.__reduce__()
    for broken in (state[:-1], state[1:], b"", state[:20] + b"?" + state[21:]):
        with pytest.raises(ValueError, match="corrupt"):
            sheaf.Result(broken)


def test_a_stored_result_of_form_1_opens():
    stored = (
        b"\x80\x04\x95~\x00\x00\x00\x00\x00\x00\x00\x8c\rsheaf._result\x94\x8c\x06Result\x94\x93\x94"
        b"C[sheaf result 1\x15\x05k\x05u\x05x\x05g\x05d\x19d:38,2\x05t\rtdD\x05n\x05l\t\x02\x05a"
        b"\x00\x01\x00\x00\x00\x00\x00\x00\x0c@\x01\x00\x00\x00\x00\x00\x00\x10\xc0\x01\xea\x03"
        b"\x01\xee\n\x01tu\x04\x01tu\x04\x01\t\x01\x05\xbfE\xee\x9e\xfc\x84\xaf\xde\x94\x85\x94R\x94."
    )
    assert pickle.loads(stored).to_pydict() == {
        "k": ["a", None],
        "x": [3.5, -4.0],
        "d": [Decimal("1.25"), Decimal("-3.50")],
        "t": [dt.date(2020, 1, 2)] * 2,
        "n": [2, 1],
    }


@pytest.mark.parametrize("copied_bytes", [1, 10**9])
def test_short_chunks_are_as_one(copied_bytes, monkeypatch):
    monkeypatch.setattr(sheaf._inputs, "_COPIED_BYTES", copied_bytes)
    table = pa.table({name: values * 40_000 for name, values in DATA.items()})
    cut = pa.Table.from_batches(table.to_batches(77))
    assert sheaf.aggregate(cut, SUM, "k").to_pydict() == EXPECTED | {"sum": [None, 220e3, 80e3]}
    assert sheaf.aggregate(cut, COUNT)["n"] == [160_000]


@pytest.mark.mirrored
def test_the_mean_of_durations_is_the_nearest_tick():
    groups = [[1, 2], [2, 3], [-1, -2], [-2, -3], [0, 0, 2], [2**63 - 1] * 3, [None]]
    table = pa.table(
        {
            "k": [key for key, ticks in enumerate(groups) for _ in ticks],
            "x": pa.array(itertools.chain(*groups), pa.duration("ns")),
        }
    )
    means = sheaf.aggregate(table, {"mean": col("x").mean()}, "k").to_arrow()["mean"]
    assert means.type == pa.duration("ns")
    assert means.cast(pa.int64()).to_pylist() == [2, 2, -2, -2, 1, 2**63 - 1, None]


@pytest.mark.mirrored_fully
def test_float_keys():
    other_nan = struct.unpack("d", struct.pack("Q", 0xFFF8_0000_0000_0001))[0]
    keys = pa.array([math.nan, 0.0, None, -0.0, other_nan, math.inf], from_pandas=False)
    result = sheaf.aggregate(pa.table({"k": keys}), COUNT, "k")
    assert (str(result["k"]), result["n"]) == ("[0.0, inf, nan, None]", [2, 1, 2, 1])


@pytest.mark.mirrored_fully
def test_slices_and_unaligned_buffers_are_as_copies():
    rng = np.random.default_rng(3)
    values = pa.array(rng.normal(size=1200), mask=rng.random(1200) < 0.2)
    shifted = pa.py_buffer(b"." + values.buffers()[1].to_pybytes())[1:]
    table = pa.table(
        {
            "k": pa.array(rng.random(1200) < 0.5, mask=rng.random(1200) < 0.2),
            "x": pa.Array.from_buffers(pa.float64(), 1200, [values.buffers()[0], shifted], -1),
        }
    )
    for offset in range(1, 66):
        copy = pa.Table.from_pylist(table[offset:].to_pylist())
        assert (
            sheaf.aggregate(table[offset:], SUM, "k").to_pydict()
            == sheaf.aggregate(copy, SUM, "k").to_pydict()
        )


@pytest.mark.mirrored_fully
def test_dictionaries_that_differ_group_by_value():
    chunks = [
        pa.DictionaryArray.from_arrays(pa.array(indices, pa.int8()), pa.array(values, pa.string()))
        for indices, values in [
            ([0, 1, 2], ["a", "b", "a"]),
            ([0, 1, None], ["b", None]),
            ([None], []),
        ]
    ]
    result = sheaf.aggregate(pa.table({"k": pa.chunked_array(chunks)}), COUNT, "k")
    assert result.to_pydict() == {"k": ["a", "b", None], "n": [2, 2, 3]}


@pytest.mark.mirrored
def test_numpy_times_and_strides():
    days = np.array(["2020-02-29", "NaT", "2020-02-29"], "M8[D]")
    records = np.array([(1, 0.5), (1, 2), (1, 4)], "i1, f8")
    for keys in (days, days.astype("M8[ns]")):
        result = sheaf.aggregate(
            {"k": keys, "x": records["f1"][::-1]}, SUM, {"k": col("k").month()}
        )
        assert result.to_pydict() == {"k": [2, None], "sum": [4.5, 2]}


@pytest.mark.parametrize(
    ("table", "aggregates", "by", "message"),
    [
        (pa.table([[1], [2]], ["x", "x"]), SUM, None, "2 columns are named 'x'"),
        (pa.table({"x": [[1]]}), SUM, None, "column 'x' has the type list"),
        ({"x": np.ones(1, complex)}, SUM, None, "column 'x' has the type complex128"),
        ({"x": np.ones(2), "k": np.ones(3)}, SUM, "k", "column 'x' has 2 rows, but 'k' has 3"),
        ({"x": ["a"]}, SUM, None, r"x.sum\(\) is not defined for string"),
        ({"x": ["a"]}, {"r": (col("x") + 1).max()}, None, "not defined for string and int64"),
        ({"x": [1]}, {"r": col("x")}, None, "'x' must be inside an aggregate"),
        ({"x": [1]}, {"r": col("x").sum().sum()}, None, "can't be part of"),
        ({"x": [1]}, {"x": col("x").sum()}, "x", "two columns of the result are named 'x'"),
        (pa.chunked_array([[1]]), SUM, None, "must be a table of named columns"),
    ],
)
def test_bad_queries_name_their_cause(table, aggregates, by, message):
    with pytest.raises(ValueError, match=message):
        sheaf.aggregate(table, aggregates, by)


def test_nesting_has_a_limit_and_sharing_is_free():
    deep = col("x")
    for _ in range(990):
        deep = (deep + deep) if _ < 60 else deep + 0
    assert sheaf.aggregate({"x": [1.0]}, {"r": deep.sum()})["r"] == [2.0**60]
    with pytest.raises(ValueError, match="nested more than 1000 deep"):
        for _ in range(20):
            deep = -deep


def spoiled(array, buffer, index, value):
    ctypes.c_int32.from_address(array.buffers()[buffer].address + 4 * index).value = value
    return pa.table({"k": array})


@pytest.mark.parametrize(
    "make",
    [
        lambda: spoiled(pa.array(["abc", "de", "f"]), 1, 1, 9999),
        lambda: spoiled(pa.array(["abc", "de", "f"]), 1, 1, -4),
        lambda: spoiled(pa.array(["a", "b"]).dictionary_encode(), 1, 1, 2),
        lambda: spoiled(pa.array(["a", "b"]).dictionary_encode(), 1, 0, -1),
        lambda: spoiled(pa.array(["a", "b"] * 50).dictionary_encode(), 1, 70, 2),
        lambda: spoiled(pa.array(["a" * 20] * 2000), 1, 70, 10**6),
        lambda: spoiled(pa.array(["a" * 20], pa.string_view()), 1, 2, 5),
        lambda: spoiled(pa.array(["a" * 20], pa.string_view()), 1, 3, 10**6),
    ],
)
@pytest.mark.mirrored
def test_malformed_arrays_are_refused(make):
    with pytest.raises(ValueError, match="column 'k' is malformed"):
        sheaf.aggregate(make(), COUNT, "k")


def stream_of(batches):
    return pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches)


def test_a_stream_that_fails_midway_gives_no_answer_and_leaks_nothing():
    def batches():
        yield pa.record_batch({"x": pa.array(range(1000))})
        raise OSError("the disk is gone")

    before = pa.total_allocated_bytes()
    with pytest.raises(RuntimeError, match=r"the input stream failed.*the disk is gone"):
        sheaf.aggregate(stream_of(batches()), SUM)
    assert pa.total_allocated_bytes() <= before


def test_memory_follows_the_groups_and_has_a_limit():
    batch = pa.record_batch({"x": np.arange(200_000) % 100})
    seen = []
    many = stream_of(itertools.repeat(batch, 100))
    result = sheaf.aggregate(many, COUNT, "x", memory_limit=10**6, threads=2, progress=seen.append)
    assert result["n"] == [200_000] * 100
    assert seen[-1] == 20_000_000
    with pytest.raises(MemoryError, match="memory_limit of 1000000 bytes"):
        sheaf.aggregate({"x": np.arange(10**6)}, COUNT, "x", memory_limit=10**6)


def test_ctrl_c_stops_a_call_that_leaves_other_threads_running():
    endless = {"x": np.broadcast_to(1.0, 10**13)}
    # A process that was started in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        sheaf.aggregate(endless, SUM)


def test_partial_results_that_dont_belong_are_refused():
    part = sheaf.partial(pa.table(DATA), pickle.loads(pickle.dumps(SUM)), "k")
    for other in (
        sheaf.partial(pa.table(DATA), COUNT, "k"),
        sheaf.partial({"k": ["a"], "x": [1]}, SUM, "k"),
    ):
        with pytest.raises(ValueError, match="another query"):
            sheaf.merge([part, other])
    _, (state,) = part.__reduce__()
    for place in range(len(state)):
        for broken in (
            state[:place],
            state[:place] + bytes([state[place] ^ 4]) + state[place + 1 :],
        ):
            with pytest.raises(ValueError, match=r"corrupt|not a partial result"):
                sheaf.Partial(broken)


@pytest.mark.parametrize(
    "keys",
    [
        [1, 2**63 + 1, 2**63 + 2, None],
        [-1, 2**63 + 1, 2**63 + 2],
        [False, True, None],
        [0.5, 2**53, None],
        ["a", "a\0", None],
        [b"a", b"a\0"],
        [Decimal("0.1"), Decimal("0.25")],
        [dt.date(2020, 2, 29), None],
    ],
    ids=repr,
)
def test_lists_keep_their_items(keys):
    assert sheaf.aggregate({"k": keys}, COUNT, "k")["k"] == keys


def test_lists_of_no_one_type_are_refused():
    assert sheaf.sum([2**63 + 1, -1, -(2**63)]) == 0
    assert sheaf.sum([[2**62, 2**62], [2**62, 1]]) == 3 * 2**62 + 1
    for keys in ([1, "1"], [0.5, 2**53 + 1], [dt.date(2020, 1, 1), 0.5], [10**80]):
        with pytest.raises(ValueError, match="column 'k'"):
            sheaf.aggregate({"k": keys}, COUNT, "k")


def test_conversions_keep_integers_beside_nulls():
    keys = [2**53, 2**53 + 1, None]
    result = sheaf.aggregate({"k": keys}, COUNT, "k")
    assert result.to_numpy()["k"].tolist() == keys
    assert result.to_pandas()["k"].tolist() == [*keys[:2], pd.NA]


def test_a_slow_stream_shows_progress_and_hands_on_ctrl_c():
    def batches():
        for _ in range(2):
            time.sleep(0.06)
            yield pa.record_batch({"x": [1]})
        raise KeyboardInterrupt

    seen = []
    with pytest.raises(KeyboardInterrupt):
        sheaf.aggregate(stream_of(batches()), SUM, progress=seen.append)
    assert seen == [1, 2]
