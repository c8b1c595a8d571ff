"""GPUs and OpenCL devices."""

import ctypes
import sys
from contextlib import suppress
from functools import cache
from numbers import Integral
from typing import NamedTuple

from . import _core


@cache
def load_nvrtc() -> None:
    """NVIDIA's wheel isn't on the library path. Without it, the system's NVRTC is used."""
    from importlib import metadata

    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("nvidia-cuda-nvrtc") or []:
            if file.name.startswith(("libnvrtc.so", "libnvrtc-builtins.so")):
                ctypes.CDLL(str(file.locate()))


def _limit(value: int | None) -> int | None:
    if value is not None and not isinstance(value, Integral):
        raise TypeError(f"sheaf: a device's limit is an integer, not {value!r}")
    return None if value is None else max(-sys.maxsize, min(int(value), sys.maxsize))


class Device:
    """A device such as "cuda" or "opencl:1", under limits that decide speed and never a result.

    A device's name serves wherever no limits are needed. Each object keeps its compiled kernels.
    """

    def __init__(
        self,
        name: str,
        *,
        group_size: int | None = None,
        shared_bytes: int | None = None,
        memory_bytes: int | None = None,
        launch_rows: int | None = None,
    ) -> None:
        if name.startswith("cuda"):
            load_nvrtc()
        limits = (group_size, shared_bytes, memory_bytes, launch_rows)
        self.opened = _core.Device(name, *(_limit(one) for one in limits))

    def __repr__(self) -> str:
        return f"sheaf.Device({self.opened.id()!r})"


class DeviceReport(NamedTuple):
    """What a call did on a device. A merge counts groups as rows."""

    rows: int
    host_rows: int
    launches: int
    strategies: list[str]
    compiled: list[str]
    compile_seconds: float


@cache
def _shared(name: str) -> Device:
    return Device(name)


def open_device(device: str | Device | None) -> _core.Device | None:
    """Nothing for the CPU."""
    if device is None or device == "cpu":
        return None
    if isinstance(device, Device):
        return device.opened
    if not isinstance(device, str):
        raise TypeError(f"sheaf: the device is a name such as 'cuda', not {device!r}")
    return _shared(f"{device}:0" if device in ("cuda", "opencl") else device).opened
