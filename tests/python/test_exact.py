"""Seeded property tests against the rational oracle, bit for bit."""

import itertools
import math
import pickle
import random
from decimal import Decimal

import numpy as np
import oracle
import pyarrow as pa
import pytest
import sheaf
from oracle import bits
from sheaf import col

x, y = col("x"), col("y")
MOMENTS = {
    "mean": x.mean(),
    "var": x.var(),
    "std": x.std(ddof=0),
    "cov": x.cov(y),
    "corr": x.corr(y),
    "count": x.count(),
    "distinct": x.n_unique(),
    "min": x.min(),
    "max": x.max(),
    "nanmin": x.nanmin(),
}


def floats(rng, spread, specials):
    centre = rng.randint(-1074, 1023) if spread != 20 else 0
    earlier = [0.0]

    def draw():
        if specials and rng.random() < 0.01:
            return rng.choice([math.nan, math.inf, -math.inf, -0.0])
        if rng.random() < 0.3:
            return -rng.choice(earlier[-5:])
        exponent = min(centre + rng.randint(-spread, spread), 1024)
        earlier.append(math.ldexp(rng.uniform(-1, 1), exponent))
        return earlier[-1]

    return draw


def integers(rng, digits, scale=None):
    def draw():
        value = rng.randint(-(2**digits), 2**digits - 1) >> rng.choice([0, 0, digits // 2])
        return value if scale is None else Decimal(f"{value}e-{scale}")

    return draw


def expected_group(pairs):
    xs = [a for a, _ in pairs if a is not None]
    both = [pair for pair in pairs if None not in pair]
    left, right = [a for a, _ in both], [b for _, b in both]
    return {
        "sum": oracle.total(xs),
        "mean": oracle.mean(xs),
        "var": oracle.cov(xs, xs),
        "std": oracle.cov(xs, xs, 0, oracle.rounded_root),
        "cov": oracle.cov(left, right),
        "corr": oracle.corr(left, right),
        "count": len(xs),
        "distinct": len({a if a == a else "nan" for a in xs}),
        "min": oracle.extreme(min, xs),
        "max": oracle.extreme(max, xs),
        "nanmin": oracle.extreme(min, [a for a in xs if a == a]),
    }


def each_way(rng, table, aggregates, by):
    """The same query over other orders, chunks, threads, strategies and partial results."""
    yield sheaf.aggregate(table, aggregates, by)
    for threads, strategy in [(1, "hashed"), (3, "automatic"), (7, "hashed")]:
        shuffled = table.take(rng.sample(range(len(table)), len(table)))
        chunks = pa.Table.from_batches(shuffled.to_batches(rng.choice([7, 333, 1025])))
        yield sheaf.aggregate(chunks, aggregates, by, threads=threads, strategy=strategy)
    cuts = [0, *sorted(rng.choices(range(len(table)), k=3)), len(table), len(table)]
    parts = [sheaf.partial(shuffled[a:b], aggregates, by) for a, b in itertools.pairwise(cuts)]
    parts = pickle.loads(pickle.dumps([sheaf.merge(parts[:2]), *parts[2:]]))
    yield sheaf.merge(parts).finish()


def check(rng, draws, types, groups, aggregates):
    rows = [
        (rng.randrange(groups), *(None if rng.random() < 0.05 else draw() for draw in draws))
        for _ in range(2500)
    ]
    columns = zip(zip(*rows, strict=True), (pa.int32(), *types), strict=True)
    table = pa.table([pa.array(values, kind) for values, kind in columns], ["k", "x", "y"])
    grouped = {}
    for key, *pair in rows:
        grouped.setdefault(key, []).append(pair)
    expected = [expected_group(grouped[key]) for key in sorted(grouped)]
    for result in each_way(rng, table, aggregates, "k" if groups > 1 else None):
        for name in aggregates:
            assert bits(result[name]) == bits([group[name] for group in expected]), name


@pytest.mark.parametrize("groups", [1, 5, 900])
@pytest.mark.parametrize("spread", [0, 20, 70, 300, 2000])
@pytest.mark.mirrored
def test_floats_over_the_whole_range(groups, spread):
    rng = random.Random(groups * 10_000 + spread)
    draws = [floats(rng, spread, groups == 900), floats(rng, spread, False)]
    check(rng, draws, [pa.float64()] * 2, groups, {"sum": x.sum(), **MOMENTS})


@pytest.mark.parametrize("groups", [1, 40])
@pytest.mark.parametrize(
    ("kind", "digits", "scale"),
    [
        (pa.int8(), 7, None),
        (pa.int64(), 63, None),
        (pa.decimal128(15, 2), 40, 2),
        (pa.decimal128(38, 30), 126, 30),
    ],
)
@pytest.mark.parametrize("beside_floats", [False, True])
@pytest.mark.mirrored
def test_moments_of_whole_numbers(groups, kind, digits, scale, beside_floats):
    rng = random.Random(groups + digits)
    other = floats(rng, 20, False) if beside_floats else integers(rng, digits, scale)
    types = [kind, pa.float64() if beside_floats else kind]
    check(rng, [integers(rng, digits, scale), other], types, groups, MOMENTS)


@pytest.mark.mirrored
def test_cells_that_overflow_carry():
    # The largest mantissa at the top of a plane overflows a cell every 2,048 rows.
    value = math.nextafter(2.0**30, 0)
    table = {"k": np.arange(600_000) % 3, "x": np.full(600_000, value)}
    result = sheaf.aggregate(table, {"sum": x.sum(), "mean": x.mean(), "var": x.var()}, "k")
    assert result.to_pydict() == {
        "k": [0, 1, 2],
        "sum": [200_000 * value] * 3,
        "mean": [value] * 3,
        "var": [0] * 3,
    }


def one(values, aggregate, kind=None):
    return sheaf.aggregate(pa.table({"x": pa.array(values, kind)}), {"r": aggregate})["r"][0]


@pytest.mark.mirrored_fully
def test_results_at_the_edges():
    assert one([1e16, 1.0, -1e16], x.sum()) == 1
    assert one([1e308, 1e308, -1e308], x.sum()) == 1e308
    assert one([1e308, 1e308], x.mean()) == 1e308
    assert one([0.1] * 12, x.sum()) == 1.2000000000000002
    assert one([0.1] * 12, x.mean()) == 0.1
    assert bits(one([-0.0], x.sum())) == bits(0.0)
    assert one([1e9 + 1, 1e9 + 2, 1e9 + 3], x.var()) == 1
    assert one([1e200, 1e200], x.var()) == 0
    assert one([1e300, -1e300], x.std(0)) == 1e300
    assert one([5e-324, 0.0, 5e-324], x.mean()) == 5e-324
    assert one([1.0], x.var()) is None
    assert one([0.1], x.sum(), pa.float32()) == float(np.float32(0.1))
    chunked = pa.table({"x": pa.chunked_array([[5.4] * 3, [5.4], [5.4] * 3])})
    assert sheaf.aggregate(chunked, {"r": x.var()})["r"] == [0]
    for empty in ([], [None]):
        assert [one(empty, a, pa.float64()) for a in (x.sum(), x.min(), x.count())] == [
            None,
            None,
            0,
        ]


@pytest.mark.mirrored_fully
def test_integer_sums_are_exact_or_an_error():
    most = 2**63 - 1
    assert one([2**30, 2**30], x.sum(), pa.int32()) == 2**31
    assert one([most, 1, -1], x.sum()) == most
    assert one([2**63, 2**63 - 1], x.sum(), pa.uint64()) == 2**64 - 1
    assert one([-most - 1], x.max()) == -most - 1
    huge = [Decimal(10**38 - 1)] * 3
    assert one(huge + [Decimal(1 - 10**38)] * 2, x.sum(), pa.decimal128(38)) == 10**38 - 1
    with pytest.raises(OverflowError, match=r"x.sum\(\) does not fit int64"):
        one([most, 1], x.sum())
    with pytest.raises(OverflowError, match="does not fit decimal"):
        one(huge, x.sum(), pa.decimal128(38))


@pytest.mark.parametrize("dtype", ["f8", ">f8", "f4", "f2", "i1", "i8", "u8", "?"])
def test_arrays_of_any_type_and_stride(dtype):
    rng = np.random.default_rng(1)
    size = {"i8": 2.0**60, "u8": 2.0**61}.get(dtype, 20)
    whole = (np.abs(rng.normal(size=(30, 9, 11))) * size).astype(dtype)
    views = [
        whole,
        whole.T,
        whole[::-2, 1:, ::3],
        whole[3, :, 4],
        np.broadcast_to(whole[0, 0], (5, 11)),
    ]
    for view in [*views, whole[0, 0, 0], np.ma.masked_greater(whole, whole[0, 0, 0])]:
        items = np.ma.compressed(view).tolist()
        exact = math.fsum(items) if whole.dtype.kind == "f" else sum(items)
        assert sheaf.sum(view) == exact
        assert sheaf.mean(view) == oracle.mean(items)
        assert sheaf.var(view, ddof=0) == oracle.cov(items, items, 0)
    assert sheaf.sum(whole[:0]) == 0
    assert math.isnan(sheaf.mean(whole[:0]))


@pytest.mark.parametrize("dtype", ["f4", "f8", "i4", "i8"])
@pytest.mark.parametrize("step", [1, -3])
def test_long_arrays_of_any_bits(dtype, step):
    drawn = np.frombuffer(np.random.default_rng(2).bytes(160_000), dtype)
    values = (drawn[np.isfinite(drawn)] / 2**20 if dtype[0] == "f" else drawn)[::step]
    items = values.tolist()
    exact, mean = math.fsum(items) if dtype[0] == "f" else sum(items), oracle.mean(items)
    for threads in (1, 3):
        assert sheaf.sum(values, threads=threads) == exact
        assert sheaf.mean(values, threads=threads) == mean


def test_means_of_arrays_at_the_edges():
    assert sheaf.mean(np.array([1e308, 1e308])) == 1e308
    assert sheaf.mean(np.array([5e-324, 0.0, 5e-324])) == 5e-324
    assert sheaf.mean(np.array([1, -math.inf], "f4")) == -math.inf
    assert math.isnan(sheaf.mean(np.array([math.inf, -math.inf])))


def test_sums_of_lists_and_arrow_arrays():
    assert sheaf.sum([0.1] * 10) == 1
    assert sheaf.sum(pa.chunked_array([[1e100, None], [1.0, -1e100]])) == 1


@pytest.mark.parametrize("by", ["k", ["name", "k"], None])
def test_pieces_of_split_results_share_no_group(by):
    keys = np.arange(9000) % 3001
    names = [f"{key % 7:>{key % 30}}" for key in keys]
    table, aggregates = pa.table({"k": keys, "name": names, "x": keys / 7}), {"sum": x.sum()}
    halves = [sheaf.partial(half, aggregates, by) for half in (table[:2000], table[2000:])]
    pieces = [sheaf.merge(pair) for pair in zip(*(half.split(5) for half in halves), strict=True)]
    whole = sheaf.aggregate(table, aggregates, by)
    assert sheaf.merge(pieces).finish().to_pydict() == whole.to_pydict()
    if by:
        assert sum(piece.groups for piece in pieces) == 3001
        assert min(piece.groups for piece in pieces) > 500
    with pytest.raises(ValueError, match="pieces, not 0"):
        halves[0].split(0)
