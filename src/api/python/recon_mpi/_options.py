"""From keywords to the words of the program's options, whose table is the library's."""

from __future__ import annotations

import ctypes
import textwrap
from collections.abc import Mapping

from ._library import Option, library

SWITCHED = {"yes": "True", "no": "False"}


def table(task: int) -> dict[str, Option]:
    """The task's options, by their keywords."""
    rows: dict[str, Option] = {}
    while library.recon_get_option(task, len(rows), row := Option()):
        rows[row.name.decode().replace("-", "_")] = row
    return rows


def describe(task: int) -> str:
    """The table, as the end of a docstring."""
    lines = ["", "Options, in the program's words. Here there is one rank, and no file:"]
    for keyword, row in table(task).items():
        value = (row.value or b"True|False").decode()
        fallback = (row.fallback or b"").decode()
        default = f" (default {SWITCHED.get(fallback, fallback)})" if fallback else ""
        lines.append(f"    {keyword}={value}{default}")
        lines += [f"        {line}" for line in textwrap.wrap(row.help.decode(), 80)]
    return textwrap.indent("\n".join(lines), "    ")


def text_of(value: object, separator: str) -> str:
    """The value as it would be typed. The library judges it."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, (slice, range)):
        steps = () if value.step in (None, 1) else (value.step,)
        return text_of((value.start, value.stop, *steps), ":")
    if isinstance(value, (tuple, list)):
        return separator.join(text_of(part, ":") for part in value)
    if isinstance(value, float) and value.is_integer():
        return f"{value:.17g}"
    return "" if value is None else str(value)


def words_of(task: int, keywords: Mapping[str, object]) -> ctypes.Array[ctypes.c_char_p]:
    """The list that the library takes. None leaves an option at its default."""
    rows = table(task)
    words = []
    for keyword, value in keywords.items():
        if keyword.startswith("no_") and keyword[3:] in rows and isinstance(value, bool):
            keyword, value = keyword[3:], not value
        row = rows.get(keyword)
        if row is not None and value is None:
            continue
        is_range = row is not None and row.value == b"RANGE"
        word = f"{keyword.replace('_', '-')}={text_of(value, ':' if is_range else ',')}"
        words.append(word.replace("\0", r"\0").encode(errors="backslashreplace"))
    return (ctypes.c_char_p * (len(words) + 1))(*words, None)
