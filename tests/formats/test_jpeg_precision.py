"""Lossless and 12-bit JPEG, which libjpeg-turbo reads from its version 3 on."""

import struct

import cv2
import numpy as np
import pytest
from harness import largest_difference, scene
from jpeg_library import READS_EVERY_PRECISION


def segment(marker, content):
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def coded(differences, after_each=""):
    """A difference's size in five bits, which is its code in SIZES, and then its value."""
    bits = ""
    for difference in map(int, differences):
        size = abs(difference).bit_length()
        value = format(difference if difference > 0 else difference + 2**size - 1, f"0{size}b")
        bits += f"{size:05b}" + (value if 0 < size < 16 else "") + after_each
    bits += "1" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")


def jpeg_file(kind, bits, shape, tables, selection, data):
    height, width, channels = shape
    names = b"RGB"[:channels]
    frame = struct.pack(">BHHB", bits, height, width, channels)
    frame += b"".join(bytes([name, 0x11, 0]) for name in names)
    scan = bytes([channels]) + b"".join(bytes([name, 0]) for name in names) + bytes(selection)
    return b"\xff\xd8" + tables + segment(kind, frame) + segment(0xDA, scan) + data + b"\xff\xd9"


def sizes_table(count):
    return segment(0xC4, bytes([0, 0, 0, 0, 0, count] + [0] * 11) + bytes(range(count)))


def lossless_jpeg(samples, bits):
    """T.81, annex H, with the sample to the left as the prediction."""
    predicted = np.roll(samples, 1, axis=1)
    predicted[1:, 0] = samples[:-1, 0]
    predicted[0, 0] = 2 ** (bits - 1)
    differences = (samples - predicted + 32767) % 65536 - 32767
    return jpeg_file(0xC3, bits, samples.shape, sizes_table(17), [1, 0, 0], coded(differences.flat))


def flat_blocks_jpeg(levels):
    """Twelve bits, and a block of one level for each of `levels`."""
    only_end_of_block = segment(0xC4, bytes([0x10, 1] + [0] * 16))
    tables = segment(0xDB, bytes([0] + [8] * 64)) + sizes_table(16) + only_end_of_block
    data = coded(np.diff(levels.ravel(), prepend=2048), after_each="0")
    return jpeg_file(0xC1, 12, (*np.multiply(levels.shape, 8), 1), tables, [0, 63, 0], data)


def assert_shows(rasterd, file, expected, feature):
    """`expected` runs from 0 to 1. An older library's refusal must name the feature."""
    copy = rasterd.post("copy", file, format="pnm")
    if not READS_EVERY_PRECISION:
        assert feature in copy.problem(415, "unsupported_format")
        return
    samples = cv2.imdecode(np.frombuffer(copy.body, np.uint8), cv2.IMREAD_UNCHANGED)
    samples = samples.reshape(expected.shape)[..., ::-1]
    assert np.array_equal(samples, np.round(expected * np.iinfo(samples.dtype).max))
    # A strong shrink is what asks the library for a smaller picture.
    small, reference = (
        rasterd.post("resize", each, width=6, format="png", depth=8) for each in (file, copy.body)
    )
    assert largest_difference(small.pixels, reference.pixels) == 0


@pytest.mark.parametrize("bits", [4, 8, 12, 16])
@pytest.mark.parametrize("channels", [1, 3])
def test_lossless(rasterd, bits, channels):
    most = 2**bits - 1
    samples = np.round(scene(83, 61, channels) / 255 * most).astype(int).reshape(61, 83, channels)
    assert_shows(rasterd, lossless_jpeg(samples, bits), samples / most, "lossless")


def test_twelve_bits(rasterd):
    levels = np.random.default_rng(1).integers(0, 4096, (9, 12))
    expected = np.kron(levels, np.ones((8, 8)))[..., None] / 4095
    assert_shows(rasterd, flat_blocks_jpeg(levels), expected, "12-bit")
