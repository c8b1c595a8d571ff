"""Arrays on a GPU, through DLPack: those of PyTorch, CuPy and JAX."""

import itertools
from typing import Any

import numpy as np

from . import _core
from ._numpy import Column

_CUDA, _CUDA_MANAGED = 2, 13
# The producer makes this stream wait for the array, and Sheaf's own waits for this one.
_LEGACY_DEFAULT_STREAM = 1
_KINDS = ["int", "uint", "float", "handle", "bfloat", "complex", "bool"]
_FORMATS = {
    **dict(zip(["int8", "int16", "int32", "int64"], "csil", strict=True)),
    **dict(zip(["uint8", "uint16", "uint32", "uint64"], "CSIL", strict=True)),
    **{"float32": "f", "float64": "g", "bool": "bool"},
}


def gpu_of(values: Any) -> int | None:
    """The CUDA device that holds an array, if one does."""
    if type(values) is np.ndarray or hasattr(values, "__arrow_c_array__"):
        return None
    if not hasattr(values, "__dlpack_device__"):
        return None
    kind, number = values.__dlpack_device__()
    return int(number) if kind in (_CUDA, _CUDA_MANAGED) else None


class Tensor:
    def __init__(self, name: str, values: Any, gpu: int) -> None:
        # PyTorch exports no tensor that records its gradient.
        plain = values.detach() if getattr(values, "requires_grad", False) else values
        capsule = plain.__dlpack__(stream=_LEGACY_DEFAULT_STREAM)
        self._owner, self._address, code, bits, shape, strides = _core.open_tensor(capsule)
        kind = f"{_KINDS[code] if code < len(_KINDS) else 'float'}{bits}".replace("bool8", "bool")
        if kind not in _FORMATS:
            raise ValueError(f"sheaf: column {name!r} has the type {kind}, which isn't supported")
        self.dtype, self.device = np.dtype(kind), f"cuda:{gpu}"
        self._name, self._gpu = name, gpu
        self._axes = [(size, step * bits // 8) for size, step in zip(shape, strides, strict=True)]

    def _line(self, offset: int, size: int, stride: int) -> Column:
        place = (self._gpu, self._address + offset, size, stride, self._owner)
        return Column(self._name, _FORMATS[self.dtype.name], place, None)

    def column(self) -> Column:
        if len(self._axes) != 1:
            raise ValueError(
                f"sheaf: column {self._name!r} has {len(self._axes)} dimensions, but needs 1"
            )
        return self._line(0, *self._axes[0])

    def lines(self) -> list[Column]:
        """Columns that hold each item once, in any order."""
        if any(size == 0 for size, _ in self._axes):
            return [self._line(0, 0, 0)]
        axes: list[tuple[int, int]] = []
        for size, stride in sorted(self._axes, key=lambda axis: abs(axis[1])):
            if axes and axes[-1][0] * axes[-1][1] == stride:
                axes[-1] = (axes[-1][0] * size, axes[-1][1])
            elif size > 1:
                axes.append((size, stride))
        *others, longest = sorted(axes) or [(1, 0)]
        offsets = ([k * stride for k in range(size)] for size, stride in others)
        return [self._line(sum(place), *longest) for place in itertools.product(*offsets)]
