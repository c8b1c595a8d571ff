"""Exact statistics of whole arrays, of any shape and strides. Masked and null items are skipped."""

import math
from typing import Any

import numpy as np

from . import _core
from ._devices import Device
from ._expr import Expr, col
from ._lists import from_list
from ._numpy import to_column
from ._query import USUAL_SETTINGS, aggregate, settings
from ._result import Result
from ._tensors import Tensor, gpu_of

_X = col("x")
_SUM, _WHOLE_SUM, _MEAN = _X.sum(), _X.cast("decimal(38, 0)").sum(), _X.mean()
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


def _reduce(values: Any, statistic: Expr, threads: int | None, device: str | Device | None) -> Any:
    if isinstance(values, Tensor):
        lines, device = values.lines(), device or values.device
    elif isinstance(values, np.ndarray):
        lines = [to_column("x", line) for line in _lines(values)]
    else:
        return aggregate({"x": values}, {"x": statistic}, threads=threads, device=device)["x"][0]
    query = _core.Query([("x", statistic.node)], [], None, False)
    rows = _core.from_arrays([[line] for line in lines])
    return Result(_core.aggregate(rows, query, _settings(device, threads)))["x"][0]


def _as_array(values: Any) -> Any:
    if (gpu := gpu_of(values)) is not None:
        return Tensor("x", values, gpu)
    if isinstance(values, (list, tuple)):
        nested = len(values) > 0 and isinstance(values[0], (list, tuple, np.ndarray))
        values = from_list("x", np.array(values, object).ravel().tolist() if nested else values)
    arrow = hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__")
    return values if arrow else np.asanyarray(values)


def sum(values: Any, *, threads: int | None = None, device: str | Device | None = None) -> Any:
    """The true sum: a float, rounded once, as `math.fsum` gives; or an int or a Decimal."""
    if (total := _direct(values, False, threads, device)) is not None:
        return total
    values = _as_array(values)
    if not isinstance(values, (np.ndarray, Tensor)):
        total = _reduce(values, _SUM, threads, device)
        return 0 if total is None else total
    if values.dtype.kind in "biu":
        return int(_reduce(values, _WHOLE_SUM, threads, device) or 0)
    total = _reduce(values, _SUM, threads, device)
    return 0.0 if total is None else total


def mean(values: Any, *, threads: int | None = None, device: str | Device | None = None) -> float:
    """The true mean, rounded once. NaN for no items."""
    result = _direct(values, True, threads, device)
    if result is None:
        result = _reduce(_as_array(values), _MEAN, threads, device)
    return math.nan if result is None else float(result)


def var(
    values: Any, ddof: int = 1, *, threads: int | None = None, device: str | Device | None = None
) -> float:
    """The true variance, rounded once. NaN unless there are more items than `ddof`."""
    result = _reduce(_as_array(values), _X.var(ddof), threads, device)
    return math.nan if result is None else float(result)
