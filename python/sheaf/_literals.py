"""Python's, NumPy's and pandas' scalars as the literals of expressions."""

import datetime as dt
from decimal import Decimal

import numpy as np

from . import _core
from ._numpy import TIME_UNITS

EPOCH = dt.datetime(1970, 1, 1)
MICROSECOND = dt.timedelta(microseconds=1)


def _whole(value: int, arrow_format: str) -> _core.Node:
    return _core.whole_literal(str(value), arrow_format)


def _fine_literal(microseconds: int, nanoseconds: int, kind: str) -> _core.Node:
    if nanoseconds:
        return _whole(1000 * microseconds + nanoseconds, kind.format("n"))
    return _whole(microseconds, kind.format("u"))


def _time_literal(value: dt.date | dt.timedelta) -> _core.Node:
    # pandas has finer subclasses, and NaT.
    if value != value:
        return _whole(0, "n")
    if isinstance(value, dt.timedelta):
        return _fine_literal(value // MICROSECOND, getattr(value, "nanoseconds", 0), "tD{}")
    if not isinstance(value, dt.datetime):
        return _whole((value - EPOCH.date()).days, "tdD")
    offset = value.utcoffset()
    ticks = (value.replace(tzinfo=None) - EPOCH - (offset or dt.timedelta())) // MICROSECOND
    kind = "ts{}:" if offset is None else "ts{}:UTC"
    return _fine_literal(ticks, getattr(value, "nanosecond", 0), kind)


def _numpy_time_literal(value: np.datetime64 | np.timedelta64) -> _core.Node:
    """For one that Python's own types don't hold."""
    unit = np.datetime_data(value.dtype)[0]
    is_instant = isinstance(value, np.datetime64)
    kept = unit if unit in TIME_UNITS else "ns" if unit in ("ps", "fs", "as") else "s"
    ticks = np.array(value).astype(f"{value.dtype.char}8[{kept}]")
    if ticks.astype(value.dtype) != value or (not is_instant and unit in ("Y", "M", "generic")):
        raise ValueError(f"sheaf: {value!r} is no 64-bit count of seconds or of nanoseconds")
    kind = "ts{}:" if is_instant else "tD{}"
    return _whole(ticks.view(np.int64).item(), kind.format(TIME_UNITS[kept]))


def to_literal(value: object) -> _core.Node:
    if isinstance(value, np.datetime64 | np.timedelta64) and isinstance(value.item(), int):
        return _numpy_time_literal(value)
    if isinstance(value, np.generic):
        value = value.item()
    match value:
        case None:
            return _whole(0, "n")
        case int():
            return _whole(int(value), "b" if isinstance(value, bool) else "")
        case float():
            return _core.real_literal(value)
        case str():
            return _core.text_literal(value.encode(), "u")
        case bytes():
            return _core.text_literal(value, "z")
        case Decimal():
            return _core.decimal_literal(format(value, "f"))
        case dt.date() | dt.timedelta():
            return _time_literal(value)
    raise TypeError(f"sheaf: a {type(value).__name__} can't be part of an expression")
