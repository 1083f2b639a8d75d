"""A JPEG that is shrunk as it is decoded looks like one that is decoded whole and then shrunk."""

import io
import re
import struct
import subprocess

import numpy as np
import pytest
from harness import encode, needs_program, psnr, scene
from PIL import Image

pytestmark = pytest.mark.stand_in

# Inks go to libjpeg-turbo, and the others to our own decoders.
KINDS = {
    "gray": ("L", {}),
    "420": ("RGB", {}),
    "422": ("RGB", {"subsampling": 1}),
    "progressive": ("RGB", {"progressive": True}),
    "inks": ("CMYK", {}),
    "progressive inks": ("CMYK", {"progressive": True}),
}


def jpeg(pixels, kind):
    mode, options = KINDS[kind]
    return encode(Image.fromarray(pixels).convert(mode), "JPEG", quality=95, **options)


def error_of_shrinking(rasterd, file, shrinkage):
    whole = Image.open(io.BytesIO(file)).convert("RGB")
    size = [side // shrinkage for side in whole.size]
    reply = rasterd.post("resize", file, width=size[0], height=size[1], fit="fill", format="pnm")
    return np.asarray(reply.image.convert("RGB"), int) - whole.resize(size, Image.LANCZOS)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("width", "height"), [(401, 402), (403, 400), (416, 407), (414, 410)])
def test_the_padding_of_the_last_blocks_does_not_show(rasterd, kind, width, height):
    padded = np.zeros((-(-height // 8) * 8, -(-width // 8) * 8), np.uint8)
    padded[:height, :width] = 250
    # The frame header is made to claim only the bright part.
    stored, stated = (struct.pack(">BHH", 8, *size) for size in [padded.shape, (height, width)])
    file = jpeg(padded, kind).replace(stored, stated, 1)
    for shrinkage in [4, 10]:
        assert np.abs(error_of_shrinking(rasterd, file, shrinkage)).max() <= 2


@pytest.mark.parametrize("kind", ["gray", "420", "inks"])
@pytest.mark.parametrize("shrinkage", [4, 8, 10, 16])
def test_fine_stripes_leave_little_moire(rasterd, kind, shrinkage):
    for period in [2.2, 2.5, 3.3, 4.9, 5.4, 6.1, 8.8, 10]:
        wave = 128 + 100 * np.sin(np.arange(960) * 2 * np.pi / period)
        # Without padding, and with some.
        for stripes in [np.tile(wave, (32, 1)), np.tile(wave, (35, 1)).T]:
            error = error_of_shrinking(rasterd, jpeg(stripes.astype(np.uint8), kind), shrinkage)
            assert np.ptp(error) <= 16, period


def scans_of(file):
    """The range of each scan's coded data, with its header's component, band and bits."""
    scans = {}
    for match in re.finditer(rb"(?s)\xff\xda\x00\x08\x01(.).(...)(.*?)(?=\xff[^\x00])", file):
        scans[(match[1][0], *match[2])] = match.span(3)
    return scans


def reads_scan(rasterd, file, scan, ops, **params):
    """Whether it makes a difference if the scan's data is wiped."""
    start, end = scans_of(file)[scan]
    wiped = file[:start] + bytes(end - start) + file[end:]
    whole, other = (rasterd.post("pipeline", each, ops=ops, **params) for each in [file, wiped])
    assert whole.status == 200
    if whole.meta["input"]["decoder"] == "libjpeg-turbo":
        pytest.skip("our own decoder does not run here")
    return whole.body != other.body


@pytest.mark.parametrize(
    ("quality", "width", "params", "is_read"),
    [
        (90, 200, {}, False),
        (90, 200, {"format": "webp"}, False),
        (75, 60, {}, False),
        (75, 200, {}, True),
        (90, 320, {}, True),
        (90, 60, {"quality": 90}, True),
        (90, 60, {"format": "png"}, True),
    ],
)
def test_lumas_last_bit_is_left_out_where_it_is_hidden(rasterd, quality, width, params, is_read):
    file = encode(scene(640, 480), "JPEG", quality=quality, progressive=True)
    ops = f"resize:width={width}"
    assert reads_scan(rasterd, file, (1, 1, 63, 0x10), ops, **params) == is_read

    sequential = encode(scene(640, 480), "JPEG", quality=quality)
    replies = [rasterd.post("pipeline", each, ops=ops, **params) for each in [file, sequential]]
    exact = Image.open(io.BytesIO(file)).resize(replies[0].image.size, Image.LANCZOS)
    assert psnr(replies[0].pixels, exact) > psnr(replies[1].pixels, exact) - 0.3


def test_gray_leaves_out_the_scans_of_chroma(rasterd):
    file = encode(scene(64, 48), "JPEG", progressive=True)
    for scan in [(2, 1, 63, 0x01), (3, 1, 63, 0x10)]:
        assert not reads_scan(rasterd, file, scan, "gray", format="png")
        assert reads_scan(rasterd, file, scan, "flip", format="png")


BANDS = [(1, 3), (4, 4), (5, 23), (24, 24), (25, 63)]


def in_bands(sequential, folder):
    """The same coefficients in scans of whole bands, much as mozjpeg writes them."""
    luma = "".join(f"0: {first}-{last}, 0, 0;" for first, last in BANDS)
    (folder / "scans").write_text(f"0,1,2: 0-0, 0, 0; {luma} 1: 1-63, 0, 0; 2: 1-63, 0, 0;")
    return subprocess.check_output(["jpegtran", "-scans", folder / "scans"], input=sequential)


@needs_program("jpegtran")
@pytest.mark.parametrize(("width", "first_unseen"), [(60, 5), (150, 25), (200, 64)])
def test_frequencies_that_a_scale_drops_are_left_out(rasterd, tmp_path, width, first_unseen):
    file = in_bands(encode(scene(640, 480), "JPEG", quality=95), tmp_path)
    for first, last in BANDS:
        scan, ops = (1, first, last, 0), f"resize:width={width}"
        assert reads_scan(rasterd, file, scan, ops, format="png") == (first < first_unseen)


@needs_program("jpegtran")
@pytest.mark.parametrize("height", [480, 475])
def test_leaving_them_out_changes_no_pixel(rasterd, tmp_path, height):
    pixels = scene(640, 480)
    pixels[height:] = 0
    stored, stated = (struct.pack(">BHH", 8, each, 640) for each in [480, height])
    sequential = encode(pixels, "JPEG", quality=95).replace(stored, stated, 1)
    files = [sequential, in_bands(sequential, tmp_path)]
    for width in [60, 150]:
        first, second = (rasterd.post("resize", each, width=width, format="png") for each in files)
        assert np.array_equal(first.pixels, second.pixels)
