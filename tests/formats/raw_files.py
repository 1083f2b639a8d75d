"""Makes camera raw files."""

import struct

import numpy as np

BYTE, ASCII, SHORT, LONG, SIGNED_RATIONAL = 1, 2, 3, 4, 10
CODES = {BYTE: "B", ASCII: "B", SHORT: "H", LONG: "I", SIGNED_RATIONAL: "i"}
XYZ_TO_SRGB = [32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570]


def directory(file, entries):
    """Appends a TIFF directory to the bytearray, and returns its offset."""
    table = struct.pack("<H", len(entries))
    for tag, (kind, values) in sorted(entries.items()):
        data = struct.pack(f"<{len(values)}{CODES[kind]}", *values)
        if len(data) > 4:
            data = struct.pack("<I", append(file, data))
        count = len(values) // 2 if kind == SIGNED_RATIONAL else len(values)
        table += struct.pack("<HHI4s", tag, kind, count, data)
    return append(file, table + bytes(4))


def append(file, data):
    file += data + bytes(len(data) % 2)
    return len(file) - len(data) - len(data) % 2


def picture(offset, length, size, bits, compression, photometric):
    numbers = {256: size[0], 257: size[1], 273: offset, 278: size[1], 279: length}
    return {tag: (LONG, [value]) for tag, value in numbers.items()} | {
        258: (SHORT, bits),
        259: (SHORT, [compression]),
        262: (SHORT, [photometric]),
        277: (SHORT, [len(bits)]),
    }


def dng(pixels, preview=None, orientation=1) -> bytes:
    """From a camera whose sensors see sRGB's primaries. `preview` is a JPEG and its size.

    The sensors' data comes last, so that cutting the file loses only that.
    """
    shown = np.asarray(pixels) / 255
    light = np.where(shown <= 0.04045, shown / 12.92, ((shown + 0.055) / 1.055) ** 2.4)
    rows, columns = np.indices(light.shape[:2])
    mosaic = (65535 * light[rows, columns, rows % 2 + columns % 2]).round().astype("<u2")

    file = bytearray(b"II*\0" + bytes(4))
    data_at = 4096 + (len(preview[0]) if preview else 0)
    data = picture(data_at, mosaic.nbytes, mosaic.shape[::-1], [16], 1, 32803)
    data |= {254: (LONG, [0]), 33421: (SHORT, [2, 2]), 33422: (BYTE, [0, 1, 1, 2])}
    first = {
        271: (ASCII, b"Maker\0"),
        272: (ASCII, b"Model\0"),
        274: (SHORT, [orientation]),
        34665: (LONG, [directory(file, {36867: (ASCII, b"2020:01:02 03:04:05\0")})]),
        50706: (BYTE, [1, 4, 0, 0]),
        50721: (SIGNED_RATIONAL, [part for each in XYZ_TO_SRGB for part in (each, 10000)]),
        50728: (SIGNED_RATIONAL, [1] * 6),
        50778: (SHORT, [21]),
    }
    if preview:
        jpeg, size = preview
        first |= picture(append(file, jpeg), len(jpeg), size, [8, 8, 8], 7, 6)
        first |= {254: (LONG, [1]), 330: (LONG, [directory(file, data)])}
    else:
        first |= data
    struct.pack_into("<I", file, 4, directory(file, first))
    return bytes(file).ljust(data_at, b"\0") + mosaic.tobytes()
