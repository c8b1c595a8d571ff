"""Exact statistics of whole arrays, of any shape and strides. Masked and null items are skipped."""

import math
from typing import Any

import numpy as np

from . import _core
from ._expr import Expr, col
from ._lists import from_list
from ._numpy import to_column
from ._query import aggregate, settings
from ._result import Result

_X = col("x")


def _lines(array: Any) -> list[Any]:
    """Views of one dimension that hold each item once, in any order."""
    array = array.transpose(np.argsort(np.abs(array.strides))[::-1].tolist())
    if array.flags.c_contiguous or array.size == 0:
        return [array.reshape(-1)]
    array = np.moveaxis(array, -1 if array.shape[-1] >= 256 else int(np.argmax(array.shape)), -1)
    return [array[place] for place in np.ndindex(array.shape[:-1])]


def _reduce(values: Any, statistic: Expr, threads: int | None) -> Any:
    if isinstance(values, np.ndarray):
        rows = _core.from_arrays([[to_column("x", line)] for line in _lines(values)])
        query = _core.Query([("x", statistic.node)], [], None, False)
        return Result(_core.aggregate(rows, query, settings(threads=threads)))["x"][0]
    return aggregate({"x": values}, {"x": statistic}, threads=threads)["x"][0]


def _as_array(values: Any) -> Any:
    if isinstance(values, (list, tuple)):
        nested = len(values) > 0 and isinstance(values[0], (list, tuple, np.ndarray))
        values = from_list("x", np.array(values, object).ravel().tolist() if nested else values)
    arrow = hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__")
    return values if arrow else np.asanyarray(values)


def sum(values: Any, *, threads: int | None = None) -> Any:
    """The true sum: a float, rounded once, as `math.fsum` gives; or an int or a Decimal."""
    values = _as_array(values)
    if not isinstance(values, np.ndarray):
        total = _reduce(values, _X.sum(), threads)
        return 0 if total is None else total
    plain = type(values) is np.ndarray and values.flags.forc and values.flags.aligned
    if plain and values.dtype == np.float64:
        return _core.sum_doubles(values, threads)
    if values.dtype.kind in "biu":
        return int(_reduce(values, _X.cast("decimal(38, 0)").sum(), threads) or 0)
    total = _reduce(values, _X.sum(), threads)
    return 0.0 if total is None else total


def mean(values: Any, *, threads: int | None = None) -> float:
    """The true mean, rounded once. NaN for no items."""
    result = _reduce(_as_array(values), _X.mean(), threads)
    return math.nan if result is None else float(result)


def var(values: Any, ddof: int = 1, *, threads: int | None = None) -> float:
    """The true variance, rounded once. NaN unless there are more items than `ddof`."""
    result = _reduce(_as_array(values), _X.var(ddof), threads)
    return math.nan if result is None else float(result)
