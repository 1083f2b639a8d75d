"""Windows icons, against Pillow."""

import struct

import numpy as np
import pytest
from harness import CORPUS, encode, largest_difference, needs_corpus, scene
from image_files import opened, rgba
from PIL import Image

SIZES = [(16, 16), (45, 45), (32, 32)]
PICTURE = Image.fromarray(scene(45, 45, 4))


def assert_as_by_pillow(rasterd, file):
    reply = rasterd.post("copy", file)
    assert reply.image.format == "PNG"
    assert largest_difference(rgba(reply.image), rgba(opened(file))) == 0


def bitmap_icon(colors, hidden):
    """From Pillow's bitmap of `colors`, with a mask that hides what `hidden` says."""
    bitmap = bytearray(encode(colors, "DIB"))
    struct.pack_into("<i", bitmap, 8, 2 * colors.height)
    bitmap += np.packbits(np.pad(hidden[::-1], ((0, 0), (0, -colors.width % 32))), 1).tobytes()
    entry = struct.pack("<BB4x2sII", *colors.size, bitmap[14:16], len(bitmap), 22)
    return b"\0\0\1\0\1\0" + entry + bitmap


@pytest.mark.parametrize("stored_as", ["png", "bmp"])
def test_the_largest_picture_is_taken(rasterd, stored_as):
    file = encode(PICTURE, "ICO", sizes=SIZES, bitmap_format=stored_as)
    assert opened(file).size == (45, 45)
    assert_as_by_pillow(rasterd, file)
    assert "ico" in rasterd.post("copy", file[:-3000]).problem(422, "damaged_image")


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB"])
def test_a_bitmap_has_a_mask(rasterd, mode):
    hidden = scene(45, 45, 1) > 128
    assert_as_by_pillow(rasterd, bitmap_icon(PICTURE.convert("RGB").convert(mode), hidden))


def test_pillows_mask_has_no_padding(rasterd):
    colors = PICTURE.convert("RGB")
    file = encode(colors, "ICO", sizes=SIZES, bitmap_format="bmp")
    assert np.array_equal(rgba(rasterd.post("copy", file).image), rgba(colors))


def test_the_mask_counts_where_alpha_is_all_zero(rasterd):
    colors, hidden = PICTURE.copy(), scene(45, 45, 1) > 128
    colors.putalpha(0)
    pixels = rasterd.post("copy", bitmap_icon(colors, hidden)).pixels
    assert np.array_equal(pixels[..., 3] == 0, hidden)
    assert np.array_equal(pixels[~hidden, :3], np.asarray(colors)[~hidden, :3])


def test_it_serves_as_an_overlay(rasterd):
    base, icon = scene(45, 45), encode(PICTURE, "ICO", sizes=SIZES)
    as_icon, as_png = (rasterd.post("blend", base, overlay=it) for it in (icon, encode(PICTURE)))
    assert as_icon.body == as_png.body


@needs_corpus
@pytest.mark.parametrize("name", ["png-32bpp-alpha.ico", "bmp-24bpp-mask.ico"])
def test_public_files(rasterd, name):
    assert_as_by_pillow(rasterd, (CORPUS / "ico" / name).read_bytes())
