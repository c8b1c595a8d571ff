"""Totals 5 million payments by shop, in three orders of the rows, with Sheaf and with DuckDB."""

import time
from collections.abc import Callable
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import sheaf
from sheaf import col


def with_sheaf(payments: pa.Table) -> Any:
    return sheaf.aggregate(payments, {"total": col("amount").sum()}, by="shop")["total"][0]


def with_duckdb(payments: pa.Table) -> Any:
    totals = "select sum(amount) from payments group by shop order by shop"
    return duckdb.from_arrow(payments).query("payments", totals).fetchall()[0][0]


def main() -> None:
    rng = np.random.default_rng(1)
    rows = 5_000_000
    payments = pa.table({"shop": rng.integers(0, 5, rows), "amount": rng.normal(0, 1000, rows)})
    amount = col("amount")
    print(
        sheaf.aggregate(
            payments, {"rows": sheaf.count(), "total": amount.sum(), "spread": amount.std()}, "shop"
        )
    )

    print("\nThe first shop's total, with the rows shuffled:")
    orders = [payments.take(rng.permutation(rows)) for _ in range(3)]
    ways: dict[str, Callable[[pa.Table], Any]] = {"Sheaf": with_sheaf, "DuckDB": with_duckdb}
    for name, total_of in ways.items():
        for shuffled in orders:
            start = time.perf_counter()
            total = total_of(shuffled)
            print(f"{name:<8}{total!r:>22}{1000 * (time.perf_counter() - start):>8.1f} ms")


if __name__ == "__main__":
    main()
