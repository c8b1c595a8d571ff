"""The table that a query gives."""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np

from . import _core
from ._literals import EPOCH

_MICROSECONDS = {"s": (10**6, 1), "m": (1000, 1), "u": (1, 1), "n": (1, 1000)}


def _from_ticks(arrow_format: str) -> Callable[[int], object]:
    if arrow_format == "b":
        return bool
    if not arrow_format.startswith("t"):
        return int
    times, per = _MICROSECONDS.get(arrow_format[2], (86_400 * 10**6, 1))

    def elapsed(ticks: int) -> dt.timedelta:
        return dt.timedelta(microseconds=ticks * times // per)

    if arrow_format[1] == "D":
        return elapsed
    if arrow_format[1] == "d":
        return lambda ticks: (EPOCH + elapsed(ticks)).date()
    epoch = EPOCH.replace(tzinfo=dt.timezone.utc if arrow_format[4:] else None)
    return lambda ticks: epoch + elapsed(ticks)


def _from_text(arrow_format: str) -> Callable[[bytes], object] | None:
    if arrow_format.startswith("d:"):
        return lambda text: Decimal(text.decode())
    readers: dict[str, Callable[[bytes], object]] = {"u": bytes.decode, "z": bytes, "L": int}
    return readers.get(arrow_format)


class Result:
    """Keys, and then aggregates. Any Arrow consumer reads it without a copy."""

    def __init__(self, table: _core.Table | bytes) -> None:
        self._table = _core.Table.from_bytes(table) if isinstance(table, bytes) else table

    def __reduce__(self) -> tuple[object, ...]:
        return Result, (self._table.to_bytes(),)

    @property
    def columns(self) -> list[str]:
        return self._table.names()

    def __len__(self) -> int:
        return self._table.rows()

    def __repr__(self) -> str:
        return self._table.to_bytes_for_display(20).decode(errors="replace")

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.export()

    def __getitem__(self, name: str) -> list[Any]:
        """A column as Python values. Times are cut to microseconds, and zoned ones are in UTC."""
        arrow_format = self._table.format(name)
        if arrow_format in ("f", "g"):
            return self._table.floats(name)
        if parse := _from_text(arrow_format):
            return [None if text is None else parse(text) for text in self._table.texts(name)]
        convert = _from_ticks(arrow_format)
        try:
            return [None if one is None else convert(one) for one in self._table.integers(name)]
        except OverflowError:
            raise OverflowError(
                f"sheaf: column {name!r} has a time that Python's types don't hold: use to_arrow"
            ) from None

    def to_pydict(self) -> dict[str, list[Any]]:
        return {name: self[name] for name in self.columns}

    def to_arrow(self) -> Any:
        import pyarrow

        return pyarrow.table(self)

    def _with_masks(self) -> tuple[Any, dict[str, Any]]:
        """Its Arrow table, and as masked arrays the integers that pyarrow would make floats of."""
        import pyarrow

        table = self.to_arrow()
        return table, {
            name: np.ma.masked_array(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
            for name, column in zip(self.columns, table.columns, strict=True)
            if pyarrow.types.is_integer(column.type) and column.null_count > 0
        }

    def to_numpy(self) -> dict[str, Any]:
        """A dict of arrays, by pyarrow's rules, but for integers with nulls, which are masked."""
        table, masked = self._with_masks()
        return {
            name: masked[name] if name in masked else table[name].to_numpy()
            for name in self.columns
        }

    def to_pandas(self) -> Any:
        """Integers with nulls get pandas' nullable types."""
        import pandas

        table, masked = self._with_masks()
        frame = table.to_pandas()
        for name, values in masked.items():
            frame[name] = pandas.arrays.IntegerArray(values.data, values.mask, copy=True)
        return frame

    def to_polars(self) -> Any:
        import polars

        return polars.DataFrame(self)

    def to_duckdb(self) -> Any:
        import duckdb

        return duckdb.from_arrow(self.to_arrow())
