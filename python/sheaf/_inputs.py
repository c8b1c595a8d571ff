"""Each kind of table, as an input that holds only the columns that a query reads."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from . import _core
from ._foreign import is_foreign, libraries_of, to_pyarrow
from ._lists import from_list
from ._numpy import Column, to_column
from ._tensors import Tensor, gpu_of

Reader = Callable[[Any, list[str]], _core.Input]

_SHORT_CHUNK = 512
_COPIED_BYTES = 32 << 20


def _check_names(names: Iterable[object], wanted: list[str]) -> None:
    """Has the C++ library report a column that is missing or there twice."""
    present = [name for name in names if isinstance(name, str)]
    counts = Counter(present)
    for name in wanted:
        if counts[name] != 1:
            columns = [Column(other, "bool", np.empty(0, bool), None) for other in present]
            _core.explain(
                _core.from_arrays([columns]), _core.Query([], [(name, None)], None, False), None
            )


def _rows_only(count: int) -> _core.Input:
    return _core.from_arrays([[Column("", "bool", np.broadcast_to(False, count), None)]])


def _to_column(name: str, values: Any) -> Column:
    gpu = gpu_of(values)
    return to_column(name, values) if gpu is None else Tensor(name, values, gpu).column()


def _from_mapping(table: Mapping[str, Any], wanted: list[str]) -> _core.Input:
    _check_names(table, wanted)
    if not wanted:
        return _rows_only(len(next(iter(table.values()), ())))
    values = [from_list(name, table[name]) for name in wanted]
    if any(map(is_foreign, values)):
        import pyarrow

        if any(gpu_of(one) is not None for one in values):
            raise TypeError(
                "sheaf: beside arrays on a GPU, a dict may hold NumPy arrays and lists of strings "
                "or numbers, but no Arrow columns"
            )
        return to_input(pyarrow.table(list(map(to_pyarrow, wanted, values)), wanted), wanted)
    return _core.from_arrays([[_to_column(*pair) for pair in zip(wanted, values, strict=True)]])


def _from_pandas(frame: Any, wanted: list[str]) -> _core.Input:
    import pyarrow

    _check_names(frame.columns, wanted)
    if not wanted:
        return _rows_only(len(frame))
    arrays = [to_pyarrow(name, frame[name]) for name in wanted]
    return to_input(pyarrow.Table.from_arrays(arrays, wanted), wanted)


def _from_arrow_device(table: Any) -> _core.Input | None:
    if hasattr(table, "__arrow_c_device_stream__"):
        return _core.from_device_stream(table.__arrow_c_device_stream__())
    if hasattr(table, "__arrow_c_device_array__"):
        return _core.from_device_batch(*table.__arrow_c_device_array__())
    return None


def _from_arrow(table: Any, _wanted: list[str]) -> _core.Input:
    if hasattr(table, "__arrow_c_stream__"):
        return _core.from_stream(table.__arrow_c_stream__())
    if hasattr(table, "__arrow_c_array__"):
        return _core.from_batch(*table.__arrow_c_array__())
    if (resident := _from_arrow_device(table)) is not None:
        return resident
    raise TypeError(
        f"sheaf: a {type(table).__name__} is not a table: give one of pyarrow, Polars, pandas or "
        "DuckDB, any Arrow stream, or a dict of arrays"
    )


def _has_few_arrays(table: Any) -> bool:
    """pyarrow takes a microsecond to hand over each array of a table."""
    columns = table.num_columns
    chunks = table.column(0).num_chunks if columns > 0 and table.num_rows > 4096 else 1
    return bool(columns * chunks <= 32)


def _from_pyarrow(table: Any, wanted: list[str]) -> _core.Input:
    import pyarrow

    if _has_few_arrays(table):
        return _from_arrow(table, wanted)
    _check_names(table.column_names, wanted)
    if not wanted:
        return _rows_only(table.num_rows)
    table = table.select(wanted)
    chunks = max(column.num_chunks for column in table.columns)
    if table.num_rows >= _SHORT_CHUNK * chunks or any(
        map(pyarrow.types.is_dictionary, table.schema.types)
    ):
        return _from_arrow(table, wanted)
    # Short chunks are quicker to copy together.
    step = max(1 << 16, _COPIED_BYTES * table.num_rows // (table.get_total_buffer_size() + 1))
    if step >= table.num_rows:
        return _from_arrow(table.combine_chunks(), wanted)
    pieces = (table.slice(first, step).combine_chunks() for first in range(0, len(table), step))
    batches = (batch for piece in pieces for batch in piece.to_batches())
    return _from_arrow(pyarrow.RecordBatchReader.from_batches(table.schema, batches), wanted)


def _from_data_set(data_set: Any, wanted: list[str]) -> _core.Input:
    _check_names(data_set.schema.names, wanted)
    scanner = data_set.scanner(columns=wanted, batch_readahead=2, fragment_readahead=1)
    return _from_arrow(scanner.to_reader(), wanted)


def _from_polars(frame: Any, wanted: list[str]) -> _core.Input:
    import polars

    names = frame.collect_schema().names()
    _check_names(names, wanted)
    if names:
        frame = frame.select(polars.nth([names.index(name) for name in wanted] or [0]))
    lazy = hasattr(frame, "collect_batches")
    return _from_arrow(frame.collect_batches() if lazy else frame, wanted)


def _from_duckdb(relation: Any, wanted: list[str]) -> _core.Input:
    _check_names(relation.columns, wanted)
    quoted = ['"' + name.replace('"', '""') + '"' for name in wanted]
    return _from_arrow(relation.project(", ".join(quoted) or "true"), wanted)


# A library's tables are known by one of their attributes.
_READERS: list[tuple[str, str, Reader]] = [
    ("pandas", "columns", _from_pandas),
    ("pyarrow", "scanner", _from_data_set),
    ("pyarrow", "group_by", _from_pyarrow),
    ("polars", "collect_schema", _from_polars),
    ("duckdb", "project", _from_duckdb),
    ("_duckdb", "project", _from_duckdb),
]


@lru_cache
def _reader_for(kind: type) -> Reader:
    if issubclass(kind, Mapping):
        return _from_mapping
    libraries = libraries_of(kind)
    known = (
        read for library, mark, read in _READERS if library in libraries and hasattr(kind, mark)
    )
    return next(known, _from_arrow)


def device_of(table: Any, wanted: list[str]) -> str | None:
    """The GPU that holds some array of a dict."""
    kind: type = type(table)
    if _reader_for(kind) is _from_mapping:
        for name in wanted:
            if (gpu := gpu_of(table.get(name))) is not None:
                return f"cuda:{gpu}"
    return None


def whole_input(table: Any) -> _core.Input | None:
    """For a table that needn't be told which columns are read."""
    kind: type = type(table)
    read = _reader_for(kind)
    if read is _from_arrow or (read is _from_pyarrow and _has_few_arrays(table)):
        return _from_arrow(table, [])
    return None


def to_input(table: Any, wanted: list[str], for_gpu: bool = False) -> _core.Input:
    # A table that has both interfaces copies itself to the host for the plain one.
    if for_gpu and (resident := _from_arrow_device(table)) is not None:
        return resident
    kind: type = type(table)
    return _reader_for(kind)(table, wanted)
