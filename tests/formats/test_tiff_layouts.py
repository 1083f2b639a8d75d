"""The many ways in which a TIFF holds the same pixels."""

import subprocess
import zlib

import cv2
import numpy as np
import pytest
from harness import encode, largest_difference, needs_program, psnr, scene
from image_files import SRGB, decoded, opened, rounded, tiff
from PIL import Image, ImageCms

PREDICTOR, ROWS_PER_STRIP = 317, 278


def varied(channels):
    """Noise fills LZW's table many times over, and flat areas make its strings long."""
    pixels = np.random.default_rng(0).integers(0, 256, (150, 203, channels), np.uint8)
    pixels[40:110] = 9
    return pixels.squeeze()


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("predictor", [1, 2])
@pytest.mark.parametrize("compression", ["tiff_lzw", "tiff_adobe_deflate"])
def test_compressed_strips(server, compression, predictor, channels):
    tags = {PREDICTOR: predictor, ROWS_PER_STRIP: 128}
    file = encode(varied(channels), "TIFF", compression=compression, tiffinfo=tags)
    assert largest_difference(decoded(server, file).pixels, varied(channels)) == 0


@needs_program("tiffcp")
@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize(
    "options",
    [
        "-B -c lzw:2",
        "-B -c zip:2",
        "-B -c lzw",
        "-t -w 64 -l 48 -c lzw:2",
        "-t -c zip",
        "-f lsb2msb -c lzw",
    ],
)
def test_tiles_and_byte_orders(server, tmp_path, options, depth):
    samples = varied(3) if depth == 8 else varied(6).view(np.uint16)
    cv2.imwrite(str(tmp_path / "a.tif"), samples[..., ::-1])
    subprocess.run(["tiffcp", *options.split(), "a.tif", "b.tif"], cwd=tmp_path, check=True)
    pixels = decoded(server, (tmp_path / "b.tif").read_bytes()).pixels
    assert largest_difference(pixels, samples if depth == 8 else rounded(samples)) == 0


@pytest.mark.parametrize("photometric", [0, 1])
@pytest.mark.parametrize("depth", [1, 2, 4, 8, 12])
def test_packed_gray(server, depth, photometric):
    white = 2**depth - 1
    samples = np.random.default_rng(0).integers(0, white + 1, (5, 77))
    bits = samples[..., None] >> np.arange(depth)[::-1] & 1
    file = tiff(
        77, 5, np.packbits(bits.reshape(5, -1), axis=1).tobytes(), _258=depth, _262=photometric
    )
    expected = (samples if photometric else white - samples) * 255 / white
    assert largest_difference(decoded(server, file).pixels, expected) < 0.51


def test_a_strip_that_holds_too_little_is_refused(server):
    file = tiff(10, 10, zlib.compress(bytes(99)), _258=8, _259=8, _262=1)
    server.post("copy", file).problem(422, "damaged_image")


def test_lab(server):
    to_lab = ImageCms.createProfile("LAB")
    lab = ImageCms.profileToProfile(Image.fromarray(scene(300, 40)), SRGB, to_lab, outputMode="LAB")
    file = encode(lab, "TIFF")
    exact = ImageCms.profileToProfile(
        opened(file), to_lab, SRGB, outputMode="RGB", flags=ImageCms.Flags.NOOPTIMIZE
    )
    assert psnr(exact, scene(300, 40)) > 40
    assert largest_difference(decoded(server, file).pixels, exact) <= 1


def test_deep_lab(server):
    """Black, white, and sRGB's red."""
    colors = np.array([[0, 0, 0], [100, 0, 0], [54.29, 80.80, 69.89]]) * (655.35, 256, 256)
    file = tiff(3, 1, np.rint(colors).astype("<u2").tobytes(), _258=16, _262=8, _277=3)
    expected = [[[0, 0, 0], [255, 255, 255], [255, 0, 0]]]
    assert largest_difference(decoded(server, file).pixels, expected) <= 1


def test_lab_in_floats_is_refused(server):
    file = tiff(1, 1, np.array([50, 20, -20], "<f4").tobytes(), _258=32, _262=8, _277=3, _339=3)
    server.post("copy", file).problem(415, "unsupported_format")
