"""NumPy arrays as columns."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_NUMBERS = {"i": "csil", "u": "CSIL", "f": "  fg"}
TIME_UNITS = {"s": "s", "ms": "m", "us": "u", "ns": "n"}


class Column(NamedTuple):
    name: str
    arrow_format: str
    # On a GPU: its number, an address, a count, a stride, and the memory's owner.
    values: NDArray[Any] | list[Any] | tuple[int, int, int, int, object]
    validity: NDArray[np.uint8] | None


def _times(name: str, array: NDArray[Any]) -> tuple[str, NDArray[Any]]:
    unit, multiple = np.datetime_data(array.dtype)
    kind = array.dtype.kind
    if (unit, multiple, kind) == ("D", 1, "M"):
        days = np.where(np.isnat(array), 0, array.view(np.int64))
        if np.any(days != days.astype(np.int32)):
            raise ValueError(f"sheaf: column {name!r} has a date past the year 5,000,000")
        return "tdD", days.astype(np.int32)
    if multiple != 1 or unit not in TIME_UNITS:
        raise ValueError(
            f"sheaf: column {name!r} has the type {array.dtype}, which isn't supported"
        )
    return f"ts{TIME_UNITS[unit]}:" if kind == "M" else f"tD{TIME_UNITS[unit]}", array.view(
        np.int64
    )


def _strings(name: str, array: NDArray[Any]) -> tuple[list[Any], NDArray[np.bool_]]:
    items = array.tolist()
    nulls = np.fromiter((not isinstance(item, str) for item in items), bool, len(items))
    for item in array[nulls].tolist():
        if item is not None and item == item:
            raise ValueError(
                f"sheaf: column {name!r} holds a {type(item).__name__}, but a column of strings "
                "or objects may hold only strings, None and NaN"
            )
    return items, nulls


def _mask_of(values: Any) -> Any:
    return np.ma.getmask(values) if np.ma.isMaskedArray(values) else np.False_


def to_column(name: str, values: Any) -> Column:
    """Copies only what the C++ library can't read where it is."""
    # Only a subclass can have a mask, and numpy.ma is slow to import.
    nulls: Any = np.False_ if type(values) is np.ndarray else _mask_of(values)
    array = np.asarray(values)
    if array.ndim != 1:
        raise ValueError(f"sheaf: column {name!r} has {array.ndim} dimensions, but needs 1")
    if array.dtype == np.float16:
        array = array.astype(np.float32)
    if not array.dtype.isnative or (array.itemsize and array.strides[0] % array.itemsize):
        array = array.astype(array.dtype.newbyteorder("="))

    kind = array.dtype.kind
    data: NDArray[Any] | list[Any] = array
    if kind == "b":
        arrow_format = "bool"
    elif kind in _NUMBERS and array.itemsize <= 8:
        arrow_format = _NUMBERS[kind][array.itemsize.bit_length() - 1]
    elif kind in "Mm":
        nulls = nulls | np.isnat(array)
        arrow_format, data = _times(name, array)
    elif kind in "UTO":
        data, missing = _strings(name, array)
        arrow_format, nulls = "", nulls | missing
    else:
        raise ValueError(
            f"sheaf: column {name!r} has the type {array.dtype}, which isn't supported"
        )
    validity = np.packbits(~nulls, bitorder="little") if nulls.ndim > 0 else None
    return Column(name, arrow_format, data, validity)
