"""Where an array lives, and whose it is: NumPy's, CuPy's or PyTorch's.

CuPy and PyTorch are never imported here. Whoever has one of their arrays has done that.
"""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

CUDA_STREAM_PER_THREAD = 2


@dataclass(frozen=True)
class Layout:
    address: int
    type: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    is_writable: bool = True


class Place(Protocol):
    @property
    def gpu(self) -> int | None:
        """The GPU's number; None on the host."""

    def stream(self) -> int:
        """The caller's current stream on that GPU."""

    def adopt(self, value: Any, name: str) -> Any:
        """The value as a plain array of real numbers; a ValueError if it is none."""

    def layout(self, array: Any) -> Layout: ...

    def copy(self, array: Any, type_name: str) -> Any:
        """A copy of that type, in C order and with no gaps."""

    def empty(self, shape: tuple[int, ...]) -> Any:
        """An array of float32."""


def check_real(dtype: np.dtype[Any], name: str) -> None:
    if dtype.kind not in "buif":
        raise ValueError(f"{name} must hold real numbers, not {dtype.type.__name__}")


class NumPy:
    gpu = None

    def stream(self) -> int:
        return 0

    def adopt(self, value: Any, name: str) -> Any:
        if np.ma.isMaskedArray(value) and np.ma.is_masked(value):
            raise ValueError(f"{name} has masked values; fill them first")
        array = np.asarray(value)
        check_real(array.dtype, name)
        return array

    def layout(self, array: Any) -> Layout:
        # The name does not tell the byte order.
        type_name = array.dtype.name if array.dtype.isnative else f"swapped {array.dtype.name}"
        address = array.__array_interface__["data"][0]
        return Layout(address, type_name, array.shape, array.strides, array.flags.writeable)

    def copy(self, array: Any, type_name: str) -> Any:
        return np.array(array, type_name, order="C")

    def empty(self, shape: tuple[int, ...]) -> Any:
        return np.empty(shape, np.float32)


@dataclass(frozen=True)
class CuPy:
    cupy: Any
    gpu: int

    def stream(self) -> int:
        with self.cupy.cuda.Device(self.gpu):
            stream = self.cupy.cuda.get_current_stream()
            if stream.ptr != CUDA_STREAM_PER_THREAD:
                return int(stream.ptr)
            # In the library's thread, that number would mean another stream.
            stream.synchronize()
            return 0

    def adopt(self, value: Any, name: str) -> Any:
        check_real(value.dtype, name)
        return value

    def layout(self, array: Any) -> Layout:
        return Layout(array.data.ptr, array.dtype.name, array.shape, array.strides)

    def copy(self, array: Any, type_name: str) -> Any:
        with self.cupy.cuda.Device(self.gpu):
            return array.astype(type_name, order="C")

    def empty(self, shape: tuple[int, ...]) -> Any:
        with self.cupy.cuda.Device(self.gpu):
            return self.cupy.empty(shape, "float32")


@dataclass(frozen=True)
class PyTorch:
    torch: Any
    device: Any

    @property
    def gpu(self) -> int | None:
        return int(self.device.index) if self.device.type == "cuda" else None

    def stream(self) -> int:
        return int(self.torch.cuda.current_stream(self.device).cuda_stream)

    def adopt(self, value: Any, name: str) -> Any:
        if self.device.type not in ("cpu", "cuda") or value.layout != self.torch.strided:
            raise ValueError(f"{name} must be a dense tensor on the CPU or on a CUDA device")
        if value.is_complex() or value.is_quantized:
            raise ValueError(f"{name} must hold real numbers, not {value.dtype}")
        if value.requires_grad and self.torch.is_grad_enabled():
            raise ValueError(f"no gradient is computed for {name}; give {name}.detach()")
        return value.detach().resolve_neg()

    def layout(self, array: Any) -> Layout:
        type_name = str(array.dtype).removeprefix("torch.")
        strides = tuple(step * array.element_size() for step in array.stride())
        return Layout(array.data_ptr(), type_name, tuple(array.shape), strides)

    def copy(self, array: Any, type_name: str) -> Any:
        return self.allocate(tuple(array.shape), type_name).copy_(array)

    def empty(self, shape: tuple[int, ...]) -> Any:
        return self.allocate(shape, "float32")

    def allocate(self, shape: tuple[int, ...], type_name: str) -> Any:
        return self.torch.empty(shape, dtype=getattr(self.torch, type_name), device=self.device)


def place_of(value: object) -> Place:
    """What is neither CuPy's nor PyTorch's goes through numpy.asarray."""
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    if cupy and isinstance(value, cupy.ndarray):
        return CuPy(cupy, value.device.id)
    if torch and isinstance(value, torch.Tensor):
        return PyTorch(torch, value.device)
    return NumPy()
