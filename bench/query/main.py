"""Times whole group-by calls beside DuckDB, Polars and Arrow. Usage: main.py [pattern]

Each library reads its own table, made beforehand, and gives its own result, in any order. After
one call to warm up, the best of up to 5 calls counts, or of up to 200 for tiny tables.
"""

import math
import re
import statistics
import sys
import time
from collections.abc import Callable

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import sheaf
from cases import Case, suites

PEERS = ("DuckDB", "Polars", "Polars streaming", "Arrow")


def milliseconds(call: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 2 or (len(times) < 6 and sum(times) < 0.6) or sum(times) < 0.03:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * min(times[1:])


def time_case(
    case: Case, table: pa.Table, frame: pl.DataFrame, duck: duckdb.DuckDBPyConnection
) -> list[float]:
    where, where_sql, where_polars = case.where or (None, "true", None)
    sql = f"select {', '.join([*case.by, case.sql])} from t where {where_sql} group by all"
    lazy = frame.lazy() if where_polars is None else frame.lazy().filter(where_polars)
    lazy = lazy.group_by(case.by).agg(case.polars) if case.by else lazy.select(case.polars)
    return [
        milliseconds(lambda: sheaf.aggregate(table, case.ours, case.by, where)),
        milliseconds(lambda: sheaf.aggregate(table, case.ours, case.by, where, sort=False)),
        milliseconds(lambda: duck.execute(f"create or replace temp table answer as {sql}")),
        milliseconds(lambda: lazy.collect(engine="in-memory")),
        milliseconds(lambda: lazy.collect(engine="streaming")),
        milliseconds(lambda: table.group_by(case.by).aggregate(case.arrow))
        if case.arrow
        else math.inf,
    ]


def main() -> None:
    pattern = re.compile(sys.argv[1] if len(sys.argv) > 1 else "")
    print(*(f"{peer.__name__} {peer.__version__}" for peer in (duckdb, pl, pa, np)), sep=", ")
    print("| ms | Sheaf, sorted | Sheaf |", " | ".join(PEERS), "| Ratio |\n|---|" + "--:|" * 7)
    ratios = []
    for suite, make_table, cases in suites():
        chosen = [case for case in cases if pattern.search(f"{suite}: {case.name}")]
        if not chosen:
            continue
        table = make_table()
        frame = pl.DataFrame(table)
        with duckdb.connect() as duck:
            duck.from_arrow(table).create("t")
            for case in chosen:
                times = time_case(case, table, frame, duck)
                ratios.append(min(times[2:]) / times[1])
                cells = (
                    f"{t:.3g}" if t < 100 else f"{t:.0f}" if t < math.inf else "" for t in times
                )
                print(
                    f"| {suite}: {case.name} |",
                    " | ".join(cells),
                    f"| {ratios[-1]:.2f} |",
                    flush=True,
                )
    if ratios:
        print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")

    for size in (1000, 10**5, 10**7, 10**8) if pattern.search("sheaf.sum") else ():
        values = np.random.default_rng(3).normal(size=size)
        ours, theirs = (milliseconds(lambda f=f, v=values: f(v)) for f in (sheaf.sum, np.sum))
        print(f"sheaf.sum of {size:,} doubles: {ours:.3g} ms, {theirs / ours:.2f} times numpy.sum")


if __name__ == "__main__":
    main()
