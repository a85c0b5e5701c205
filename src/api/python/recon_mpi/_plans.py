"""The package's functions and classes."""

from __future__ import annotations

import ctypes
import operator
import weakref
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, Protocol, TypeVar, Union, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _library
from ._arrays import Stack, Views, frames_of, output_of, stream_of
from ._library import PROJECT, RECONSTRUCT, Caller, library
from ._options import describe, words_of
from ._worker import Worker


class Shaped(Protocol):
    """Such as an array of CuPy, a tensor of PyTorch or a dataset of h5py."""

    @property
    def shape(self) -> Sequence[int]: ...


class Foreign(Shaped, Protocol):
    """An array of CuPy or a tensor of PyTorch. Any other kind gives a result of NumPy's."""

    @property
    def __cuda_array_interface__(self) -> object: ...


Array = Union[Shaped, ArrayLike]
Result = NDArray[np.float32]
Self = TypeVar("Self", bound="BasePlan")
VOLUME_AXES = "(slice, row, column)"


def take_views(
    shape: tuple[int, ...] | None, angles: Array | None, options: dict[str, object]
) -> Views:
    """Takes from the keywords the lists that the program reads from files."""
    lists = {name: options.pop(name, None) for name in ("cone_views", "parallel_views", "shifts")}
    return Views(shape, angles=angles, **lists)


def scan_of(frames: dict[str, Stack], views: Views | None = None) -> _library.Scan:
    arrays = {name: stack.struct() for name, stack in frames.items()}
    return _library.Scan(**arrays, **(views.pointers if views else {}))


def result_of(out: Array | None, shape: tuple[int, ...] = ()) -> _library.Array:
    """Planning leaves room for a result that has no data yet."""
    return _library.Array(data=None if out is None else output_of(out).layout.address, shape=shape)


class BasePlan:
    """Owns a plan of the library. Threads that share it take turns."""

    def __init__(self) -> None:
        self._handle = ctypes.c_void_p()
        self._worker = Worker()
        self._destroy = weakref.finalize(self, library.recon_destroy, self._handle)
        # At exit, a daemon thread may still be using it.
        self._destroy.atexit = False
        self._shape: tuple[int, ...] = ()
        self._center = 0.0

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a call's result."""
        return self._shape

    @property
    def center(self) -> float:
        """The column of the rotation axis, as given or found."""
        return self._center

    def close(self) -> None:
        """Frees the plan's memory now, and not when the plan is collected."""
        self._worker.close()
        self._destroy()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("a plan cannot be copied or pickled; make one in each process")

    def _make(
        self,
        task: int,
        scan: _library.Scan,
        volume: _library.Array,
        options: dict[str, object],
        stacks: list[Stack],
    ) -> None:
        words, handle = words_of(task, options), self._handle
        try:
            self._call(
                lambda caller: library.recon_make_plan(task, scan, volume, words, caller, handle),
                stacks,
            )
        except BaseException:
            self.close()
            raise
        self._center = library.recon_center(self._handle)

    def _output(self, out: Array | None, first: Stack) -> tuple[Any, Stack]:
        result = first.place.empty(self.shape) if out is None else out
        output = output_of(result)
        if output.layout.shape != self.shape:
            raise ValueError(f"out must have the shape {self.shape}, not {output.layout.shape}")
        return result, output

    def _execute(self, frames: dict[str, Stack], volume: Stack) -> None:
        scan, slices = scan_of(frames), volume.struct()
        self._call(
            lambda caller: library.recon_execute(self._handle, scan, slices, caller),
            [*frames.values(), volume],
        )

    def _call(self, function: Callable[[Caller], int], stacks: list[Stack]) -> None:
        self._worker.call(function, stream_of(stacks), stacks)


class Plan(BasePlan):
    """Reconstructs any number of scans that have the same shapes, types and geometry.

    It takes the arguments of `reconstruct`, checks that first scan, and finds its centre unless
    that is given. What it finds holds for every call. It keeps none of the arrays. `out`
    only tells it that the calls will bring their own, so that it need leave no room for a result.
    """

    def __init__(
        self,
        projections: Array,
        /,
        angles: Array | None = None,
        *,
        flats: Array | None = None,
        darks: Array | None = None,
        out: Array | None = None,
        **options: object,
    ) -> None:
        super().__init__()
        frames = frames_of(projections, flats, darks)
        views = take_views(frames["projections"].layout.shape, angles, options)
        scan, volume = scan_of(frames, views), result_of(out)
        self._make(RECONSTRUCT, scan, volume, options, list(frames.values()))
        self._shape = tuple(volume.shape)

    @overload
    def __call__(
        self, projections: Foreign, *, flats: Any = None, darks: Any = None, out: Any = None
    ) -> Any: ...
    @overload
    def __call__(
        self,
        projections: Array,
        *,
        flats: Array | None = None,
        darks: Array | None = None,
        out: Array | None = None,
    ) -> Result: ...
    def __call__(
        self,
        projections: Array,
        *,
        flats: Array | None = None,
        darks: Array | None = None,
        out: Array | None = None,
    ) -> Any:
        """The volume of a scan, which needs flats and darks if the first one had them."""
        frames = frames_of(projections, flats, darks)
        result, volume = self._output(out, frames["projections"])
        self._execute(frames, volume)
        return result


class ProjectionPlan(BasePlan):
    """Projects any number of volumes of the same shape. It takes the arguments of `project`."""

    def __init__(
        self,
        volume: Array,
        /,
        angles: Array | None = None,
        *,
        detector: tuple[int, int] | None = None,
        out: Array | None = None,
        **options: object,
    ) -> None:
        super().__init__()
        slices = Stack(volume, "volume", VOLUME_AXES, only="float32")
        views = take_views(None, angles, options)
        self._shape = (views.count, *detector_of(detector, slices.layout.shape))
        scan = _library.Scan(projections=result_of(out, self.shape), **views.pointers)
        self._make(PROJECT, scan, slices.struct(), options, [slices])

    @overload
    def __call__(self, volume: Foreign, *, out: Array | None = None) -> Any: ...
    @overload
    def __call__(self, volume: Array, *, out: Array | None = None) -> Result: ...
    def __call__(self, volume: Array, *, out: Array | None = None) -> Any:
        """The line integrals of a volume."""
        slices = Stack(volume, "volume", VOLUME_AXES, only="float32")
        result, projections = self._output(out, slices)
        self._execute({"projections": projections}, slices)
        return result


def detector_of(detector: tuple[int, int] | None, volume: tuple[int, ...]) -> tuple[int, int]:
    if detector is None:
        return volume[0], max(volume[1:])
    mistake = ValueError(f"detector takes two counts, (rows, columns), not {detector!r}")
    try:
        rows, columns = map(operator.index, detector)
    except (TypeError, ValueError):
        raise mistake from None
    if not (0 < rows < 2**31 and 0 < columns < 2**31):
        raise mistake
    return rows, columns


# The first argument is positional, since `projections` and `volume` are also options.
@overload
def reconstruct(projections: Foreign, /, angles: Array | None = None, **options: Any) -> Any: ...
@overload
def reconstruct(
    projections: Array,
    /,
    angles: Array | None = None,
    *,
    flats: Array | None = None,
    darks: Array | None = None,
    out: Array | None = None,
    **options: object,
) -> Result: ...
def reconstruct(
    projections: Array,
    /,
    angles: Array | None = None,
    *,
    flats: Array | None = None,
    darks: Array | None = None,
    out: Array | None = None,
    **options: object,
) -> Any:
    """The volume (slice, row, column) of projections (angle, row, column) at angles in degrees.

    `flats` and `darks` are frames, or one frame. Projections that have been normalised need none,
    but `input_kind="transmission"` or "attenuation". `out` is a float32 array for the result.
    `shifts`, `cone_views` and `parallel_views` are arrays with a row for each projection.
    """
    # What needs a copy is copied once, for both planning and the call.
    frames = {name: stack.array for name, stack in frames_of(projections, flats, darks).items()}
    projections, flats, darks = frames["projections"], frames.get("flats"), frames.get("darks")
    with Plan(projections, angles, flats=flats, darks=darks, out=out, **options) as plan:
        return plan(projections, flats=flats, darks=darks, out=out)


@overload
def project(volume: Foreign, /, angles: Array | None = None, **options: Any) -> Any: ...
@overload
def project(
    volume: Array,
    /,
    angles: Array | None = None,
    *,
    detector: tuple[int, int] | None = None,
    out: Array | None = None,
    **options: object,
) -> Result: ...
def project(
    volume: Array,
    /,
    angles: Array | None = None,
    *,
    detector: tuple[int, int] | None = None,
    out: Array | None = None,
    **options: object,
) -> Any:
    """The line integrals (angle, row, column) of a volume, at angles in degrees.

    `detector` is (rows, columns); by default it has a row for each slice, and is as wide as the
    volume. The centre is its middle unless it is given. `out` is a float32 array for the result.
    `shifts`, `cone_views` and `parallel_views` are arrays with a row for each projection.
    """
    volume = Stack(volume, "volume", VOLUME_AXES, only="float32").array
    with ProjectionPlan(volume, angles, detector=detector, out=out, **options) as plan:
        return plan(volume, out=out)


def find_center(
    projections: Array,
    /,
    angles: Array | None = None,
    *,
    flats: Array | None = None,
    darks: Array | None = None,
    **options: object,
) -> float:
    """The column of the rotation axis, where column 0's middle is 0.0.

    It takes the arguments of `reconstruct`, but no `center` and no `out`.
    """
    frames = frames_of(projections, flats, darks)
    views = take_views(frames["projections"].layout.shape, angles, options)
    scan = scan_of(frames, views)
    words, center = words_of(RECONSTRUCT, options), ctypes.c_double()
    with closing(Worker()) as worker:
        worker.call(
            lambda caller: library.recon_find_center(scan, words, caller, center),
            stream_of(list(frames.values())),
            frames,
        )
    return center.value


reconstruct.__doc__ = f"{reconstruct.__doc__}{describe(RECONSTRUCT)}"
project.__doc__ = f"{project.__doc__}{describe(PROJECT)}"
