"""Keys, nulls, integers and expressions, where DuckDB's answers are exact too."""

import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import sheaf
from sheaf import col, when

ROWS = 60_000


def make_table():
    rng = np.random.default_rng(7)

    def nullable(values, kind=None):
        array = pa.array(values, mask=rng.random(ROWS) < 0.05)
        return array.cast(kind) if kind else array

    def draw(low, high):
        return rng.integers(low, high, ROWS)

    words = np.array(
        [f"{'é' * (k % 3)}{'long prefix of a key ' * (k % 5 == 0)}{k}" for k in range(3000)]
    )
    words[:2] = ["", "a" * 15]
    return pa.table(
        {
            "small": nullable(draw(-3, 4), pa.int8()),
            "dense": nullable(draw(0, 20_000), pa.uint16()),
            "rising": nullable(np.arange(ROWS) // 3 - 10**15),
            "falling": nullable(-np.arange(ROWS) * 3, pa.int32()),
            "sparse": nullable(
                rng.choice([-(2**63), 2**63 - 1, 0, *draw(-(2**62), 2**62)[:500]], ROWS)
            ),
            "huge": nullable(draw(0, 50).astype(np.uint64) + np.uint64(2**63 - 25)),
            "flag": nullable(draw(0, 2) == 1),
            "real": nullable(draw(-50, 50) / 4),
            "word": nullable(words[draw(0, 3000)]),
            "view": nullable(words[draw(0, 30)], pa.string_view()),
            "coded": nullable(words[draw(0, 99)]).dictionary_encode(),
            "day": nullable(draw(-40_000, 40_000).astype(np.int32), pa.date32()),
            "time": nullable(draw(-(10**6), 10**6) * 10**9, pa.timestamp("us")),
            "money": nullable(
                [Decimal(int(k)) / 100 for k in draw(-9999, 9999)], pa.decimal128(12, 2)
            ),
            "v": nullable(draw(-1000, 1000)),
            "unused": pa.nulls(ROWS, pa.list_(pa.int8())),
        }
    )


TABLE = make_table()
DUCK = duckdb.connect()
DUCK.register("t", TABLE)
v = col("v")


def rows_of(result):
    return list(zip(*result.to_pydict().values(), strict=True))


SINGLE_KEYS = [[name] for name in TABLE.column_names[:-1]]
SEVERAL_KEYS = [
    ["small", "flag"],
    ["view", "small", "coded"],
    ["sparse", "huge"],
    TABLE.column_names[:-2],
]


@pytest.mark.parametrize("keys", SINGLE_KEYS + SEVERAL_KEYS, ids="-".join)
@pytest.mark.mirrored
def test_keys(keys):
    listed = ", ".join(keys)
    expected = DUCK.sql(
        f"""select {listed}, count(*), count(v), sum(v), sum(money), min(word), max(day), max(huge),
            count(distinct view), bool_or(flag), bool_and(flag), max(v) - min(small)
            from t group by {listed} order by {listed}"""
    ).fetchall()
    aggregates = [
        *(sheaf.count(), v.count(), v.sum(), col("money").sum(), col("word").min()),
        *(col("day").max(), col("huge").max(), col("view").n_unique(), col("flag").any()),
        *(col("flag").all(), v.max() - col("small").min()),
    ]
    named = {f"a{k}": one for k, one in enumerate(aggregates)}
    result = sheaf.aggregate(TABLE, named, keys, threads=3)
    assert rows_of(result) == expected
    arrow = result.to_arrow()
    arrow.validate(full=True)
    assert sheaf.aggregate(TABLE, named, keys, strategy="hashed").to_arrow().equals(arrow)
    halves = [sheaf.partial(half, named, keys) for half in (TABLE[:777], TABLE[777:])]
    assert sheaf.merge(halves).finish().to_arrow().equals(arrow)
    assert len(sheaf.aggregate(TABLE, named, keys, sort=False)) == len(expected)


small, flag, money, real, day, word = map(col, ["small", "flag", "money", "real", "day", "word"])
EXPRESSIONS = {
    "v * small - 7": v * small - 7,
    "-v + abs(small)": -v + abs(small),
    "floor(v / nullif(small, 0))::bigint": v // small,
    "((v % 7) + 7) % 7": v % 7,
    "v / 8 + real * 2": v / 8 + real * 2,
    "floor(real) + sqrt(abs(real))": real.floor() + real.abs().sqrt(),
    "money * (1 - money) + 0.125": money * (1 - money) + Decimal("0.125"),
    "floor(money)": money.floor(),
    "trunc(money)::int": money.cast("int32"),
    "trunc(real)::tinyint": real.cast(np.int8),
    "money::double": money.cast(float),
    "v::decimal(9, 3)": v.cast("decimal(9, 3)"),
    "v::boolean": v.cast(bool),
    "huge - 5": col("huge") - 5,
    "huge > sparse": col("huge") > col("sparse"),
    "flag and v > 0": flag & (v > 0),
    "flag or not v <= small": flag | ~(v <= small),
    "money >= 0.05": money >= 0.05,
    "money != v": money != v,
    "word < 'long prefix of a key 5'": word < "long prefix of a key 5",
    "view = coded": col("view") == col("coded"),
    "v is null": v.is_null(),
    "coalesce(v, small, 9)": v.fill_null(small).fill_null(9),
    "coalesce(word, 'none')": word.fill_null("none"),
    "v in (3, -4, 7.0, 7.5)": v.is_in([3, -4, Decimal("7.0"), Decimal("7.5")]),
    "real in (0.25, 3)": real.is_in([0.25, 3]),
    "coded in ('é1', '', 'x')": col("coded").is_in(["é1", "", "x"]),
    "case when flag then v when small > 0 then money end": when(flag)
    .then(v)
    .when(small > 0)
    .then(money)
    .otherwise(None),
    "case when sparse = 0 then sparse * 4 else 1 end": when(col("sparse") == 0)
    .then(col("sparse") * 4)
    .otherwise(1),
    "year(day) * 100 + month(time)": day.year() * 100 + col("time").month(),
    "day < date '1969-03-01'": day < dt.date(1969, 3, 1),
    "time >= day": col("time") >= day,
    "time::date": col("time").cast("date"),
    "time + interval 36 hours": col("time") + dt.timedelta(hours=36),
}


@pytest.mark.parametrize("sql", EXPRESSIONS)
@pytest.mark.mirrored
def test_expressions(sql):
    expected = DUCK.sql(f"select {sql} as k, count(*) from t group by k order by k").fetchall()
    assert (
        rows_of(sheaf.aggregate(TABLE, {"n": sheaf.count()}, {"k": EXPRESSIONS[sql]})) == expected
    )


@pytest.mark.parametrize(
    ("sql", "where"),
    [
        ("flag", flag),
        ("v > 990", v > 990),
        ("v > -990", v > -990),
        ("false", v > 5000),
        ("true", sheaf.lit(True)),
    ],
)
@pytest.mark.mirrored
def test_filters(sql, where):
    expected = DUCK.sql(
        f"""select view, flag, sum(money), max(word), max(coded), sum(real) from t where {sql}
            group by all order by all"""
    ).fetchall()
    aggregates = {"a": money.sum(), "b": word.max(), "c": col("coded").max(), "d": real.sum()}
    assert rows_of(sheaf.aggregate(TABLE, aggregates, ["view", "flag"], where)) == expected


@pytest.mark.mirrored
def test_overflow_is_an_error_only_in_rows_that_count():
    sparse = col("sparse")
    with pytest.raises(OverflowError, match=r"\(sparse \+ 1\) does not fit int64"):
        sheaf.aggregate(TABLE, {"r": (sparse + 1).max()})
    with pytest.raises(OverflowError, match="does not fit int8"):
        sheaf.aggregate(TABLE, {"r": v.cast("int8").max()})
    assert sheaf.aggregate(TABLE, {"r": (sparse + 1).max()}, where=sparse <= 0)["r"] == [1]
    guarded = (sparse >= 0) & (sparse < 5) & (sparse * 4 >= 0)
    assert sheaf.aggregate(TABLE, {"r": sparse.max()}, where=guarded)["r"] == [0]
