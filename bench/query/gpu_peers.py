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

AGGREGATES = {"sum": sheaf.col("x").sum(), "rows": sheaf.count()}


def milliseconds(work: Callable[[], object]) -> float:
    """The median of up to 9 calls after a first, or of fewer where they take over 0.1 s."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 10 and sum(times[1:]) < 100):
        torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def compare(values: torch.Tensor, groups: int, bytes_per_ms: float) -> None:
    keys = torch.randint(groups, values.shape, dtype=torch.int32, device="cuda")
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
    by_torch, by_cupy = ([milliseconds(way) for way in ways] for ways in (torch_sums, cupy_sums))
    scatter_add, bincount = min(*by_torch[:2], by_cupy[0]), min(by_torch[2], by_cupy[1])
    own = milliseconds(lambda: sheaf.aggregate({"k": keys, "x": values}, AGGREGATES, "k"))
    print(
        f"| {len(values):,} | {groups:,} | {own:.2f} | {12 * len(values) / own / bytes_per_ms:.0%}"
        f" | {scatter_add:.2f} | {bincount:.2f} | {min(scatter_add, bincount) / own:.2f} |"
    )


if __name__ == "__main__":
    items = torch.rand(1 << 30, dtype=torch.float64, device="cuda")
    rate = items.nbytes / milliseconds(items.sum)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CuPy {cupy.__version__}.")
    print(f"torch.sum reads {rate / 1e6:.0f} GB/s. Times in ms.")
    print(
        f"sheaf.sum reads {items.nbytes / milliseconds(lambda: sheaf.sum(items)) / 1e6:.0f} GB/s."
    )
    print("| Rows | Groups | Sheaf | Of bandwidth | Scatter-add | bincount | Ratio |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for rows in (1 << 20, 1 << 24, 1 << 28):
        for count in (4, 100, 1000, 10_000, 1_000_000):
            compare(items[:rows], count, rate)
    for count in (100, 1000):
        compare(items, count, rate)
