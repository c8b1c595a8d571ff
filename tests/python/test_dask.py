"""sheaf.dask on a cluster of worker processes, against math.fsum and against one pass."""

import datetime as dt
import math
import os
import re
import signal
from decimal import Decimal
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import sheaf
import sheaf.dask
from distributed import Client, LocalCluster, wait
from sheaf import col

TOTALS = {"total": col("x").sum(), "spread": col("x").std(), "rows": sheaf.count()}


@pytest.fixture(scope="module", autouse=True)
def client():
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster) as started:
        yield started


def noisy(count, seed=1):
    random = np.random.default_rng(seed)
    return random.normal(size=count) * 10.0 ** random.integers(-8, 9, size=count)


def noisy_frame(rows=3000):
    keys = np.random.default_rng(2).choice(["a", "b", "a key of more than sixteen bytes"], rows)
    return pd.DataFrame({"key": keys, "x": noisy(rows), "unused": [[0]] * rows})


def true_totals(frame):
    return [math.fsum(group) for _, group in frame.groupby("key")["x"]]


def from_parts(parts):
    """The first part declares the types, and nothing casts the others to them."""
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(list(map(dask.delayed, parts)), parts[0][:0], verify_meta=False)


@pytest.fixture(params=["lazy", "persisted"])
def from_parts_anywhere(request, client):
    """Partitions that lie on one worker share a task."""

    def persisted(parts):
        frame = from_parts(parts).persist(workers=min(client.nthreads()))
        wait(frame)
        return frame

    return from_parts if request.param == "lazy" else persisted


@pytest.mark.parametrize("pieces", [1, 2, 7, 40])
def test_any_partitioning_gives_the_bits_of_one_pass(pieces, from_parts_anywhere):
    frame = noisy_frame()
    shuffled = frame.sample(frac=1, random_state=pieces)
    bounds = [0, *sorted(np.random.default_rng(pieces).choice([0, 5, 999, 2001], pieces - 1)), None]
    parts = [shuffled[bounds[k] : bounds[k + 1]] for k in range(pieces)]
    result = sheaf.dask.aggregate(from_parts_anywhere(parts), TOTALS, by="key")
    assert result["total"] == true_totals(frame)
    assert result.to_arrow() == sheaf.aggregate(frame, TOTALS, by="key").to_arrow()


@pytest.mark.parametrize(("most_bytes", "tasks"), [(10**6, 2), (25_000, 4), (1, 8)])
def test_a_workers_partitions_share_tasks_up_to_a_size(client, monkeypatch, most_bytes, tasks):
    monkeypatch.setattr(sheaf.dask, "_BATCH_BYTES", most_bytes)
    parts = [pd.DataFrame({"x": noisy(1000, seed)}) for seed in range(8)]
    halves = zip((parts[:4], parts[4:]), client.nthreads(), strict=True)
    held = [from_parts(half).persist(workers=worker) for half, worker in halves]
    wait(held)
    frame = dd.concat(held)
    pieces = frame[frame.x > -math.inf].to_delayed()
    batches = sheaf.dask._batches(pieces, dict(pieces[0].dask))
    assert len(batches) == tasks
    assert all(len({piece.key[1] // 4 for piece in batch}) == 1 for batch in batches)
    assert sheaf.dask.aggregate(frame, TOTALS)["total"] == [math.fsum(pd.concat(parts).x)]
    assert sheaf.dask.aggregate(frame, {"rows": sheaf.count()})["rows"] == [8000]


def test_partitions_of_unknown_size_share_no_task(client):
    seeds = client.scatter(list(range(6)))
    made = [dask.delayed(lambda seed: pd.DataFrame({"client": [seed]}))(one) for one in seeds]
    held = dd.from_pandas(pd.DataFrame({"client": range(6)}), npartitions=1).persist()
    wait(held)
    for frame in (dd.from_delayed(made, held._meta), held.repartition(npartitions=6)):
        pieces = frame.to_delayed()
        assert len(sheaf.dask._batches(pieces, dict(pieces[0].dask))) == len(pieces) > 4
        assert sheaf.dask.aggregate(frame, {"total": col("client").sum()})["total"] == [15]


def test_numbers_of_every_length_survive_the_journey():
    edges = {sign * 2**bits + off for bits in range(64) for sign in (1, -1) for off in (-1, 0, 1)}
    keys = sorted(one for one in edges if -(2**63) <= one < 2**63)
    frame = dd.from_pandas(pd.DataFrame({"x": keys}), npartitions=3)
    result = sheaf.dask.aggregate(frame, {"sum": col("x").sum(), "min": col("x").min()}, by="x")
    assert result.to_pydict() == {"x": keys, "sum": keys, "min": keys}


def test_a_lazy_frame_is_filtered_and_read_from_parquet(tmp_path):
    frame = noisy_frame().drop(columns="unused")
    dd.from_pandas(frame, npartitions=5).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path)
    result = sheaf.dask.aggregate(lazy[lazy.x < 1], TOTALS, by="key", where=col("x") > -1)
    assert result["total"] == true_totals(frame[frame.x.abs() < 1])
    assert sheaf.dask.aggregate(lazy, {"rows": sheaf.count()})["rows"] == [len(frame)]
    assert sheaf.dask.aggregate(lazy[lazy.x > math.inf], TOTALS).to_pydict() == {
        "total": [None],
        "spread": [None],
        "rows": [0],
    }


NULLS = pd.Series([None, None], dtype=object)
NANS = pd.Series([math.nan, math.nan])
MIXED = {
    "integers and floats": ([[1, 2**60 + 1], [0.5, math.nan]], [1.0, 2.0**60, 0.5, None]),
    "integers and NaNs": ([[1, 2], NANS], [1.0, 2.0, None, None]),
    "integers and None": ([NULLS, [1, 2]], [None, None, 1, 2]),
    "narrow and wide": ([pd.Series([1, 2], dtype="int8"), [2, 2**40]], [1, 2, 2, 2**40]),
    "signed and unsigned": ([[-1], [2**63]], [-1.0, 2.0**63]),
    "nullable": ([pd.Series([1, None], dtype="Int64"), [1, 3]], [1, None, 1, 3]),
    "strings and NaNs": ([NANS, ["a", "b"], NULLS], [None, None, "a", "b", None, None]),
    "empty of another type": ([pd.Series([], dtype="float64"), [True], []], [True]),
    "categories": (
        [pd.Categorical(["b", "a"]), pd.Categorical(["c", "b"]), pd.Categorical([None]), ["a"]],
        ["b", "a", "c", "b", None, "a"],
    ),
    "categories of numbers": ([pd.Categorical([1, 2]), [0.5]], [1.0, 2.0, 0.5]),
    "decimals": ([[Decimal("1.5")], [Decimal("10.25")]], [Decimal("1.50"), Decimal("10.25")]),
    "dates": ([NULLS, [dt.date(2020, 1, 2)]], [None, None, dt.date(2020, 1, 2)]),
}


@pytest.mark.parametrize("case", MIXED)
def test_partitions_of_different_types_give_the_result_of_clean_data(case, from_parts_anywhere):
    parts, clean = MIXED[case]
    aggregates = {"rows": sheaf.count(), "most": col("x").max()}
    expected = sheaf.aggregate(pd.DataFrame({"x": pd.Series(clean, dtype=object)}), aggregates, "x")
    for order in (parts, parts[::-1]):
        frame = from_parts_anywhere([pd.DataFrame({"x": part}) for part in order])
        assert sheaf.dask.aggregate(frame, aggregates, "x").to_arrow() == expected.to_arrow()


def test_a_query_need_not_suit_the_type_of_a_partition_of_nulls(from_parts_anywhere):
    frame = from_parts_anywhere([pd.DataFrame({"x": NANS}), pd.DataFrame({"x": ["a", "b", "a"]})])
    assert sheaf.dask.aggregate(frame, {"n": sheaf.count()}, where=col("x") == "a")["n"] == [2]


def test_bad_input_names_its_cause():
    frame = from_parts([pd.DataFrame({"x": [1]}), pd.DataFrame({"x": ["one"]})])
    with pytest.raises(ValueError, match="column 'x' has int64 and string in different partitions"):
        sheaf.dask.aggregate(frame, {"most": col("x").max()})
    with pytest.raises(ValueError, match="'y'"):
        sheaf.dask.aggregate(frame, {"most": col("y").max()})
    with pytest.raises(ValueError, match="sum"):
        sheaf.dask.aggregate(frame.partitions[1], {"total": col("x").sum()})
    with pytest.raises(TypeError, match="is not a Dask DataFrame"):
        sheaf.dask.aggregate(noisy_frame(), TOTALS)
    with pytest.raises(TypeError, match="is not a Dask array"):
        sheaf.dask.sum(noisy(3))


@pytest.mark.parametrize("chunks", [-1, (7, 11), (1, 50), ((0, 30, 0), (20, 30))])
def test_any_chunks_give_the_true_sum(chunks):
    values = noisy(1500).reshape(30, 50)
    assert sheaf.dask.sum(da.from_array(values, chunks).T) == math.fsum(values.flat)


def test_other_arrays_sum_as_in_one_pass():
    for values in [
        np.full(5, 2**63 + 1, np.uint64),
        np.array([True, False, True]),
        np.array([1e308, 1e308, -1e308, 1.0]),
        np.array([np.inf, 1.0, 2.0]),
        noisy(9).astype(np.float32),
        np.ma.masked_greater(noisy(9), 0),
        np.zeros(0),
        np.zeros(0, int),
        np.array(2.5),
    ]:
        total = sheaf.dask.sum(da.from_array(values, 2), scheduler="threads")
        assert repr(total) == repr(sheaf.sum(values))
    lazy = da.arange(100, chunks=7)
    assert sheaf.dask.sum(lazy[lazy % 2 == 1]) == 2500


def logging_and_killing(log):
    """Passes a part on. The sixth call kills its worker, and with it the results that it holds."""

    def visit(part):
        with open(log, "a") as file:
            file.write(".")
            file.flush()
            if file.tell() == 6:
                os.kill(os.getpid(), signal.SIGKILL)
        return part

    return visit


@pytest.mark.parametrize("kind", ["frame", "persisted frame", "array"])
def test_a_killed_worker_changes_nothing(client, tmp_path, kind):
    frame = noisy_frame().drop(columns="unused")
    visit = logging_and_killing(tmp_path / "log")
    before = set(client.run(os.getpid).values())
    if kind != "array":
        parts = dd.from_pandas(frame, npartitions=10)
        if kind == "persisted frame":
            parts = parts.persist()
            wait(parts)
        result = sheaf.dask.aggregate(parts.map_partitions(visit, meta=parts), TOTALS, by="key")
        assert result["total"] == true_totals(frame)
        assert sum(result["rows"]) == len(frame)
    else:
        blocks = da.from_array(frame.x.to_numpy(), 300).map_blocks(visit, meta=np.zeros(0))
        assert sheaf.dask.sum(blocks) == math.fsum(frame.x)
    assert (tmp_path / "log").stat().st_size > 10
    client.wait_for_workers(2, timeout=120)
    assert set(client.run(os.getpid).values()) != before


def test_the_example_in_the_docs_runs():
    page = (Path(__file__).parents[2] / "docs/distributed.md").read_text()
    (block,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(block, {})


def test_no_argument_is_dropped():
    frame = dd.from_pandas(pd.DataFrame({"key": [1, 2], "x": [1.0, 2.0]}), 2)
    assert sheaf.dask.aggregate(frame, TOTALS, by=iter(["key"]))["total"] == [1, 2]
    with pytest.raises(TypeError, match="keyword 'axis'"):
        sheaf.dask.sum(da.ones((2, 3)), axis=0)
    with pytest.raises(TypeError, match="keyword 'bye'"):
        sheaf.dask.aggregate(frame, TOTALS, bye="key")
    with pytest.raises(TypeError, match="Series is not a Dask DataFrame"):
        sheaf.dask.aggregate(frame.x, TOTALS)


def test_only_the_whole_tables_type_can_overflow():
    large, scaled = pd.DataFrame({"x": [2**62]}), {"total": (col("x") * 4).sum()}
    mixed = from_parts([large, pd.DataFrame({"x": [0.5]})])
    assert sheaf.dask.aggregate(mixed, scaled)["total"] == [2.0**64]
    with pytest.raises(OverflowError, match="does not fit int64"):
        sheaf.dask.aggregate(from_parts([large, large]), scaled)


def test_a_sum_of_durations_keeps_its_nanoseconds():
    for ticks, total in (([1, 2, 1500], 1503), (["NaT"], 0)):
        array = da.from_array(np.array(ticks, "m8[ns]"), chunks=2)
        assert sheaf.dask.sum(array, scheduler="sync") == np.timedelta64(total, "ns")
