"""The queries, each with its table, for Sheaf and its peers."""

import datetime as dt
import subprocess
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import sheaf
from sheaf import col


@dataclass
class Case:
    name: str
    by: list[str]
    ours: dict[str, sheaf.Expr]
    sql: str
    polars: list[pl.Expr]
    # Arrow's aggregates, or None where it lacks one.
    arrow: list[Any] | None
    where: tuple[sheaf.Expr, str, pl.Expr] | None = field(default=None)
    arrow_where: pc.Expression | None = None

    def run(self, table: pa.Table, sort: bool) -> sheaf.Result:
        return sheaf.aggregate(table, self.ours, self.by, self.where and self.where[0], sort=sort)

    def create_answer(self) -> str:
        """The statement for DuckDB, whose table is t."""
        columns = ", ".join([*self.by, self.sql])
        where = self.where[1] if self.where else "true"
        select = f"select {columns} from t where {where} group by all"
        return f"create or replace temp table answer as {select}"


Suite = tuple[str, Callable[[], pa.Table], list[Case]]


def duck_with(table: pa.Table) -> duckdb.DuckDBPyConnection:
    duck = duckdb.connect()
    duck.execute("set enable_progress_bar = false")
    duck.from_arrow(table).create("t")
    return duck


def plain(name: str, by: list[str], *pairs: tuple[str, str]) -> Case:
    return Case(
        name,
        by,
        {f"{how}_{of}": getattr(col(of), how)() for of, how in pairs},
        ", ".join(f"{how}({of})" for of, how in pairs),
        [getattr(pl.col(of), how)().alias(f"{how}_{of}") for of, how in pairs],
        list(pairs),
    )


def db_benchmark_table(rows: int, k: int, nulls: bool = False, ordered: bool = False) -> pa.Table:
    rng = np.random.default_rng(1)

    def numbers(most: int) -> Any:
        return pa.array(rng.integers(1, most + 1, rows, np.int32), mask=missing())

    def missing() -> Any:
        return rng.random(rows) < 0.05 if nulls else None

    def names(most: int, digits: int) -> Any:
        return pa.array([f"id{n:0{digits}}" for n in range(most + 1)]).take(numbers(most))

    table = pa.table(
        {
            **{"id1": names(k, 3), "id2": names(k, 3), "id3": names(rows // k, 10)},
            **{"id4": numbers(k), "id5": numbers(k), "id6": numbers(rows // k)},
            **{"v1": numbers(5), "v2": numbers(15)},
            "v3": pa.array(rng.uniform(0, 100, rows).round(6), mask=missing()),
        }
    )
    return table.sort_by([(f"id{n}", "ascending") for n in range(1, 7)]) if ordered else table


def db_benchmark_cases() -> list[Case]:
    corr = col("v1").corr(col("v2"))
    values = ("v1", "v2", "v3")
    return [
        plain("Q1", ["id1"], ("v1", "sum")),
        plain("Q2", ["id1", "id2"], ("v1", "sum")),
        plain("Q3", ["id3"], ("v1", "sum"), ("v3", "mean")),
        plain("Q4", ["id4"], *((v, "mean") for v in values)),
        plain("Q5", ["id6"], *((v, "sum") for v in values)),
        Case(
            "Q7",
            ["id3"],
            {"r": col("v1").max() - col("v2").min()},
            "max(v1) - min(v2)",
            [pl.max("v1") - pl.min("v2")],
            [("v1", "max"), ("v2", "min")],
        ),
        Case(
            "Q9",
            ["id2", "id4"],
            {"r": corr * corr},
            "corr(v1, v2) ** 2",
            [pl.corr("v1", "v2") ** 2],
            None,
        ),
        plain("Q10", [f"id{n}" for n in range(1, 7)], ("v3", "sum"), ("v1", "count")),
    ]


def lineitem() -> pa.Table:
    with tempfile.TemporaryDirectory() as folder:
        generator = Path(sysconfig.get_path("scripts")) / "tpchgen-cli"
        options = ["parquet", "-s", "1", "--tables", "lineitem", "--output-dir", folder]
        subprocess.run([generator, *options], check=True, capture_output=True)
        names = [
            "returnflag",
            "linestatus",
            "quantity",
            "extendedprice",
            "discount",
            "tax",
            "shipdate",
        ]
        table = pq.read_table(Path(folder) / "lineitem.parquet", columns=[f"l_{n}" for n in names])
    return table.rename_columns(["flag", "status", "quantity", "price", "discount", "tax", "day"])


def tpch_cases() -> list[Case]:
    def q1(c: Any) -> list[Any]:
        net = c("price") * (1 - c("discount"))
        sums = [c("quantity"), c("price"), net, net * (1 + c("tax"))]
        means = [c(name).mean() for name in ("quantity", "price", "discount")]
        return [*(one.sum() for one in sums), *means, c("day").count()]

    def q6(c: Any) -> Any:
        in_1994 = (c("day") >= dt.date(1994, 1, 1)) & (c("day") < dt.date(1995, 1, 1))
        around = (c("discount") >= Decimal("0.05")) & (c("discount") <= Decimal("0.07"))
        return in_1994 & around & (c("quantity") < 24)

    last = dt.date(1998, 9, 2)
    return [
        Case(
            "pricing (Q1)",
            ["flag", "status"],
            {f"a{k}": one for k, one in enumerate(q1(col))},
            "sum(quantity), sum(price), sum(price * (1 - discount)), "
            "sum(price * (1 - discount) * (1 + tax)), "
            "avg(quantity), avg(price), avg(discount), count(*)",
            [one.alias(f"a{k}") for k, one in enumerate(q1(pl.col))],
            None,
            (col("day") <= last, f"day <= date '{last}'", pl.col("day") <= last),
        ),
        Case(
            "revenue (Q6)",
            [],
            {"r": (col("price") * col("discount")).sum()},
            "sum(price * discount)",
            [(pl.col("price") * pl.col("discount")).sum()],
            None,
            (
                q6(col),
                "day >= date '1994-01-01' and day < date '1995-01-01' "
                "and discount between 0.05 and 0.07 and quantity < 24",
                q6(pl.col),
            ),
        ),
    ]


def keyed_table(rows: int, groups: int, skewed: bool = False, spread: int = 0) -> pa.Table:
    rng = np.random.default_rng(2)
    keys = rng.zipf(1.2, rows) * 2654435761 % 2**40 if skewed else rng.integers(0, groups, rows)
    values = np.ldexp(rng.normal(size=rows), rng.integers(-spread, spread + 1, rows))
    return pa.table({"k": pc.cast(keys, pa.int64()), "x": values})


def suites() -> Iterator[Suite]:
    rows = 10**7
    cases = db_benchmark_cases()
    yield "db-benchmark", lambda: db_benchmark_table(rows, 100), cases
    yield "K = 10", lambda: db_benchmark_table(rows, 10), cases
    yield "K = 2", lambda: db_benchmark_table(rows, 2), cases
    yield "5% nulls", lambda: db_benchmark_table(rows, 100, nulls=True), cases
    yield "sorted rows", lambda: db_benchmark_table(rows, 100, ordered=True), cases
    yield "1,000 rows", lambda: db_benchmark_table(1000, 100), cases
    yield "TPC-H", lineitem, tpch_cases()
    total = [plain("sum, count", ["k"], ("x", "sum"), ("x", "count"))]
    for groups in (1, 4, 100, 10**4, 10**5, 10**6, 10**7):
        yield f"{groups:,} keys", lambda groups=groups: keyed_table(2 * rows, groups), total
    yield "skewed keys", lambda: keyed_table(2 * rows, 0, skewed=True), total
    for groups in (100, 10**5, 10**6):
        yield (
            f"wide, {groups:,} keys",
            lambda groups=groups: keyed_table(2 * rows, groups, spread=900),
            total,
        )
