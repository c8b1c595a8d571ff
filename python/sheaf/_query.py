"""Grouped aggregates."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, get_args

from . import _core
from ._devices import Device, DeviceReport, open_device
from ._expr import Expr, col
from ._inputs import device_of, to_input, whole_input
from ._result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

Keys: TypeAlias = "str | Expr | Sequence[str | Expr] | Mapping[str, str | Expr] | None"


Strategy: TypeAlias = Literal[
    "automatic", "hashed", "shared_direct", "shared_hashed", "global_direct", "global_hashed"
]
_STRATEGIES: tuple[str, ...] = get_args(Strategy)


class Options(TypedDict, total=False):
    device: str | Device | None
    threads: int | None
    memory_limit: int | None
    progress: bool | Callable[[int], object]
    strategy: Strategy
    report: Callable[[DeviceReport], object] | None


def _show_progress(rows: int) -> None:
    print(f"{rows:,} rows", end="\r", file=sys.stderr, flush=True)


def settings(
    device: str | Device | None = None,
    threads: int | None = None,
    memory_limit: int | None = None,
    progress: bool | Callable[[int], object] = False,
    strategy: str = "automatic",
    report: Callable[[DeviceReport], object] | None = None,
    **unknown: object,
) -> _core.Settings:
    if unknown:
        raise TypeError(f"sheaf: the options are {list(Options.__annotations__)}, not {[*unknown]}")
    if threads is not None and not hasattr(threads, "__index__"):
        raise TypeError(f"sheaf: threads is an integer, not {threads!r}")
    if strategy not in _STRATEGIES:
        raise ValueError(f"sheaf: the strategy is one of {_STRATEGIES}, not {strategy!r}")
    if report is not None and not callable(report):
        raise TypeError(f"sheaf: report is a function, such as print, not {report!r}")
    if isinstance(memory_limit, str):
        raise TypeError(f"sheaf: memory_limit is a number of bytes, not {memory_limit!r}")
    limit = sys.maxsize if memory_limit is None else int(min(memory_limit, sys.maxsize))
    return _core.Settings(
        open_device(device),
        threads,
        limit,
        _STRATEGIES.index(strategy),
        _show_progress if progress is True else progress or None,
        report and (lambda *facts: report(DeviceReport(*facts))),
    )


USUAL_SETTINGS = settings()


def _prepared(
    table: Any, query: _core.Query, options: Options
) -> tuple[_core.Input, _core.Query, _core.Settings]:
    if not options and (rows := whole_input(table)) is not None:
        return rows, query, USUAL_SETTINGS
    columns = query.columns()
    if options.get("device") is None:
        options["device"] = device_of(table, columns)
    chosen = settings(**options)
    return to_input(table, columns, chosen.is_for_cuda()), query, chosen


def _node(value: object, aggregate: str | None = None) -> _core.Node:
    if not isinstance(value, Expr):
        what = "where" if aggregate is None else f"the aggregate {aggregate!r}"
        raise TypeError(
            f"sheaf: {what} must be an expression, such as col('x').sum(), not {value!r}"
        )
    return value.node


def _key_node(key: str | Expr) -> _core.Node:
    return (key if isinstance(key, Expr) else col(key)).node


def _query(aggregates: Mapping[str, Expr], by: Keys, where: Expr | None, sort: bool) -> _core.Query:
    # The check for a Mapping is slow beside a small query, so the usual types come first.
    if not isinstance(aggregates, (dict, Mapping)):
        raise TypeError("sheaf: the aggregates must be a dict from names to expressions")
    listed = [] if by is None else [by] if isinstance(by, (str, Expr)) else by
    keys: list[tuple[str, _core.Node | None]]
    if not isinstance(listed, list) and isinstance(listed, Mapping):
        keys = [(name, _key_node(key)) for name, key in listed.items()]
    else:
        keys = [(key, None) if type(key) is str else (str(key), _key_node(key)) for key in listed]
    return _core.Query(
        [(name, _node(value, name)) for name, value in aggregates.items()],
        keys,
        None if where is None else _node(where),
        bool(sort),
    )


class Partial:
    """A query's groups over some rows. It can be pickled for transport, but not for storage."""

    def __init__(self, state: _core.Partial | bytes) -> None:
        self._state = _core.Partial.from_bytes(state) if isinstance(state, bytes) else state

    def __reduce__(self) -> tuple[object, ...]:
        return Partial, (self._state.to_bytes(),)

    @property
    def groups(self) -> int:
        return self._state.groups()

    def split(self, pieces: int, threads: int | None = None) -> list[Partial]:
        """Deals the groups out by a hash of their keys, which is the same on every machine."""
        return [Partial(one) for one in _core.split(self._state, pieces, settings(threads=threads))]

    def finish(self, **options: Unpack[Options]) -> Result:
        return Result(_core.finish(self._state, settings(**options)))


def aggregate(
    table: Any,
    aggregates: Mapping[str, Expr],
    by: Keys = None,
    where: Expr | None = None,
    *,
    sort: bool = True,
    **options: Unpack[Options],
) -> Result:
    """Reads a table once, and gives each group's true aggregates, rounded once.

    `table` is of pyarrow, Polars, pandas or DuckDB, any Arrow stream, or a dict of arrays.
    `progress` is True, or a function of the rows read so far. `memory_limit` is in bytes.
    `device` is "cpu", "cuda", "opencl", either with ":N", or a `Device`. Without one, the query
    runs where a dict's arrays are. `report` is a function that a device tells what it did.
    """
    query = _query(aggregates, by, where, sort)
    return Result(_core.aggregate(*_prepared(table, query, options)))


def partial(
    table: Any,
    aggregates: Mapping[str, Expr],
    by: Keys = None,
    where: Expr | None = None,
    *,
    sort: bool = True,
    **options: Unpack[Options],
) -> Partial:
    """The same as `aggregate`, up to a state that can be merged with those of other rows."""
    query = _query(aggregates, by, where, sort)
    return Partial(_core.partial(*_prepared(table, query, options)))


def merge(parts: Iterable[Partial], **options: Unpack[Options]) -> Partial:
    """Its `finish` has the bits of one pass over all the parts' rows."""
    return Partial(_core.merge([part._state for part in parts], settings(**options)))


def merged_here(*parts: Partial) -> Partial:
    """On the calling thread alone."""
    return merge(parts, threads=1) if parts[1:] else parts[0]


def explain(
    table: Any,
    aggregates: Mapping[str, Expr],
    by: Keys = None,
    where: Expr | None = None,
    *,
    sort: bool = True,
    device: str | Device | None = None,
) -> str:
    """The plan, as text. A stream that can be read only once is used up.

    For a device, it also shows the host's part and the generated source.
    """
    query = _query(aggregates, by, where, sort)
    options = Options(device=device)
    rows = _prepared(table, query, options)[0]
    return _core.explain(rows, query, open_device(options["device"]))
