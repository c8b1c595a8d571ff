"""Times whole group-by calls beside DuckDB, Polars and Arrow. Usage: main.py LIBRARY [pattern]

LIBRARY is built from from_cpp.cpp. Each peer reads its own table, made beforehand, and gives its
own result, in any order. After one call to warm up, the best of 3 to 5 calls counts, or of more for
tiny tables. The ratio is for Sheaf from Python, unsorted as the peers are.
"""

import ctypes
import re
import statistics
import sys

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import sheaf
from cases import Case, duck_with, suites
from timing import PEERS, best_of, milliseconds, print_row, time_peers
from unusual import time_unusual


def seconds_from_cpp(library: ctypes.CDLL, case: Case, table: pa.Table) -> float:
    stream = (ctypes.c_void_p * 5)()
    table.to_reader()._export_to_c(ctypes.addressof(stream))
    library.time_query.restype = ctypes.c_double
    return float(library.time_query(case.name.encode(), stream))


def time_case(
    case: Case,
    table: pa.Table,
    frame: pl.DataFrame,
    duck: duckdb.DuckDBPyConnection,
    library: ctypes.CDLL,
) -> list[float]:
    where = case.where and case.where[0]
    return [
        milliseconds(lambda: sheaf.aggregate(table, case.ours, case.by, where)),
        milliseconds(lambda: sheaf.aggregate(table, case.ours, case.by, where, sort=False)),
        best_of(lambda: seconds_from_cpp(library, case, table)),
        *time_peers(case, table, frame, duck),
    ]


def main() -> None:
    library = ctypes.CDLL(sys.argv[1])
    pattern = re.compile(sys.argv[2] if len(sys.argv) > 2 else "")
    print(*(f"{peer.__name__} {peer.__version__}" for peer in (duckdb, pl, pa, np)), sep=", ")
    print(
        "| ms | Sheaf, sorted | Sheaf | From C++ |",
        " | ".join(PEERS),
        "| Ratio |\n|---|" + "--:|" * 8,
    )
    ratios = []
    for suite, make_table, cases in suites():
        chosen = [case for case in cases if pattern.search(f"{suite}: {case.name}")]
        if not chosen:
            continue
        table = make_table()
        frame = pl.DataFrame(table)
        with duck_with(table) as duck:
            for case in chosen:
                times = time_case(case, table, frame, duck, library)
                ratios.append(min(times[3:]) / times[1])
                print_row(f"{suite}: {case.name}", times, ratios[-1])
    if ratios:
        print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")

    for size in (1000, 10**5, 10**7, 10**8) if pattern.search("sheaf.sum") else ():
        values = np.random.default_rng(3).normal(size=size)
        ours, theirs = (milliseconds(lambda f=f, v=values: f(v)) for f in (sheaf.sum, np.sum))
        print(f"sheaf.sum of {size:,} doubles: {ours:.3g} ms, {theirs / ours:.2f} times numpy.sum")
    print()
    time_unusual(pattern)


if __name__ == "__main__":
    main()
