"""Exact sums and grouped aggregates, with the same bits for any order and thread count."""

from ._arrays import mean, sum, var
from ._core import DeviceError, MemoryLimitError
from ._devices import Device, DeviceReport
from ._expr import Expr, col, count, lit, when
from ._query import Partial, aggregate, explain, merge, partial
from ._result import Result

__all__ = [
    "Device",
    "DeviceError",
    "DeviceReport",
    "Expr",
    "MemoryLimitError",
    "Partial",
    "Result",
    "aggregate",
    "col",
    "count",
    "explain",
    "lit",
    "mean",
    "merge",
    "partial",
    "sum",
    "var",
    "when",
]
