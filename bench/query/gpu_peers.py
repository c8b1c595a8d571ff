"""Times sum(float64) and count by key on a GPU, beside the scatter-adds of PyTorch and CuPy.

The peers are told the range of the keys, get keys of the type that they like best, and are inexact.
"""

import statistics
import time
from collections.abc import Callable

import cupy
import cupyx
import sheaf
import torch

ROWS = 1 << 28
AGGREGATES = {"sum": sheaf.col("x").sum(), "rows": sheaf.count()}


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(8):
        torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def compare(values: torch.Tensor, groups: int) -> None:
    keys = torch.randint(groups, (ROWS,), dtype=torch.int32, device="cuda")
    long_keys, k, x = keys.long(), cupy.from_dlpack(keys), cupy.from_dlpack(values)

    def zeros() -> torch.Tensor:
        return torch.zeros(groups, dtype=torch.float64, device="cuda")

    torch_sums = [
        lambda: zeros().scatter_add_(0, long_keys, values),
        lambda: zeros().index_add_(0, keys, values),
        lambda: torch.bincount(keys, values, groups),
    ]
    cupy_sums = [
        lambda: cupyx.scatter_add(cupy.zeros(groups), k, x),
        lambda: cupy.bincount(k, x, groups),
    ]
    # They don't count, which is in their favour.
    by_torch, by_cupy = (min(map(milliseconds, ways)) for ways in (torch_sums, cupy_sums))
    own = milliseconds(lambda: sheaf.aggregate({"k": keys, "x": values}, AGGREGATES, "k"))
    ratio = min(by_torch, by_cupy) / own
    print(f"| {groups} | {own:.2f} | {by_torch:.2f} | {by_cupy:.2f} | {ratio:.2f} |")


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}, {ROWS} rows. Times in ms.")
    print("| Groups | Sheaf | PyTorch | CuPy | Ratio |\n|---|---|---|---|---|")
    items = torch.rand(ROWS, dtype=torch.float64, device="cuda")
    for count in (4, 32, 100, 1000, 10_000, 1_000_000):
        compare(items, count)
