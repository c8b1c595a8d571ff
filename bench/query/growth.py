"""How time and memory grow when one side of a query grows tenfold. Usage: growth.py

Each call runs in a process of its own, and memory counts as in memory.py.
"""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pyarrow as pa
import sheaf
from memory import raised_megabytes
from timing import milliseconds
from unusual import texts

USUAL = {"rows": 2_000_000, "groups": 20_000, "columns": 3, "key_bytes": 20}


def measure(rows: int, groups: int, columns: int, key_bytes: int) -> tuple[float, float]:
    rng = np.random.default_rng(5)
    keys = texts(10**7 + rng.integers(0, groups, rows), "k" * (key_bytes - 8))
    values = {f"x{k}": rng.normal(size=rows) for k in range(columns)}
    table = pa.table({"k": keys} | values)
    sums = {name: sheaf.col(name).sum() for name in values}
    megabytes = raised_megabytes(lambda: sheaf.aggregate(table, sums, "k"))
    return milliseconds(lambda: sheaf.aggregate(table, sums, "k")), megabytes


if __name__ == "__main__":
    print(f"The usual: {USUAL}.\n| Ten times the | Time | Memory |\n|---|--:|--:|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        time, memory = fresh.submit(measure, **USUAL).result()
        for side, size in USUAL.items():
            grown = fresh.submit(measure, **(USUAL | {side: 10 * size})).result()
            print(f"| {side.replace('_', ' ')} | {grown[0] / time:.1f} | {grown[1] / memory:.1f} |")
