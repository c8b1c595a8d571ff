"""Aggregates over Dask collections, with the bits of one pass over all their data."""

from __future__ import annotations

import functools
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import dask
import numpy as np
from dask.core import get_dependencies

from ._arrays import SUM, WHOLE_SUM, only_value
from ._expr import Expr
from ._query import Keys, Partial, _query, merged_here, partial
from ._result import Result

__all__ = ["aggregate", "sum"]

# Dask runs a task on each of a worker's threads, so a task takes no more.
_partial = functools.partial(partial, threads=1)

# Each level of the tree costs a round trip to the scheduler, and each task holds this many states.
_FAN_IN = 16
# The client merges so few itself, which spares the largest state a second journey.
_LAST_STATES = 4
# A task holds all its partitions at once, so these can't spill. Their sizes are those of the
# persisted ones that they are made from, which the count keeps from being far too low.
_BATCH_PIECES = 8
_BATCH_BYTES = 256 << 20

_COMPUTE_OPTIONS = ("scheduler", "num_workers", "workers", "priority", "resources", "retries")


def _check_options(options: Mapping[str, Any]) -> None:
    """Dask drops a keyword that it doesn't know, so `axis=0` would give a wrong answer."""
    for name in options:
        if name not in _COMPUTE_OPTIONS:
            raise TypeError(f"sheaf: the keyword {name!r} is none of {', '.join(_COMPUTE_OPTIONS)}")


def _source(graph: Mapping[Any, Any], key: Any) -> Any:
    """The future of the one frame or array in memory that a piece is made from, or None."""
    future: Any = getattr(sys.modules.get("distributed"), "Future", ())
    while not isinstance(graph.get(key), future):
        needs = get_dependencies(graph, key) if key in graph else ()
        if len(needs) != 1:
            return None
        (key,) = needs
    return graph[key] if hasattr(graph[key].type, "shape") else None


def _batches(pieces: Sequence[Any], graph: Mapping[Any, Any]) -> list[list[Any]]:
    """Pieces that lie on one worker share a task, and so one table of groups, for each thread."""
    sources = [_source(graph, piece.key) for piece in pieces]
    if len({source.key for source in sources if source is not None}) < len(pieces):
        return _in_groups(pieces, 1)
    client = sources[0].client
    holders, threads = client.who_has(sources), client.nthreads()
    held = [key for key, workers in holders.items() if workers]
    largest = max([1, *client.nbytes(held, summary=False).values()])
    by_worker = defaultdict(list)
    for piece, source in zip(pieces, sources, strict=True):
        by_worker[min(holders[source.key], default=None)].append(piece)
    batches = []
    for worker, own in by_worker.items():
        for_each_thread = math.ceil(len(own) / threads.get(worker, len(own)))
        most = min(for_each_thread, _BATCH_PIECES, _BATCH_BYTES // largest)
        batches += _in_groups(own, max(1, most))
    return batches


def _in_groups(items: Sequence[Any], size: int) -> list[list[Any]]:
    return [list(items[at : at + size]) for at in range(0, len(items), size)]


def _compute_tree(
    batches: list[list[Any]],
    leaf: Callable[..., Any],
    join: Callable[..., Any],
    options: dict[str, Any],
) -> Any:
    nodes = [dask.delayed(leaf, traverse=False)(*batch) for batch in batches]
    while len(nodes) > _LAST_STATES:
        nodes = [dask.delayed(join)(*group) for group in _in_groups(nodes, _FAN_IN)]
    return join(*dask.compute(*nodes, **options))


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
    batches = _batches(pieces, dict(pieces[0].dask))

    def run(types: _partitions.Types, final: bool) -> Any:
        summarise = functools.partial(
            _partitions.summarise, query=query, names=names, types=types, final=final
        )
        return _compute_tree(batches, summarise, _partitions.joined, compute_options)

    whole = run(declared, final=False)
    types = _partitions.common_types(whole, names, declared)
    if whole.types != types:
        whole = run(types, final=True)
    result: Result = whole.state.finish()
    return result


def _sum_block(block: Any) -> Partial:
    items = np.asanyarray(block).ravel(order="K")
    return _partial({"x": items}, {"x": WHOLE_SUM if items.dtype.kind in "biu" else SUM})


def _sum_blocks(*blocks: Any) -> Partial:
    return merged_here(*map(_sum_block, blocks))


def sum(array: Any, **compute_options: Any) -> Any:
    """`sheaf.sum` of a Dask array, whatever its chunks. It computes at once."""
    _check_options(compute_options)
    if not (dask.is_dask_collection(array) and hasattr(array, "chunks")):
        raise TypeError(f"sheaf: a {type(array).__name__} is not a Dask array")
    batches = _batches(list(array.to_delayed().flat), dict(array.dask))
    result = _compute_tree(batches, _sum_blocks, merged_here, compute_options).finish()
    total = only_value(result._table, 0)
    return int(total) if result._table.format("x").startswith("d:") else total
