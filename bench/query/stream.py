"""Aggregates a Parquet data set of 10^9 rows, and prints the peak memory. Usage: stream.py FOLDER

The data set is one file of 10^7 rows under 100 names, so that it needs little disk.
"""

import multiprocessing
import resource
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import sheaf
from sheaf import col


def write(folder: Path) -> None:
    rng = np.random.default_rng(4)
    rows = 10**7
    columns = {
        "k": rng.integers(0, 10_000, rows),
        "x": rng.normal(size=rows),
        "unused": rng.random(rows),
    }
    pq.write_table(pa.table(columns), folder / "0.parquet")
    for copy in range(1, 100):
        (folder / f"{copy}.parquet").hardlink_to(folder / "0.parquet")


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir()
    # In a process of its own, whose memory doesn't count.
    writer = multiprocessing.get_context("spawn").Process(target=write, args=(folder,))
    writer.start()
    writer.join()

    start = time.perf_counter()
    aggregates = {"rows": sheaf.count(), "sum": col("x").sum()}
    result = sheaf.aggregate(ds.dataset(folder), aggregates, by="k", progress=True)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    seconds = time.perf_counter() - start
    print(f"{sum(result['rows']):,} rows in {seconds:.1f} s, with at most {megabytes} MB")


if __name__ == "__main__":
    main()
