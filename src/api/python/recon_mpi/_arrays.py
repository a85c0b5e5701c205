"""From the caller's arrays to the library's structures."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library
from ._library import TYPES
from ._places import Layout, NumPy, place_of

# For an array of that name with so many axes.
HINTS = {
    ("projections", 2): "; one sinogram is sinogram[:, None, :]",
    ("volume", 2): "; one slice is image[None]",
    ("flats", 0): "; give one number as white_level",
    ("darks", 0): "; give one number as dark_level",
}


def element_strides(layout: Layout) -> tuple[int, int] | None:
    """From frame to frame and from row to row; None if the library cannot take the array so."""
    size = np.dtype(layout.type).itemsize
    frames, rows, columns = layout.shape
    # An axis of length 1 may have any stride.
    column = layout.strides[2] if columns > 1 else size
    row = layout.strides[1] if rows > 1 else columns * size
    frame = layout.strides[0] if frames > 1 else rows * row
    is_aligned = layout.address % size == row % size == frame % size == 0
    if column != size or min(row, frame) < columns * size or not is_aligned:
        return None
    return frame // size, row // size


class Stack:
    """Frames or slices. They are copied only if the library cannot take them as they lie."""

    def __init__(
        self, value: object, name: str, axes: str, *, may_be_one: bool = False, only: str = ""
    ) -> None:
        """One frame `may_be_one` with two axes. With `only`, any other type is converted to it."""
        self.place = place_of(value)
        self.array = self.place.adopt(value, name)
        shape = tuple(self.array.shape)
        if may_be_one and len(shape) == 2:
            self.array = self.array[None]
        if self.array.ndim != 3:
            hint = HINTS.get((name, len(shape)), "")
            raise ValueError(f"{name} must have the three axes {axes}, not the shape {shape}{hint}")
        if 0 in shape:
            raise ValueError(f"{name} is empty: its shape is {shape}")
        self.layout = self.place.layout(self.array)
        type_name = only or self.layout.type.removeprefix("swapped ")
        if type_name not in TYPES:
            type_name = "float32"
        if type_name != self.layout.type or not element_strides(self.layout):
            self.array = self.place.copy(self.array, type_name)
            self.layout = self.place.layout(self.array)

    def struct(self) -> _library.Array:
        return _library.Array(
            data=self.layout.address,
            type=TYPES.index(self.layout.type),
            on_gpu=self.place.gpu is not None,
            shape=self.layout.shape,
            strides=element_strides(self.layout),
        )


def frames_of(projections: object, flats: object, darks: object) -> dict[str, Stack]:
    """Those that are given, by their fields in a Scan."""
    frames = {"projections": Stack(projections, "projections", "(angle, row, column)")}
    for name, value in (("flats", flats), ("darks", darks)):
        if value is not None:
            frames[name] = Stack(value, name, "(frame, row, column)", may_be_one=True)
    return frames


def output_of(out: object) -> Stack:
    """Checks that the library can write to `out` where it lies."""
    place = place_of(out)
    if isinstance(place, NumPy) and not isinstance(out, np.ndarray):
        raise ValueError(f"out must be a NumPy, CuPy or PyTorch array, not {type(out).__name__}")
    layout = place.layout(place.adopt(out, "out"))
    if layout.type != "float32" or len(layout.shape) != 3:
        raise ValueError(f"out must be float32 with three axes, not {layout.type} {layout.shape}")
    if not (layout.is_writable and element_strides(layout)):
        raise ValueError("out must be writable, run forwards, and have a row's values side by side")
    return Stack(out, "out", "")


def stream_of(stacks: list[Stack]) -> int:
    """The one stream that the arrays on a GPU are used on."""
    streams = {stack.place.stream() for stack in stacks if stack.place.gpu is not None}
    if len(streams) > 1:
        raise ValueError("the arrays are on different GPUs, or CuPy's and PyTorch's streams differ")
    return streams.pop() if streams else 0


def numbers_of(value: Any, name: str) -> NDArray[np.float64]:
    """A short list, on the host."""
    place = place_of(value)
    return np.array(place.adopt(value, name).tolist(), np.float64)


class Views:
    """The lists that have an entry for each projection. `count` is how many there are."""

    def __init__(self, scan: tuple[int, ...] | None, **given: object) -> None:
        """`scan` is the shape of the projections, if there are any yet."""
        lists = {name: numbers_of(each, name) for name, each in given.items() if each is not None}
        if not lists.keys() - {"shifts"}:
            raise ValueError("give the angles in degrees, or cone_views or parallel_views")
        name, first = next(iter(lists.items()))
        if first.ndim == 0:
            raise ValueError(f"{name} must have the shape of a list, not be the one number {first}")
        if len(first) == 0:
            raise ValueError(f"{name} is empty")
        self.count = scan[0] if scan else len(first)
        are_sinograms = scan is not None and scan[0] != len(first) == scan[1]
        hint = "; a stack of sinograms needs swapaxes(0, 1)" if are_sinograms else ""
        if "shifts" in lists and lists["shifts"].shape in ((self.count,), (self.count, 1)):
            lists["shifts"] = np.column_stack([lists["shifts"], np.zeros(self.count)])
        for name, numbers in lists.items():
            entry = {"angles": (), "shifts": (2,)}.get(name, (12,))
            if numbers.shape != (self.count, *entry):
                raise ValueError(
                    f"{name} must have the shape {(self.count, *entry)} for {self.count} "
                    f"projections, not {numbers.shape}{hint}"
                )
        pointer = ctypes.POINTER(ctypes.c_double)
        self.pointers = {name: numbers.ctypes.data_as(pointer) for name, numbers in lists.items()}
