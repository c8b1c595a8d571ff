"""Times inputs unlike those of the standard benchmarks. Usage: unusual.py [pattern]

Each query runs on a small table and on a large one. None counts in the headline mean.
"""

import math
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import sheaf
from cases import Case, duck_with, plain
from sheaf import col
from timing import PEERS, milliseconds, print_row, time_peers

SIZES = (10**4, 2 * 10**6)
rng = np.random.default_rng(4)


def texts(numbers: Any, prefix: str = "", suffix: str = "") -> Any:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), suffix, "")


def filtered(condition: Callable[[Any], Any], sql: str, year: bool = False) -> Case:
    """`condition` takes a library's column `w`, or the year of that."""
    ours, polars, arrow = col("w"), pl.col("w"), pc.field("w")
    if year:
        ours, polars, arrow = ours.year(), polars.dt.year(), pc.year(arrow)
    where = (condition(ours), sql, condition(polars))
    return replace(plain("", ["k"], ("x", "sum")), where=where, arrow_where=condition(arrow))


def distinct(by: list[str]) -> Case:
    ours, polars = {"n": col("w").n_unique()}, [pl.col("w").n_unique()]
    return Case("", by, ours, "count(distinct w)", polars, [("w", "count_distinct")])


def queries(rows: int) -> Iterator[tuple[str, Case, Callable[[], pa.Table]]]:
    def below(most: int, dtype: Any = np.int64) -> Any:
        return rng.integers(0, most, rows, dtype)

    def reals() -> Any:
        return rng.normal(size=rows)

    def keyed(**columns: Any) -> pa.Table:
        return pa.table({"k": below(100), "x": reals()} | columns)

    total = plain("", ["k"], ("x", "sum"))
    site = "https://www.example.com/catalogue/items/"
    keys = {
        "long keys, 1,000": lambda: texts(below(1000), site),
        "long keys, a tenth": lambda: texts(below(rows // 10), site),
        "long keys, near-unique": lambda: texts(below(10 * rows), site),
        "keys of 400 bytes": lambda: texts(below(rows // 10), 10 * site),
        "short keys, near-unique": lambda: texts(below(10 * rows)),
        "dictionary keys": lambda: texts(below(1000), site).dictionary_encode(),
        "sorted keys": lambda: np.sort(below(rows // 10)),
        "one key in nine of ten rows": lambda: below(rows) * (below(10) == 0),
        "multiples of 2^32": lambda: below(rows // 10) << 32,
        "random 64-bit keys": lambda: below(2**63)[below(rows // 100)],
        "float keys": lambda: reals().round(3),
    }
    for name, make in keys.items():
        yield name, total, lambda make=make: keyed(k=make())

    names = [f"c{k}" for k in range(12)]
    yield "12 keys", replace(total, by=names), lambda: keyed(**{one: below(2) for one in names})
    twenty = [(one, how) for one in names[:5] for how in ("sum", "mean", "min", "max")]
    for groups in (100, rows // 10):
        yield (
            f"20 aggregates, {groups:,} keys",
            plain("", ["k"], *twenty),
            lambda groups=groups: keyed(k=below(groups), **{one: reals() for one in names[:5]}),
        )
    for share in (1, 50, 99):
        case = filtered(lambda w, share=share: w < share, f"w < {share}")
        yield f"{share}% filter", case, lambda: keyed(w=below(100))
    in_1994 = filtered(lambda w: w == 1994, "year(w) = 1994", year=True)
    yield "year of a date", in_1994, lambda: keyed(w=(8000 + below(2500)).astype("M8[D]"))
    yield "year of a timestamp", in_1994, lambda: keyed(w=below(10**15).astype("M8[us]"))
    yield (
        "95% nulls",
        total,
        lambda: keyed(
            k=pa.array(below(100), mask=below(20) > 0), x=pa.array(reals(), mask=below(20) > 0)
        ),
    )
    yield "chunks of 100 rows", total, lambda: pa.Table.from_batches(keyed().to_batches(100))
    yield (
        "narrow types",
        plain("", ["k"], ("x", "sum"), ("w", "sum")),
        lambda: keyed(k=below(100, np.int8), x=reals().astype(np.float32), w=below(999, np.int16)),
    )
    yield "n_unique of few", distinct(["k"]), lambda: keyed(w=below(100))
    yield "n_unique of many", distinct(["k"]), lambda: keyed(w=below(rows))
    yield "n_unique, no key", distinct([]), lambda: keyed(w=below(rows))


def time_queries(pattern: re.Pattern[str]) -> None:
    for rows in SIZES:
        for name, case, make_table in queries(rows):
            if not pattern.search(title := f"{name}: {rows:,} rows"):
                continue
            table = make_table()
            ours = milliseconds(lambda c=case, t=table: c.run(t, sort=False))
            with duck_with(table) as duck:
                peers = time_peers(case, table, pl.DataFrame(table), duck, least_calls=1)
            print_row(title, [ours, *peers], min(peers) / ours)


def other_calls(rows: int) -> Iterator[tuple[str, Callable[[], object], Callable[[], object]]]:
    """Calls of Sheaf's, each with that of pandas or NumPy."""
    numbers = rng.integers(0, 100, rows)
    frame = pa.table({"k": numbers, "s": texts(numbers), "x": rng.normal(size=rows)}).to_pandas()
    for name, key in (("pandas, integer keys", "k"), ("pandas, string keys", "s")):
        yield (
            name,
            lambda key=key: sheaf.aggregate(frame, {"x": col("x").sum()}, key, sort=False),
            lambda key=key: frame.groupby(key, sort=False)["x"].sum(),
        )
    doubles = rng.normal(size=2 * rows)
    arrays = {
        "doubles": doubles[:rows],
        "strided doubles": doubles[::2],
        "float32": doubles[:rows].astype(np.float32),
        "int32": numbers.astype(np.int32),
        "int64": numbers,
    }
    for kind, array in arrays.items():
        for how in ("sum", "mean", "var"):
            ours, theirs = getattr(sheaf, how), getattr(array, how)
            yield f"{how} of {kind}", lambda ours=ours, array=array: ours(array), theirs


def start_up(module: str, call: str) -> list[float]:
    """Milliseconds for a fresh process's import, and for its first call, with NumPy loaded."""
    script = f"""import time, numpy
t = {{"k": numpy.arange(1000) % 10, "x": numpy.ones(1000)}}
start = time.perf_counter(); import {module}
imported = time.perf_counter(); {call}
print(imported - start, time.perf_counter() - imported)"""
    runs = [subprocess.check_output([sys.executable, "-c", script]).split() for _ in range(2)]
    return [1000 * min(map(float, times)) for times in zip(*runs, strict=True)]


def time_start_up() -> None:
    ours = start_up("sheaf", "sheaf.aggregate(t, {'x': sheaf.col('x').sum()}, 'k')")
    peers = [
        start_up("duckdb", "duckdb.sql('select k, sum(x) from t group by k').fetchall()"),
        start_up("polars", "polars.DataFrame(t).group_by('k').sum()"),
        [math.inf, math.inf],
        start_up("pyarrow", "pyarrow.table(t).group_by('k').aggregate([('x', 'sum')])"),
    ]
    for name, own, *others in zip(("import", "first call"), ours, *peers, strict=True):
        print_row(name, [own, *others], min(others) / own)


def time_unusual(pattern: re.Pattern[str]) -> None:
    print("| ms | Sheaf |", " | ".join(PEERS), "| Ratio |\n|---|" + "--:|" * 6)
    time_queries(pattern)
    if pattern.search("import, first call"):
        time_start_up()
    print("\n| ms | Sheaf | pandas or NumPy | Ratio |\n|---|" + "--:|" * 3)
    for rows in SIZES:
        for name, *calls in other_calls(rows):
            if pattern.search(title := f"{name}: {rows:,} rows"):
                ours, theirs = map(milliseconds, calls)
                print_row(title, [ours, theirs], theirs / ours)


if __name__ == "__main__":
    time_unusual(re.compile(sys.argv[1] if len(sys.argv) > 1 else ""))
