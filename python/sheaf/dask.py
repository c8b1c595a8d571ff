"""Aggregates over Dask collections, with the bits of one pass over all their data."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import dask
import numpy as np

from ._expr import Expr, col
from ._query import Keys, Partial, _query, merge, partial
from ._result import Result

__all__ = ["aggregate", "sum"]

# Dask runs a task on each of a worker's threads, so a task takes no more.
_partial = functools.partial(partial, threads=1)

# Each level of the tree costs a round trip to the scheduler, and each task holds this many states.
_FAN_IN = 16

_COMPUTE_OPTIONS = ("scheduler", "num_workers", "workers", "priority", "resources", "retries")


def _check_options(options: Mapping[str, Any]) -> None:
    """Dask drops a keyword that it doesn't know, so `axis=0` would give a wrong answer."""
    for name in options:
        if name not in _COMPUTE_OPTIONS:
            raise TypeError(f"sheaf: the keyword {name!r} is none of {', '.join(_COMPUTE_OPTIONS)}")


def _compute_tree(leaves: Sequence[Any], join: Callable[..., Any], options: dict[str, Any]) -> Any:
    task = dask.delayed(join, pure=True, traverse=False)
    while len(leaves) > 1:
        leaves = [task(*leaves[at : at + _FAN_IN]) for at in range(0, len(leaves), _FAN_IN)]
    return leaves[0].compute(**options)


def aggregate(
    frame: Any,
    aggregates: Mapping[str, Expr],
    by: Keys = None,
    where: Expr | None = None,
    *,
    sort: bool = True,
    **compute_options: Any,
) -> Result:
    """`sheaf.aggregate` of a Dask DataFrame, whatever its partitions. It computes at once.

    The keywords `scheduler`, `num_workers`, `workers`, `priority`, `resources` and `retries` go to
    Dask's `compute`.
    """
    from . import _partitions  # It needs pyarrow, and arrays don't.

    _check_options(compute_options)
    if not (dask.is_dask_collection(frame) and hasattr(getattr(frame, "_meta", None), "columns")):
        raise TypeError(f"sheaf: a {type(frame).__name__} is not a Dask DataFrame")
    by = list(by) if isinstance(by, Iterator) else by
    names = _query(aggregates, by, where, sort).columns()
    query = functools.partial(_partial, aggregates=aggregates, by=by, where=where, sort=sort)
    declared = _partitions.declared_types(frame._meta, names)
    pieces = frame[names or list(frame.columns[:1])].to_delayed()

    def run(types: _partitions.Types, final: bool) -> Any:
        summarise = functools.partial(
            _partitions.summarise, query=query, names=names, types=types, final=final
        )
        task = dask.delayed(summarise, traverse=False)
        return _compute_tree([task(one) for one in pieces], _partitions.joined, compute_options)

    whole = run(declared, final=False)
    types = _partitions.common_types(whole, names, declared)
    if whole.types != types:
        whole = run(types, final=True)
    result: Result = whole.state.finish()
    return result


def _sum_block(block: Any) -> Partial:
    items = np.asanyarray(block).ravel(order="K")
    whole = items.dtype.kind in "biu"
    return _partial(
        {"x": items}, {"x": (col("x").cast("decimal(38, 0)") if whole else col("x")).sum()}
    )


def _merge_blocks(*parts: Partial) -> Partial:
    return merge(parts, threads=1)


def sum(array: Any, **compute_options: Any) -> Any:
    """`sheaf.sum` of a Dask array, whatever its chunks. It computes at once."""
    _check_options(compute_options)
    if not (dask.is_dask_collection(array) and hasattr(array, "chunks")):
        raise TypeError(f"sheaf: a {type(array).__name__} is not a Dask array")
    task = dask.delayed(_sum_block, pure=True)
    leaves = [task(block) for block in array.to_delayed().flat]
    total = _compute_tree(leaves, _merge_blocks, compute_options).finish()["x"][0]
    if total is None:
        return 0 if array.dtype.kind in "biu" else 0.0
    return int(total) if isinstance(total, Decimal) else total
