"""Data that steers a query down each of its paths. Which one it takes must change no result."""

import itertools
import math
import operator
import pickle
from collections import defaultdict

import duckdb
import numpy as np
import oracle
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import sheaf
from sheaf import col

ROWS = 700_000
v, x = col("v"), col("x")
AGGREGATES = {
    "count(*)": sheaf.count(),
    "count(v)": v.count(),
    "sum(v)::bigint": v.sum(),
    "min(v)": v.min(),
    # Eighths, so that DuckDB's sums are exact too.
    "sum(x)": x.sum(),
    "max(x)": x.max(),
    "max(tag)": col("tag").max(),
    "max(huge)": col("huge").max(),
    "count(distinct v % 3)": (v % 3).n_unique(),
}


def with_values(rng, **keys):
    rows = len(next(iter(keys.values())))
    return pa.table(
        {
            **keys,
            "v": pa.array(rng.integers(0, 1000, rows), mask=rng.random(rows) < 0.1),
            "x": rng.integers(-999, 999, rows) / 8,
            "tag": pa.array(["a", "a tag of more than fifteen bytes", None, "b"]).take(
                rng.integers(0, 4, rows)
            ),
            "huge": rng.integers(0, 2**64, rows, np.uint64)
            >> (np.arange(rows) // 5000 % 2).astype("u8"),
        }
    )


def expect_like_duckdb(result, table, keys, where="true"):
    listed = ", ".join(keys)
    expected = duckdb.from_arrow(table).query(
        "t",
        f"""select {listed}, {", ".join(AGGREGATES)} from t where {where}
            group by {listed} order by {listed}""",
    )
    got = result.to_arrow()
    got.validate(full=True)
    assert got.equals(pa.table(expected).rename_columns(got.column_names).cast(got.schema))


def as_text(numbers, prefix=""):
    digits = pa.array(numbers).cast(pa.string())
    return pc.binary_join_element_wise(prefix, digits, "")


def nullable(rng, values):
    return pa.array(values, mask=rng.random(len(values)) < 0.01)


MANY_KEYS = {
    "dense": lambda rng: {"k": nullable(rng, rng.integers(-200_000, 200_000, ROWS))},
    "multiples": lambda rng: {"k": rng.integers(0, 400_000, ROWS) * 64},
    "runs": lambda rng: {"k": np.repeat(rng.permutation(300_000), 4)},
    "few, then many": lambda rng: {
        "k": rng.integers(0, 2**62, ROWS) >> np.repeat([58, 0], ROWS // 2)
    },
    "mostly one": lambda rng: {"k": rng.integers(0, 10**5, ROWS) * (rng.random(ROWS) < 0.1)},
    "dictionary": lambda rng: {
        "k": as_text(rng.integers(0, 10**5, ROWS), "a text of some length: ").dictionary_encode()
    },
    "floats": lambda rng: {"k": nullable(rng, rng.normal(size=ROWS).round(5) + 0.0)},
    "short and long": lambda rng: {
        "k": as_text(nullable(rng, rng.integers(0, 2 * 10**5, ROWS)), "ten bytes:")
    },
    "several words": lambda rng: {
        "a": as_text(rng.integers(0, 3, ROWS), "a long text, in every partition: "),
        "b": nullable(rng, rng.integers(-(2**63), 2**63, 300)[rng.integers(0, 300, ROWS)]),
        "c": rng.integers(0, 2**64, 900, np.uint64)[rng.integers(0, 900, ROWS)],
    },
}


@pytest.mark.parametrize("shape", MANY_KEYS)
def test_many_groups(shape):
    rng = np.random.default_rng(len(shape))
    keys = MANY_KEYS[shape](rng)
    table, by = with_values(rng, **keys), list(keys)
    result = sheaf.aggregate(table, AGGREGATES, by, threads=2)
    expect_like_duckdb(result, table, by)

    stream = pa.Table.from_batches(table.to_batches(9999))
    unsorted = sheaf.aggregate(stream, AGGREGATES, by, sort=False, threads=7).to_arrow()
    assert unsorted.sort_by([(key, "ascending") for key in by]).equals(result.to_arrow())
    parts = [sheaf.partial(part, AGGREGATES, by, threads=1) for part in (table[:99], table[99:])]
    merged = sheaf.merge(pickle.loads(pickle.dumps(parts)))
    assert merged.finish().to_arrow().equals(result.to_arrow())


def drifting_key(rng, rows):
    """Stretches of keys, each unlike those before in its place, its spread or its nulls."""
    stretches = []
    for _ in range(rows // 1000):
        start = int(rng.integers(-(2**63), 2**63)) >> int(rng.choice([0, 30, 55, 62, 63]))
        mask = int(rng.integers(0, 2**63)) & int(rng.choice([0, 7, 0xF0F0, 0x0F << 59, 2**63 - 1]))
        steps = rng.integers(0, 2**63, 1000) & mask
        values = start ^ steps if rng.random() < 0.5 else start + steps
        stretches.append(pa.array(values, mask=rng.random(1000) < rng.choice([0, 0, 0.1, 1])))
    return pa.chunked_array(stretches)


@pytest.mark.parametrize("seed", range(24))
def test_keys_that_outgrow_each_guess(seed):
    rng = np.random.default_rng(seed)
    keys = {name: drifting_key(rng, 2000 + 1000 * (seed % 8)) for name in "abc"[: 1 + seed % 3]}
    if seed % 2:
        keys["a"] = as_text(keys["a"].combine_chunks())
    table = with_values(rng, **keys)
    for strategy in ("automatic", "hashed"):
        result = sheaf.aggregate(table, AGGREGATES, list(keys), strategy=strategy)
        expect_like_duckdb(result, table, keys)


@pytest.mark.parametrize(
    "shares", [(99, 99, 99), (99, 80, 95), (90, 20, 99), (5, 99, 50), (15, 15, 15), (0, 9, 9)]
)
def test_filters_in_stages(shares):
    rng = np.random.default_rng(sum(shares))
    gates = {name: nullable(rng, rng.integers(0, 100, 90_000)) for name in "pqr"}
    table = with_values(rng, k=as_text(rng.integers(0, 200, 90_000), "thirteen long"), **gates)
    p, q, r = (col(name) < share for name, share in zip(gates, shares, strict=True))
    sql = " and ".join(f"{name} < {share}" for name, share in zip(gates, shares, strict=True))
    expect_like_duckdb(sheaf.aggregate(table, AGGREGATES, "k", p & (q & r) & p), table, ["k"], sql)


COMPARISONS = [getattr(operator, name) for name in ("lt", "le", "eq", "ne", "ge", "gt")]


@pytest.mark.parametrize(
    "values",
    [
        [-(2**63), -1, 0, 1, 2**63 - 1],
        [0, 1, 2**63 - 1, 2**63, 2**64 - 1],
        [-math.inf, -1.5, -5e-324, -0.0, 0.0, 5e-324, 1.7976931348623157e308, math.inf, math.nan],
    ],
)
def test_filters_between_two_literals(values):
    table = {"k": list(range(len(values) + 1)), "v": [*values, None]}
    for first, a, second, b in itertools.product(COMPARISONS, values, repeat=2):
        kept = sheaf.aggregate(table, {}, "k", first(v, a) & second(sheaf.lit(b), v))["k"]
        assert kept == [k for k, one in enumerate(values) if first(one, a) and second(b, one)]


@pytest.mark.parametrize("share", [10, 50, 95, 100])
@pytest.mark.parametrize("by", [["a"], ["a", "b", "tag"], ["a", "v"]])
def test_keys_in_dictionaries(by, share):
    rng = np.random.default_rng(share)

    def encoded(values):
        """Each chunk has other entries, among which are nulls and repeats."""
        return pa.chunked_array(
            pa.DictionaryArray.from_arrays(
                nullable(rng, rng.integers(0, 12, rows, np.int8)), pa.array(rng.choice(values, 12))
            )
            for rows in (20_000, 30, 20_000)
        )

    table = with_values(
        rng,
        a=encoded([None, "", "short", *(f"a long text, of number {k}" for k in range(9))]),
        b=encoded([None, *range(9)]),
        p=rng.integers(0, 100, 40_030),
    )
    table = table.set_column(table.column_names.index("tag"), "tag", encoded(["x", "y", None]))
    plain = pa.table({name: table[name].to_pylist() for name in ("a", "b", "tag")})
    for name in ("p", "v", "x", "huge"):
        plain = plain.append_column(name, table[name])
    result = sheaf.aggregate(table, AGGREGATES, by, col("p") < share)
    expect_like_duckdb(result, plain, by, f"p < {share}")


@pytest.mark.parametrize("threads", [1, 2])
def test_a_few_keys_with_most_rows_among_many(threads):
    rng = np.random.default_rng(threads)
    rows = 1_500_000 * threads
    keys = np.where(
        rng.random(rows) < 0.75, rng.integers(0, 500, rows), rng.integers(0, 2**22, rows)
    )
    # The frequent ones change near the end.
    keys[-100_000:] += 1000
    table = pa.table({"k": keys * 2654435761, "v": nullable(rng, keys), "x": keys / 8})
    aggregates = {"n": sheaf.count(), "v": v.max(), "nulls": v.is_null().sum(), "x": x.sum()}
    result = sheaf.aggregate(table, aggregates, "k", threads=threads).to_arrow()
    distinct, counts = np.unique(keys, return_counts=True)
    assert np.array_equal(result["k"], distinct * 2654435761)
    assert np.array_equal(result["n"], counts)
    assert np.array_equal(result["x"], distinct * counts / 8)
    all_null = result["nulls"].to_numpy() == counts
    assert result["v"].combine_chunks().equals(pa.array(distinct, mask=all_null))
    assert pc.sum(result["nulls"]).as_py() == table["v"].null_count


@pytest.mark.parametrize("threads", [1, 7])
def test_many_distinct_values_in_few_groups(threads):
    rng = np.random.default_rng(threads)
    keys, values = rng.integers(0, 100, ROWS), rng.integers(0, 50_000, ROWS)
    result = sheaf.aggregate({"k": keys, "v": values}, {"n": v.n_unique()}, "k", threads=threads)
    assert result["n"] == np.bincount(np.unique(100 * values + keys) % 100).tolist()


KEY_PATTERNS = {
    "two": lambda rows: np.arange(rows) % 2,
    "four": lambda rows: np.arange(rows) % 4,
    "seven": lambda rows: np.arange(rows) % 7,
    "runs": lambda rows: np.arange(rows) // 333 % 3,
    "mostly one": lambda rows: np.arange(rows) % 99 * (np.arange(rows) % 10 == 3),
}


@pytest.mark.parametrize("pattern", KEY_PATTERNS)
@pytest.mark.parametrize("sign", [1, -1])
def test_lanes_that_fill_up_carry(pattern, sign):
    rows = 84_000
    keys = KEY_PATTERNS[pattern](rows)
    real, whole = sign * math.nextafter(2.0**30 - 1, 0), sign * 2**51
    table = {"k": keys, "x": np.full(rows, real), "v": np.full(rows, whole)}
    aggregates = {"x": x.sum(), "v": v.cast("decimal(38, 0)").sum(), "mean": v.mean()}
    counts = np.bincount(keys).tolist()
    for extra in ({}, {"max": v.max()}):
        result = sheaf.aggregate(table, aggregates | extra, "k", threads=1)
        assert result["x"] == [count * real for count in counts]
        assert result["v"] == [count * whole for count in counts]
        assert result["mean"] == [whole] * len(counts)


@pytest.mark.parametrize("seed", range(8))
def test_values_that_leave_each_window(seed):
    rng = np.random.default_rng(seed)
    exponents = np.repeat(rng.choice([-1060, -1000, -60, -20, 0, 25, 60, 960, 1000], 6), 2048)
    exponents += rng.choice([0, -50, 15], len(exponents), p=[0.98, 0.01, 0.01])
    values = np.ldexp(rng.uniform(-1, 1, len(exponents)), exponents)
    # Most of it cancels, so that the smallest terms show.
    values = np.concatenate([values, -values[exponents > np.median(exponents)]])
    keys = np.abs(values).view("u8") % [3, 50][seed % 2]
    groups = defaultdict(list)
    for key, value in zip(keys.tolist(), values.tolist(), strict=True):
        groups[key].append(value)
    expected = {
        "k": sorted(groups),
        "sum": [oracle.total(groups[key]) for key in sorted(groups)],
        "mean": [oracle.mean(groups[key]) for key in sorted(groups)],
    }
    table, aggregates = pa.table({"k": keys, "x": values}), {"sum": x.sum(), "mean": x.mean()}
    assert sheaf.aggregate(table, aggregates, "k").to_pydict() == expected
    parts = [sheaf.partial(piece, aggregates, "k") for piece in table.to_batches(3000)]
    assert sheaf.merge(pickle.loads(pickle.dumps(parts))).finish().to_pydict() == expected


@pytest.mark.parametrize(("bits", "offset"), [(3, 0), (12, 9000), (24, 0), (50, 0), (50, 2**52)])
@pytest.mark.parametrize("unit", [1, 2.0**-40])
def test_moments_of_small_groups(bits, offset, unit):
    rng = np.random.default_rng(bits)
    xs, vs = ((rng.integers(-(2**bits), 2**bits, (700, 4)) + offset) * unit for _ in "xv")
    table = {"k": np.repeat(np.arange(700), 4), "x": xs.ravel(), "v": vs.ravel()}
    result = sheaf.aggregate(table, {"std": x.std(), "cov": x.cov(v), "corr": x.corr(v)}, "k")
    pairs = list(zip(xs.tolist(), vs.tolist(), strict=True))
    expected = {
        "std": [oracle.cov(a, a, 1, oracle.rounded_root) for a, _ in pairs],
        "cov": [oracle.cov(a, b) for a, b in pairs],
        "corr": [oracle.corr(a, b) for a, b in pairs],
    }
    for name, values in expected.items():
        assert oracle.bits(result[name]) == oracle.bits(values), name


@pytest.mark.parametrize("divisor", [1, 7, 1000, 86_400 * 10**6, 2**53 + 1, 2**61 - 1, -3])
@pytest.mark.mirrored
def test_quotients_beside_multiples(divisor):
    rng = np.random.default_rng(abs(divisor))
    for bits in (20, 50, 53, 60, 62):
        drawn = rng.integers(-(2**bits), 2**bits, 300).tolist()
        values = [one // divisor * divisor + off for one in drawn for off in (-1, 0, 1)]
        by = {"v": v, "quotient": v // divisor, "rest": v % divisor}
        for value, *both in zip(
            *sheaf.aggregate({"v": values}, {}, by).to_pydict().values(), strict=True
        ):
            assert tuple(both) == divmod(value, divisor)


@pytest.mark.parametrize("step", [1, 10**6, 2**64])
@pytest.mark.mirrored
def test_large_sets_of_members(step):
    members = {k * step for k in range(-3000, 3000, 3)}
    values = [k * step + off for k in range(-4000, 4000, 7) for off in (0, 2**64)]
    for convert in (int, float, lambda one: f"{one:>{10 + one % 9}}"):
        wanted = set(map(convert, members))
        items = list(map(convert, values))
        result = sheaf.aggregate({"v": items}, {}, "v", v.is_in(wanted))
        assert result["v"] == sorted(wanted.intersection(items))


@pytest.mark.mirrored
@pytest.mark.parametrize("prefixes", [[12, 15, 16, 40], [16, 31, 47, 60, 600]])
def test_long_keys_sort_by_all_their_bytes(prefixes):
    rng = np.random.default_rng(5)
    keys = [
        b"p" * int(rng.choice(prefixes))
        + bytes(rng.choice([0, 0, 1, 255], rng.integers(12)).tolist())
        for _ in range(15_000)
    ]
    assert sheaf.aggregate({"k": keys}, {}, "k")["k"] == sorted(set(keys))


@pytest.mark.mirrored
@pytest.mark.parametrize("first", [-281_177, -(2**31), 2**28 - 150_000, 2**31 - 150_000])
def test_years_and_months_of_every_day_of_an_era(first):
    days = np.arange(first, first + 150_000).astype("M8[D]")
    result = sheaf.aggregate({"v": days}, {}, {"v": v, "year": v.year(), "month": v.month()})
    assert result["year"] == (days.astype("M8[Y]").astype(int) + 1970).tolist()
    assert result["month"] == (days.astype("M8[M]").astype(int) % 12 + 1).tolist()


@pytest.mark.mirrored
@pytest.mark.parametrize("unit", ["D", "s", "ns"])
def test_years_beside_literals(unit):
    years = np.repeat([1699, 1700, 1701, 1969, 1970, 1971, 2000, 2001, 2200, 2201], 3)
    steps = np.tile([-1, 0, 1], 10)
    times = (years - 1970).astype("M8[Y]").astype(f"M8[{unit}]") + steps.astype(f"m8[{unit}]")
    table = {"k": np.arange(31), "v": np.append(times, np.array("NaT", times.dtype))}
    tests = list(itertools.product(COMPARISONS, (1699, 1700, 1970, 2000, 2200)))
    aggregates = {str(k): compare(v.year(), year).any() for k, (compare, year) in enumerate(tests)}
    result = sheaf.aggregate(table, aggregates, "k")
    for k, (compare, year) in enumerate(tests):
        assert result[str(k)] == [*compare(years - (steps < 0), year).tolist(), None]
