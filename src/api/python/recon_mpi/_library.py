"""The declarations of recon.h."""

from __future__ import annotations

import ctypes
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
