"""Columns of pandas and of Arrow's producers, whose nulls and precision NumPy would lose."""

from functools import lru_cache
from typing import Any


def libraries_of(kind: type) -> frozenset[str]:
    return frozenset(base.__module__.partition(".")[0] for base in kind.__mro__)


@lru_cache
def _is_pandas_type(kind: type) -> bool:
    return "pandas" in libraries_of(kind)


def _is_of_pandas(values: Any) -> bool:
    kind: type = type(values)
    return _is_pandas_type(kind) and getattr(values, "ndim", 0) == 1


def is_foreign(values: Any) -> bool:
    return (
        hasattr(values, "__arrow_c_stream__")
        or hasattr(values, "__arrow_c_array__")
        or _is_of_pandas(values)
    )


def to_pyarrow(name: str, values: Any) -> Any:
    """An array or a chunked array, of a foreign column or of NumPy's."""
    import pyarrow

    try:
        if _is_of_pandas(values):
            return pyarrow.array(values, from_pandas=True)
        if hasattr(values, "__arrow_c_stream__"):
            return pyarrow.chunked_array(values)
        return pyarrow.array(values)
    except (ValueError, TypeError, OverflowError, NotImplementedError) as error:
        raise ValueError(f"sheaf: column {name!r} can't be read: {error}") from None
