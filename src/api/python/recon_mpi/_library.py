"""The declarations of recon.h, and how its calls are made."""

from __future__ import annotations

import ctypes
import logging
import sys
import threading
import warnings
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path

RECONSTRUCT, PROJECT = 0, 1
INFO, WARNING = 0, 1
OK, BAD_INPUT = 0, 2
# In the order of enum recon_type.
TYPES = (
    *("float32", "float64", "float16"),
    *("uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"),
)

Callback = ctypes.CFUNCTYPE(c_int, c_void_p, c_int, c_char_p, c_double)


class Array(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("type", c_int),
        ("on_gpu", c_int),
        ("shape", c_int64 * 3),
        ("strides", c_int64 * 2),
    )


class Scan(ctypes.Structure):
    _fields_ = (
        ("projections", Array),
        ("flats", Array),
        ("darks", Array),
        ("angles", POINTER(c_double)),
        ("shifts", POINTER(c_double)),
        ("cone_views", POINTER(c_double)),
        ("parallel_views", POINTER(c_double)),
    )


class Caller(ctypes.Structure):
    _fields_ = (("callback", Callback), ("user", c_void_p), ("stream", c_void_p))


class Option(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("value", c_char_p), ("fallback", c_char_p), ("help", c_char_p))


def load() -> ctypes.CDLL:
    # Calls through CDLL release the GIL.
    loaded = ctypes.CDLL(str(Path(__file__).with_name("librecon.so")))
    scan, array, caller, texts = POINTER(Scan), POINTER(Array), POINTER(Caller), POINTER(c_char_p)
    loaded.recon_make_plan.argtypes = (c_int, scan, array, texts, caller, POINTER(c_void_p))
    loaded.recon_execute.argtypes = (c_void_p, scan, array, caller)
    loaded.recon_destroy.argtypes = (c_void_p,)
    loaded.recon_destroy.restype = None
    loaded.recon_center.argtypes = (c_void_p,)
    loaded.recon_center.restype = c_double
    loaded.recon_find_center.argtypes = (scan, texts, caller, POINTER(c_double))
    loaded.recon_get_option.argtypes = (c_int, c_int, POINTER(Option))
    loaded.recon_error.restype = c_char_p
    loaded.recon_version.restype = c_char_p
    return loaded


try:
    library = load()
except OSError as error:
    raise ImportError(f"recon_mpi cannot load its library: {error}") from error


def warn(text: str) -> None:
    """Blames the first line of the stack that is outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(text, stacklevel=level)


def error_of(status: int, message: str) -> Exception:
    if status == BAD_INPUT:
        return ValueError(message)
    # No status stands for the host's or the GPU's memory.
    if "out of memory" in message or "has no room" in message:
        return MemoryError(message)
    return RuntimeError(message)


def call(function: Callable[[Caller], int], stream: int, arrays: object) -> None:
    """Runs a call of the library, and turns its messages into Python's.

    The call has a thread of its own, since Python handles Ctrl-C only while the main thread is in
    Python. OpenMP's threads end with that thread, which also keeps a later fork() safe. The thread
    holds on to the `arrays`, because a second Ctrl-C leaves without waiting for it.
    """
    said: list[tuple[int, str]] = []
    errors: list[Exception] = []
    stop, ended = threading.Event(), threading.Event()

    def hear(_user: int, event: int, text: bytes, _done: float) -> bool:
        if event in (INFO, WARNING):
            said.append((event, text.decode(errors="replace")))
        return stop.is_set()

    def work(_held: object) -> None:
        try:
            status = function(Caller(callback=Callback(hear), stream=stream))
            if status != OK:
                errors.append(error_of(status, library.recon_error().decode(errors="replace")))
        except Exception as error:
            errors.append(error)
        finally:
            ended.set()

    worker = threading.Thread(target=work, args=(arrays,), name="recon_mpi")
    try:
        worker.start()
        # A signal that another thread received, or a notebook's interrupt, does not end a wait.
        while not ended.wait(0.1):
            pass
    finally:
        stop.set()
        if worker.is_alive():
            worker.join()

    for event, text in said:
        if event == WARNING:
            warn(text)
        else:
            logging.getLogger(__package__).info("%s", text)
    if errors:
        # Left in the list, it would form a cycle that keeps the arrays alive.
        raise errors.pop()
