"""Times sheaf.dask beside Dask's own group-by and sum. Usage: dask_groups.py [--lazy] [groups ...]

The data is already in the workers' memory, or with --lazy each call makes it. Dask gets the fastest
of several settings, and neither sorts. The calls take turns for 5 rounds after one to warm up, or 2
if they are slow, and medians count.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import sheaf.dask
from distributed import Client, LocalCluster, wait
from sheaf import col

ROWS = 20_000_000
PARTITIONS = 8


def make_partition(seed: int, rows: int, groups: int, text: bool) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    key = random.integers(groups, size=rows)
    names = pd.array([f"id{k:07}" for k in range(groups if text else 0)], "string[pyarrow]")
    return pd.DataFrame({"key": names.take(key) if text else key, "x": random.normal(size=rows)})


def race(name: str, ours: Callable[[], object], theirs: list[Callable[[], object]]) -> None:
    times: list[list[float]] = [[] for _ in range(1 + len(theirs))]
    while len(times[0]) < 3 or (len(times[0]) < 6 and sum(times[0]) < 3000):
        for call, own in zip([ours, *theirs], times, strict=True):
            start = time.perf_counter()
            call()
            own.append(1000 * (time.perf_counter() - start))
    own_time, *peers = (statistics.median(own[1:]) for own in times)
    print(
        f"| {name} | {own_time:.0f} | {min(peers):.0f} | {min(peers) / own_time:.2f} |", flush=True
    )


def dask_agg(frame: dd.DataFrame, functions: list[str], settings: dict[str, object]) -> object:
    return frame.groupby("key", sort=False).agg({"x": functions}, **settings).compute()


def time_groups(groups: int, text: bool, workers: int, lazy: bool) -> None:
    make = partial(make_partition, rows=ROWS // PARTITIONS, groups=groups, text=text)
    frame = dd.from_map(make, range(PARTITIONS))
    if not lazy:
        frame = frame.persist()
        wait(frame)
    settings: list[dict[str, object]] = [{"split_out": 1}]
    if groups > 1000:
        settings += [{"split_out": workers, "shuffle_method": way} for way in ("tasks", "p2p")]
    for functions in (["sum", "count"], ["mean", "std", "min", "max"]):
        aggregates = {name: getattr(col("x"), name)() for name in functions}
        race(
            f"{', '.join(functions)} | {groups:,} {'strings' if text else 'integers'}",
            partial(sheaf.dask.aggregate, frame, aggregates, by="key", sort=False),
            [partial(dask_agg, frame, functions, one) for one in settings],
        )


def main() -> None:
    lazy = "--lazy" in sys.argv
    counts = [int(count) for count in sys.argv[1:] if count != "--lazy"]
    workers = len(os.sched_getaffinity(0))
    cluster = LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster):
        print(f"{ROWS:,} rows in {PARTITIONS} partitions, on {workers} worker processes\n")
        print("| Call | Keys | Sheaf ms | Dask ms | Ratio |\n|---|---|--:|--:|--:|")
        for groups in counts or [100, 10_000, 100_000, 1_000_000]:
            for text in [False, True] if groups <= 10_000 else [False]:
                time_groups(groups, text, workers, lazy)
        array = da.random.default_rng(1).normal(size=ROWS, chunks=ROWS // PARTITIONS).persist()
        wait(array)
        race("sum of an array | ", lambda: sheaf.dask.sum(array), [lambda: array.sum().compute()])


if __name__ == "__main__":
    main()
