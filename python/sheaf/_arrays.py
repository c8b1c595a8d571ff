"""Exact statistics of whole arrays, of any shape and strides. Masked and null items are skipped."""

import math
from typing import Any

import numpy as np

from . import _core
from ._devices import Device
from ._expr import Expr, col
from ._foreign import is_foreign, to_pyarrow
from ._inputs import to_input
from ._lists import from_list
from ._numpy import TIME_UNITS, to_column
from ._query import USUAL_SETTINGS, settings
from ._result import Result
from ._tensors import Tensor, gpu_of

_X = col("x")
SUM, WHOLE_SUM, _MEAN = _X.sum(), _X.cast("decimal(38, 0)").sum(), _X.mean()
_DURATION_UNITS = {f"tD{letter}": unit for unit, letter in TIME_UNITS.items()}
_REAL_SUMS = {np.dtype("f4"): _core.sum_floats, np.dtype("f8"): _core.sum_doubles}
_WHOLE_SUMS = {np.dtype("i4"): _core.sum_int32, np.dtype("i8"): _core.sum_int64}


def _settings(device: str | Device | None, threads: int | None) -> _core.Settings:
    return USUAL_SETTINGS if device is None and threads is None else settings(device, threads)


def _direct(values: Any, averaged: bool, threads: int | None, device: str | Device | None) -> Any:
    """The sum or the mean, for the usual arrays, which need no query. Else None."""
    if type(values) is not np.ndarray or device not in (None, "cpu"):
        return None
    flags, count = values.flags, values.size
    if not (flags.aligned and 0 < count < 2**31 and (values.ndim == 1 or flags.forc)):
        return None
    line = values if values.ndim == 1 else values.ravel("K")
    if sum_reals := _REAL_SUMS.get(line.dtype):
        return sum_reals(line, _settings(None, threads), count if averaged else 1)
    if sum_whole := _WHOLE_SUMS.get(line.dtype):
        high, low = sum_whole(line, _settings(None, threads))
        total = (high << 32) + low
        return total / count if averaged else total
    return None


def _lines(array: Any) -> list[Any]:
    """Views of one dimension that hold each item once, in any order."""
    if array.ndim == 1:
        return [array]
    array = array.transpose(np.argsort(np.abs(array.strides))[::-1].tolist())
    if array.flags.c_contiguous or array.size == 0:
        return [array.reshape(-1)]
    array = np.moveaxis(array, -1 if array.shape[-1] >= 256 else int(np.argmax(array.shape)), -1)
    return [array[place] for place in np.ndindex(array.shape[:-1])]


def _rows(values: Any) -> _core.Input:
    if isinstance(values, Tensor):
        return _core.from_arrays([[line] for line in values.lines()])
    if isinstance(values, np.ndarray):
        return _core.from_arrays([[to_column("x", line)] for line in _lines(values)])
    return to_input({"x": values}, ["x"])


def _reduce(
    values: Any, statistic: Expr, empty: float, threads: int | None, device: str | Device | None
) -> Any:
    if isinstance(values, Tensor):
        device = device or values.device
    query = _core.Query([("x", statistic.node)], [], None, False)
    return only_value(_core.aggregate(_rows(values), query, _settings(device, threads)), empty)


def only_value(table: _core.Table, empty: float) -> Any:
    """The statistic "x", or `empty` in its type if there were no items."""
    # Python's own durations would lose nanoseconds.
    if unit := _DURATION_UNITS.get(table.format("x")):
        ticks: Any = table.integers("x")[0]
        return np.array("NaT" if ticks is None and empty else ticks or 0, f"m8[{unit}]")[()]
    if (result := Result(table)["x"][0]) is not None:
        return result
    return float(empty) if table.format("x") == "g" else empty


def _as_array(values: Any) -> Any:
    if (gpu := gpu_of(values)) is not None:
        return Tensor("x", values, gpu)
    if isinstance(values, (list, tuple)):
        nested = len(values) > 0 and isinstance(values[0], (list, tuple, np.ndarray))
        values = from_list("x", np.array(values, object).ravel().tolist() if nested else values)
    if is_foreign(values):
        return to_pyarrow("x", values)
    # A matrix has no views of one dimension.
    return np.asarray(values) if isinstance(values, np.matrix) else np.asanyarray(values)


def _is_whole(array: Any) -> bool:
    if isinstance(array, (np.ndarray, Tensor)):
        return array.dtype.kind in "biu"
    import pyarrow

    kind = getattr(array.type, "value_type", array.type)
    return bool(pyarrow.types.is_integer(kind) or pyarrow.types.is_boolean(kind))


def sum(values: Any, *, threads: int | None = None, device: str | Device | None = None) -> Any:
    """The true sum: a float, rounded once, as `math.fsum` gives; or an int, Decimal or duration."""
    if (total := _direct(values, False, threads, device)) is not None:
        return total
    values = _as_array(values)
    if _is_whole(values):
        return int(_reduce(values, WHOLE_SUM, 0, threads, device))
    return _reduce(values, SUM, 0, threads, device)


def mean(values: Any, *, threads: int | None = None, device: str | Device | None = None) -> Any:
    """The true mean, rounded once: a float, or a duration. NaN or NaT for no items."""
    if (result := _direct(values, True, threads, device)) is not None:
        return result
    return _reduce(_as_array(values), _MEAN, math.nan, threads, device)


def var(
    values: Any, ddof: int = 1, *, threads: int | None = None, device: str | Device | None = None
) -> float:
    """The true variance, rounded once. NaN unless there are more items than `ddof`."""
    return float(_reduce(_as_array(values), _X.var(ddof), math.nan, threads, device))
