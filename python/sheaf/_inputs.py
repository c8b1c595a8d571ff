"""Each kind of table, as an input that holds only the columns that a query reads."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _core
from ._numpy import Column, to_column


def _check_names(names: Iterable[object], wanted: list[str]) -> None:
    """Has the C++ library report a column that is missing or there twice."""
    present = [name for name in names if isinstance(name, str)]
    counts = Counter(present)
    for name in wanted:
        if counts[name] != 1:
            columns = [Column(other, "bool", np.empty(0, bool), None) for other in present]
            key = [(name, _core.apply("col", [], name))]
            _core.explain(_core.from_arrays([columns]), _core.Query([], key, None, False))


def _rows_only(count: int) -> _core.Input:
    return _core.from_arrays([[Column("", "bool", np.broadcast_to(False, count), None)]])


def _from_mapping(table: Mapping[str, Any], wanted: list[str]) -> _core.Input:
    _check_names(table, wanted)
    if not wanted:
        return _rows_only(len(next(iter(table.values()), ())))
    values = [table[name] for name in wanted]
    # NumPy would lose the nulls of other libraries' columns.
    if any(
        hasattr(one, "__arrow_c_stream__") or hasattr(one, "__arrow_c_array__") for one in values
    ):
        import pyarrow

        return to_input(pyarrow.table(dict(zip(wanted, values, strict=True))), wanted)
    return _core.from_arrays([[to_column(*pair) for pair in zip(wanted, values, strict=True)]])


def _from_pandas(frame: Any, wanted: list[str]) -> _core.Input:
    import pyarrow

    _check_names(frame.columns, wanted)
    if not wanted:
        return _rows_only(len(frame))
    arrays = [pyarrow.array(frame[name], from_pandas=True) for name in wanted]
    return to_input(pyarrow.Table.from_arrays(arrays, wanted), wanted)


def _project(table: Any, library: str, wanted: list[str]) -> Any:
    """Spares the producer the work of the other columns."""
    if library == "pyarrow" and hasattr(table, "scanner"):
        _check_names(table.schema.names, wanted)
        scanner = table.scanner(columns=wanted, batch_readahead=2, fragment_readahead=1)
        return scanner.to_reader()
    if library == "polars" and hasattr(table, "collect_schema"):
        import polars

        names = table.collect_schema().names()
        _check_names(names, wanted)
        table = (
            table.select(polars.nth([names.index(name) for name in wanted] or [0]))
            if names
            else table
        )
        return table.collect_batches() if hasattr(table, "collect_batches") else table
    if library in ("duckdb", "_duckdb") and hasattr(table, "project"):
        _check_names(table.columns, wanted)
        quoted = ['"' + name.replace('"', '""') + '"' for name in wanted]
        return table.project(", ".join(quoted) or "true")
    return table


def to_input(table: Any, wanted: list[str]) -> _core.Input:
    if isinstance(table, Mapping):
        return _from_mapping(table, wanted)
    libraries = {kind.__module__.partition(".")[0]: kind.__name__ for kind in type(table).__mro__}
    if "pandas" in libraries and hasattr(table, "columns"):
        return _from_pandas(table, wanted)
    table = _project(table, next(iter(libraries)), wanted)
    if hasattr(table, "__arrow_c_stream__"):
        return _core.from_stream(table.__arrow_c_stream__())
    if hasattr(table, "__arrow_c_array__"):
        return _core.from_batch(*table.__arrow_c_array__())
    raise TypeError(
        f"sheaf: a {type(table).__name__} is not a table: give one of pyarrow, Polars, pandas or "
        "DuckDB, any Arrow stream, or a dict of arrays"
    )
