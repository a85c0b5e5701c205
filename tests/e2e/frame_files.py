"""Writers of EDF, FITS and unusual TIFF files, from the formats' descriptions."""

import struct

import numpy as np

EDF_TYPES = {"u2": "UnsignedShort", "i4": "SignedInteger", "f4": "FloatValue", "f8": "DoubleValue"}


def edf_block(frame, dtype="<u2", **keys):
    data = frame.astype(dtype).tobytes()
    entries = {
        "HeaderID": "EH:000001:000000:000000",
        "ByteOrder": "HighByteFirst" if dtype[0] == ">" else "LowByteFirst",
        "DataType": EDF_TYPES[dtype[1:]],
        "Dim_1": frame.shape[-1],
        "Dim_2": frame.shape[-2],
        "Size": len(data),
    } | keys
    text = "{\n" + "".join(f"{key} = {value} ;\n" for key, value in entries.items())
    return (text + " " * (-(len(text) + 2) % 512) + "}\n").encode() + data


def fits_unit(frames, bitpix=16, zero=32768, scale=1, first=True, **keys):
    frames = np.asarray(frames, "f8")
    cards = {"SIMPLE": "T"} if first else {"XTENSION": "'IMAGE   '          "}
    cards |= {"BITPIX": bitpix, "NAXIS": frames.ndim if frames.size else 0}
    if frames.size:
        cards |= {f"NAXIS{axis + 1}": n for axis, n in enumerate(frames.shape[::-1])}
    cards |= {} if first else {"PCOUNT": 0, "GCOUNT": 1}
    cards |= {"BZERO": zero, "BSCALE": scale} | keys
    text = "".join(f"{key:<8}= {value:>20}".ljust(80) for key, value in cards.items()) + "END"
    stored = (frames - zero) / scale
    if bitpix > 0:
        data = stored.round().astype(f">i{bitpix // 8}").tobytes()
    else:
        data = stored.astype(f">f{-bitpix // 8}").tobytes()
    return (text + " " * (-len(text) % 2880)).encode() + data + bytes(-len(data) % 2880)


def plain_tiff(data, shape, bits=16, order="<", description=None, backwards=False):
    """One directory, with a strip for each of the first frame's rows."""
    rows, columns = shape
    line = (columns * bits + 7) // 8
    starts = [8 + row * line for row in range(rows)]
    if backwards:
        data = b"".join(data[start - 8 :][:line] for start in starts[::-1])
        starts.reverse()
    text = (description or "a frame").encode() + b"\0"
    body = data + bytes(len(data) % 2)
    lists = struct.pack(f"{order}{2 * rows}I", *starts, *[line] * rows)
    at = 8 + len(body)
    tags = [(256, 4, 1, columns), (257, 4, 1, rows), (258, 4, 1, bits), (259, 4, 1, 1)]
    tags += [(262, 4, 1, 1), (270, 2, len(text), at + len(lists)), (273, 4, rows, at)]
    tags += [(277, 4, 1, 1), (278, 4, 1, 1), (279, 4, rows, at + 4 * rows)]
    body += lists + text + bytes(len(text) % 2)
    head = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(body))
    entries = b"".join(struct.pack(f"{order}HHII", *tag) for tag in tags)
    return head + body + struct.pack(f"{order}H", len(tags)) + entries + bytes(4)


def packed(frame, bits):
    """Highest bit first, and each row from a new byte."""
    digits = frame.astype("u4")[..., None] >> np.arange(bits - 1, -1, -1) & 1
    return np.packbits(digits.reshape(len(frame), -1).astype("u1"), axis=1).tobytes()
