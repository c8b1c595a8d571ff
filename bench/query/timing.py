"""Times a case in Sheaf and in its peers. After one call to warm up, the best of a few counts."""

import math
import time
from collections.abc import Callable, Iterable

import duckdb
import polars as pl
import pyarrow as pa
from cases import Case

PEERS = ("DuckDB", "Polars", "Polars streaming", "Arrow")


def best_of(timed: Callable[[], float], least_calls: int = 3) -> float:
    times: list[float] = []
    while (
        len(times) <= least_calls
        or (len(times) < 6 and sum(times) < 0.2 * least_calls)
        or sum(times) < 0.03
    ):
        times.append(timed())
    return 1000 * min(times[1:])


def milliseconds(call: Callable[[], object], least_calls: int = 3) -> float:
    def timed() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    return best_of(timed, least_calls)


def time_peers(
    case: Case,
    table: pa.Table,
    frame: pl.DataFrame,
    duck: duckdb.DuckDBPyConnection,
    least_calls: int = 3,
) -> list[float]:
    sql = case.create_answer()
    lazy = frame.lazy().filter(case.where[2]) if case.where else frame.lazy()
    lazy = lazy.group_by(case.by).agg(case.polars) if case.by else lazy.select(case.polars)
    calls = [
        lambda: duck.execute(sql),
        lambda: lazy.collect(engine="in-memory"),
        lambda: lazy.collect(engine="streaming"),
        case.arrow and (lambda: arrow_answer(case, table)),
    ]
    return [milliseconds(call, least_calls) if call else math.inf for call in calls]


def arrow_answer(case: Case, table: pa.Table) -> pa.Table:
    rows = table if case.arrow_where is None else table.filter(case.arrow_where)
    return rows.group_by(case.by).aggregate(case.arrow)


def print_row(name: str, times: Iterable[float], ratio: float) -> None:
    cells = (f"{t:.3g}" if t < 100 else f"{t:.0f}" if t < math.inf else "" for t in times)
    print(f"| {name} |", " | ".join(cells), f"| {ratio:.2f} |", flush=True)
