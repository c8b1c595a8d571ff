"""Partial results of pandas frames that are the partitions of one table.

pandas types each partition by its own values, so integers beside a NaN are floats in one alone, and
a column of nulls has any type. Results merge only if their types agree. So each partition reports
its types, and where they differ, all are read again in the types that the whole table has.
"""

from __future__ import annotations

import pickle
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, SupportsIndex, TypeAlias

import pyarrow as pa

from ._foreign import to_pyarrow
from ._inputs import _check_names
from ._query import Partial, merged_here

Types: TypeAlias = "tuple[Any, ...]"
Query: TypeAlias = "Callable[[Any], Partial]"


@dataclass(frozen=True)
class Summary:
    """What some partitions came to."""

    #: For each column, the types of its values.
    seen: tuple[frozenset[Any], ...]
    #: The types that `state` was made with. Both are None if the partitions don't agree on them.
    types: Types | None
    state: Partial | None

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        """Dask sends a buffer as it is, but copies and searches the bytes within a pickle."""
        state: Any = self.state and self.state._state.to_bytes()
        if state and int(protocol) >= 5:
            state = pickle.PickleBuffer(state)
        return _restored, (self.seen, self.types, state)

    def __sizeof__(self) -> int:
        """A guess, by which Dask moves a task to its largest input."""
        return 1000 + (64 * self.state.groups if self.state else 0)


def _restored(seen: tuple[frozenset[Any], ...], types: Types | None, state: Any) -> Summary:
    return Summary(seen, types, None if state is None else Partial(bytes(state)))


def _value_type(of: Any) -> Any:
    """One type for all the layouts that a query takes as the same."""
    if pa.types.is_dictionary(of):
        return _value_type(of.value_type)
    if pa.types.is_large_string(of) or pa.types.is_string_view(of):
        return pa.string()
    return pa.binary() if pa.types.is_large_binary(of) or pa.types.is_binary_view(of) else of


def _columns(frame: Any, names: list[str]) -> list[Any]:
    _check_names(frame.columns, names)
    return [to_pyarrow(name, frame[name]) for name in names]


def declared_types(meta: Any, names: list[str]) -> Types:
    return tuple(_value_type(column.type) for column in _columns(meta, names))


def _in_type(column: Any, wanted: Any) -> Any:
    if column.null_count == len(column):
        return pa.nulls(len(column), wanted)
    if _value_type(column.type) == wanted:
        return column
    # A large integer beside floats is rounded, as it is when pandas joins the partitions.
    return column.cast(wanted, safe=not pa.types.is_floating(wanted))


def _seen_types(column: Any, series: Any) -> set[Any]:
    if column.null_count < len(column):
        return {_value_type(column.type)}
    # NaNs are no values, but they do make floats of other partitions' integers.
    return {pa.null()} if len(series) > 0 and series.dtype.kind == "f" else set()


def _one_pass(tables: list[Any], query: Query) -> Partial:
    """Tables whose layouts differ, as categories do from strings, can't be one stream."""
    by_schema = defaultdict(list)
    for table in tables:
        by_schema[table.schema].append(table)
    return merged_here(*(query(pa.concat_tables(alike)) for alike in by_schema.values()))


def summarise(*frames: Any, query: Query, names: list[str], types: Types, final: bool) -> Summary:
    """Unless the types are final, they are only for the columns that have no values."""
    if not names:
        return Summary((), types, merged_here(*map(query, frames)))
    parts = [_columns(frame, names) for frame in frames]
    seen = tuple(
        frozenset().union(*map(_seen_types, columns, (frame[name] for frame in frames)))
        for name, *columns in zip(names, *parts, strict=True)
    )
    own = [found - {pa.null()} for found in seen]
    if not final:
        if any(len(found) > 1 for found in own):
            return Summary(seen, None, None)
        types = tuple(next(iter(found), guess) for found, guess in zip(own, types, strict=True))
    tables = [pa.table(list(map(_in_type, columns, types)), names) for columns in parts]
    try:
        return Summary(seen, types, _one_pass(tables, query))
    except OverflowError:
        if final:
            raise
        return Summary(seen, None, None)  # The whole table may have a wider type.
    except ValueError:
        if final or all(own):
            raise
        return Summary(seen, None, None)  # The query may suit the true types, if not the guess.


def joined(*parts: Summary) -> Summary:
    seen = tuple(frozenset().union(*sets) for sets in zip(*(p.seen for p in parts), strict=True))
    states = [part.state for part in parts if part.state and part.types == parts[0].types]
    if len(states) < len(parts):
        return Summary(seen, None, None)
    return Summary(seen, parts[0].types, merged_here(*states))


def _common_type(name: str, seen: frozenset[Any], declared: Any) -> Any:
    known = sorted((of for of in seen if not pa.types.is_null(of)), key=str)
    if known and pa.null() in seen and all(pa.types.is_integer(of) for of in known):
        return pa.float64()
    if any(of == pa.uint64() for of in known) and any(map(pa.types.is_signed_integer, known)):
        return pa.float64()
    try:
        schemas = [pa.schema({name: of}) for of in known or [declared]]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowTypeError:
        listed = " and ".join(map(str, known))
        raise ValueError(f"sheaf: column {name!r} has {listed} in different partitions") from None


def common_types(whole: Summary, names: Sequence[str], declared: Types) -> Types:
    return tuple(map(_common_type, names, whole.seen, declared))
