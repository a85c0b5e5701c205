"""Makes the library's calls, and turns their messages into Python's."""

from __future__ import annotations

import logging
import sys
import threading
import warnings
import weakref
from collections.abc import Callable
from queue import SimpleQueue

from ._library import BAD_INPUT, INFO, OK, WARNING, Callback, Caller, library

CLOSED = "the plan has been closed, or belongs to another process"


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


def serve(jobs: SimpleQueue[Callable[[], None] | None]) -> None:
    while job := jobs.get():
        job()
        # It holds the caller's arrays.
        del job


class Worker:
    """A thread for the calls, since Python handles Ctrl-C only while the main thread is in Python.

    OpenMP's threads belong to it, which also keeps a later fork() safe. Starting it and them costs
    a tenth of a quick call on the GPU, so a plan keeps its worker.
    """

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._dismiss = weakref.finalize(self, self._jobs.put, None)
        self._dismiss.atexit = False
        self._thread = threading.Thread(target=serve, args=(self._jobs,), daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Returns when the calls that were made have ended."""
        self._dismiss()
        self._thread.join()

    def call(self, function: Callable[[Caller], int], stream: int, arrays: object) -> None:
        """The thread holds on to the `arrays`, because a second Ctrl-C does not wait for it."""
        said: list[tuple[int, str]] = []
        errors: list[Exception] = []
        stop, ended = threading.Event(), threading.Event()

        def hear(_user: int, event: int, text: bytes, _done: float) -> bool:
            if event in (INFO, WARNING):
                said.append((event, text.decode(errors="replace")))
            return stop.is_set()

        def work(_held: object = arrays) -> None:
            try:
                status = function(Caller(callback=Callback(hear), stream=stream))
                if status != OK:
                    errors.append(error_of(status, library.recon_error().decode(errors="replace")))
            except Exception as error:
                errors.append(error)
            finally:
                ended.set()

        if not self._thread.is_alive():
            raise ValueError(CLOSED)
        self._jobs.put(work)
        try:
            self._wait_for(ended)
        except BaseException:
            stop.set()
            self._wait_for(ended)
            raise
        if not ended.is_set():
            raise ValueError(CLOSED)

        for event, text in said:
            if event == WARNING:
                warn(text)
            else:
                logging.getLogger(__package__).info("%s", text)
        if errors:
            # Left in the list, it would form a cycle that keeps the arrays alive.
            raise errors.pop()

    def _wait_for(self, ended: threading.Event) -> None:
        # A signal that another thread received, or a notebook's interrupt, does not end a wait.
        while not ended.wait(0.1) and self._thread.is_alive():
            pass
