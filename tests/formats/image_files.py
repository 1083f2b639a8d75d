"""Makes the files that Pillow cannot, and reads files independently of rasterd."""

import io
import itertools
import struct
import zlib

import numpy as np
import pytest
from harness import encode
from PIL import Image, ImageCms, ImageSequence

ORIENTATION = 0x0112
SRGB = ImageCms.createProfile("sRGB")

# Primaries as XYZ under D50, as the published profiles state them.
DISPLAY_P3 = [
    (0.51512, 0.24120, -0.00105),
    (0.29198, 0.69225, 0.04189),
    (0.15710, 0.06657, 0.78407),
]
ADOBE_RGB = [(0.60974, 0.31111, 0.01947), (0.20528, 0.62567, 0.06087), (0.14919, 0.06322, 0.74457)]


def opened(file):
    return Image.open(io.BytesIO(file))


def rgba(image):
    """Pixels with no colour where they are fully transparent."""
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    pixels = np.array(image.convert("RGBA"))
    pixels[pixels[..., 3] == 0] = 0
    return pixels


def frames_of(image):
    return [rgba(frame) for frame in ImageSequence.Iterator(image)]


def decoded(daemon, file, **params):
    """What the daemon makes of a file, in 8 bits and a lossless format that holds every frame."""
    return daemon.post("copy", file, format="tiff", depth=8, **params)


def rounded(samples):
    return np.rint(np.asarray(samples, float) / 257).astype(np.uint8)


def exif(orientation, endian="<"):
    tags = Image.Exif()
    tags.endian = endian
    tags[ORIENTATION] = orientation
    return tags.tobytes()


def heic(image, **options):
    pillow_heif = pytest.importorskip("pillow_heif")
    file = io.BytesIO()
    pillow_heif.from_pillow(image).save(file, **options)
    return file.getvalue()


def chunk(kind, content):
    checksum = struct.pack(">I", zlib.crc32(kind + content))
    return struct.pack(">I", len(content)) + kind + content + checksum


def png_of_rows(width, height, depth, color_type, rows, chunks=b"", interlaced=False):
    header = chunk(
        b"IHDR", struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, interlaced)
    )
    pixels = chunk(b"IDAT", zlib.compress(rows))
    return b"\x89PNG\r\n\x1a\n" + header + chunks + pixels + chunk(b"IEND", b"")


def png16(samples, chunks=b""):
    height, width, channels = samples.shape
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in samples)
    return png_of_rows(width, height, 16, [0, 4, 2, 6][channels - 1], rows, chunks)


def tiff(width, height, strip, **tags):
    """One uncompressed strip. Tags are given as _NUMBER=VALUE."""
    tags = {256: width, 257: height, 273: 8, 279: len(strip)} | {
        int(name[1:]): value for name, value in tags.items()
    }
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, tags[tag]) for tag in sorted(tags))
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + len(strip)) + strip + directory


def jpeg_segments(file):
    """Each segment's marker and its place in the file, up to the first scan's header."""
    at = 2
    while True:
        marker, end = file[at + 1], at + 2 + int.from_bytes(file[at + 2 : at + 4], "big")
        yield marker, at, end
        if marker == 0xDA:
            return
        at = end


def flat_jpeg(width, height, color):
    """A huge image, made cheaply by repeating one coded row of blocks between restart markers."""
    file = bytearray(encode(Image.new("RGB", (width, 32), color), "JPEG", restart_marker_rows=1))
    places = {marker: (start, end) for marker, start, end in jpeg_segments(file)}
    struct.pack_into(">H", file, places[0xC0][0] + 5, height)
    data = places[0xDA][1]
    row = file[data : file.index(b"\xff\xd0", data)]
    rows = b"".join(row + bytes([0xFF, 0xD0 + i % 8]) for i in range(-(-height // 16)))
    return bytes(file[:data]) + rows[:-2] + b"\xff\xd9"


def fixed(*numbers):
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)


def icc(model, connection, name, tags):
    white = fixed(0.9642, 1, 0.8249)
    description = b"desc" + struct.pack(">II", 0, len(name) + 1) + name.encode() + bytes(80)
    tags = {b"desc": description, b"wtpt": b"XYZ \0\0\0\0" + white} | tags
    table, data = b"", b""
    start = 132 + 12 * len(tags)
    for tag, content in tags.items():
        table += tag + struct.pack(">II", start + len(data), len(content))
        data += content + bytes(-len(content) % 4)
    header = struct.pack(">I4x4s", start + len(data), b"\2\x40\0\0") + b"scnr" + model + connection
    header += bytes(12) + b"acsp" + bytes(28) + white + bytes(48)
    return header + struct.pack(">I", len(tags)) + table + data


def gamma_curve(gamma):
    return b"curv" + struct.pack(">IIH", 0, 1, round(gamma * 256))


def matrix_profile(name, primaries, gamma=2.2):
    tags = {}
    for letter, primary in zip((b"r", b"g", b"b"), primaries, strict=True):
        tags[letter + b"XYZ"] = b"XYZ \0\0\0\0" + fixed(*primary)
        tags[letter + b"TRC"] = gamma_curve(gamma)
    return icc(b"RGB ", b"XYZ ", name, tags)


def gray_profile(gamma):
    return icc(b"GRAY", b"XYZ ", "Gray", {b"kTRC": gamma_curve(gamma)})


def table_profile(model):
    """A dull device whose corners are listed in Lab, and which no matrix describes."""
    inputs = 4 if model == b"CMYK" else 3
    corners = b""
    for corner in itertools.product((0, 1), repeat=inputs):
        cyan, magenta, yellow, black = corner if inputs == 4 else (*(1 - c for c in corner), 0)
        light = (100 - 35 * cyan - 40 * magenta - 10 * yellow) * (1 - black)
        a, b = 45 * magenta - 30 * cyan - 15 * yellow, 50 * yellow - 35 * cyan - 15 * magenta
        corners += bytes([round(light * 2.55), 128 + a * (1 - black), 128 + b * (1 - black)])
    line = bytes(range(256))
    table = b"mft1" + bytes([0, 0, 0, 0, inputs, 3, 2, 0]) + fixed(*np.eye(3).flat)
    return icc(model, b"Lab ", "Table", {b"A2B0": table + line * inputs + corners + line * 3})


def through_lcms(image, profile):
    mode = "RGBA" if image.mode == "RGBA" else "RGB"
    return ImageCms.profileToProfile(image, io.BytesIO(profile), SRGB, outputMode=mode)
