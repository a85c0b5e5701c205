"""`verify` sees what another program would see of an output's structure."""

import shutil
import struct

import h5py
import pytest
import tifffile


def poke(path, at, value, form="<I"):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(struct.pack(form, value))


def places(path, number):
    """Where a page keeps each tag's value, and the offset of the next page."""
    with tifffile.TiffFile(path) as file:
        page, form = file.pages[number], file.tiff
        found = {tag.name: tag.valueoffset for tag in page.tags}
        return found | {"next": page.offset + form.tagnosize + form.tagsize * len(page.tags)}


@pytest.mark.parametrize("output", ["v.tif", "v/"])
def test_broken_tiff_tags(program, scan, output):
    program.run(scan, "-o", output, "--no-sync")
    program.run("verify", output)
    is_stack = output == "v.tif"
    path = program.folder / (output if is_stack else "v/slice_00003.tif")
    whole, at = path.read_bytes(), places(path, 3 if is_stack else 0)
    for name, value, saying in [
        ("StripOffsets", 1028, "(3:4)"),
        ("StripByteCounts", 100, "(3:4)"),
        ("SampleFormat", 1, "(3:4)"),
        ("next", 0 if is_stack else 8, "(4:7)" if is_stack else "(3:4)"),
    ]:
        poke(path, at[name], value)
        program.refuses("verify", output, saying=saying, status=1)
        path.write_bytes(whole)
    if is_stack:
        path.write_bytes(whole.replace(b"images=7", b"images=5"))
    else:
        shutil.copy(path, program.folder / "v/slice_00007.tif")
    saying = "another shape" if is_stack else "holds 8 files"
    program.refuses("verify", output, saying=saying, status=1, ranks=2)


def test_parts_and_scale(program, scan):
    program.run(scan, "-o", "100%.h5", "--layout", "parts", "--dtype", "uint8", "--no-sync")
    program.run("verify", "100%.h5")
    with h5py.File(program.folder / "100%.h5", "a") as file:
        del file["exchange/data"].attrs["scale_factor"]
    program.refuses("verify", "100%.h5", saying="scale_factor", status=1)
