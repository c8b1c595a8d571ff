"""Columns of pandas and of Arrow's producers, whose nulls and precision NumPy would lose."""

from functools import lru_cache
from typing import Any

import numpy as np

from ._numpy import to_column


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


def _from_numpy(name: str, values: Any) -> Any:
    """By Sheaf's rules and not pyarrow's, so that a column is the same beside any others."""
    import pyarrow

    _, arrow_format, data, validity = to_column(name, values)
    nulls = None
    if validity is not None:
        nulls = np.unpackbits(validity, count=len(data), bitorder="little") == 0
    if arrow_format == "":
        return pyarrow.array(np.array(data, object), pyarrow.large_string(), nulls)
    array = pyarrow.array(data, mask=nulls)
    if arrow_format[0] != "t":
        return array
    return array.view(pyarrow.from_numpy_dtype(np.asarray(values).dtype.newbyteorder("=")))


def to_pyarrow(name: str, values: Any) -> Any:
    """An array or a chunked array, of a foreign column or of NumPy's."""
    import pyarrow

    if not is_foreign(values):
        return _from_numpy(name, values)
    try:
        if _is_of_pandas(values):
            return pyarrow.array(values, from_pandas=True)
        if hasattr(values, "__arrow_c_stream__"):
            return pyarrow.chunked_array(values)
        return pyarrow.array(values)
    except (ValueError, TypeError, OverflowError, NotImplementedError) as error:
        raise ValueError(f"sheaf: column {name!r} can't be read: {error}") from None
