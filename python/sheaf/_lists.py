"""Python lists as arrays. NumPy's guess at a type would round some items, or make them text."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

_INTEGERS = (int, np.integer, np.bool_)
_FLOATS = (float, np.float32, np.float16)


def _nanoseconds(item: object) -> int:
    return getattr(item, "nanosecond", 0) or getattr(item, "nanoseconds", 0)


def _by_pyarrow(name: str, items: Sequence[Any]) -> Any:
    import pyarrow

    try:
        array = pyarrow.array(items)
        # pyarrow guesses microseconds, though pandas has finer subclasses.
        if getattr(array.type, "unit", None) == "us" and any(map(_nanoseconds, items)):
            if pyarrow.types.is_duration(array.type):
                return pyarrow.array(items, pyarrow.duration("ns"))
            if pyarrow.types.is_timestamp(array.type):
                return pyarrow.array(items, pyarrow.timestamp("ns", array.type.tz))
        return array
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"sheaf: the items of column {name!r} fit no one type: {error}") from None


def _numbers(items: Sequence[Any], dtype: type, nulls: bool) -> Any:
    if not nulls:
        return np.array(items, dtype)
    filled: Any = np.array([0 if item is None else item for item in items], dtype)
    return np.ma.masked_array(filled, [item is None for item in items])


def from_list(name: str, items: Any) -> Any:
    """A list or a tuple as an array of NumPy or Arrow, with None for null. Else it is unchanged."""
    if not isinstance(items, (list, tuple)):
        return items
    kinds = set(map(type, items))
    nulls = type(None) in kinds
    kinds.discard(type(None))

    def all_are(*bases: type) -> bool:
        return all(issubclass(kind, bases) and kind is not np.timedelta64 for kind in kinds)

    if all_are(*_FLOATS):
        return _numbers(items, np.float64, nulls)
    if all_are(bool, np.bool_):
        return _numbers(items, np.bool_, nulls)
    if all_are(*_INTEGERS, *_FLOATS):
        integers = [int(item) for item in items if isinstance(item, _INTEGERS)]
        if not all_are(*_INTEGERS):
            for item in integers:
                if item.bit_length() > 1023 or float(item) != item:
                    raise ValueError(
                        f"sheaf: column {name!r} has floats, and an integer that no float holds"
                    )
            return _numbers(items, np.float64, nulls)
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(integers) and max(integers) <= np.iinfo(dtype).max:
                return _numbers(items, dtype, nulls)
        return _by_pyarrow(name, [None if item is None else Decimal(int(item)) for item in items])
    if any(issubclass(kind, str) for kind in kinds):
        return np.fromiter(items, object, len(items))
    if len(kinds) > 1 and not all_are(Decimal, int):
        names = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise ValueError(f"sheaf: column {name!r} mixes {names}")
    return _by_pyarrow(name, items)
