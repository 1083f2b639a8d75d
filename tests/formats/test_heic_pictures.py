"""HEIC as libheif writes it, against libheif's own result."""

import io

import numpy as np
import pytest
from harness import largest_difference, psnr, scene
from image_files import decoded, exif, heic
from PIL import Image

pillow_heif = pytest.importorskip("pillow_heif")


def smooth(width, height):
    """Leaves no room for decoders to differ in how they enlarge chroma."""
    corners = np.array([[(250, 30, 20), (10, 220, 60)], [(20, 40, 240), (200, 200, 190)]], np.uint8)
    return Image.fromarray(corners).resize((width, height), Image.BILINEAR)


def assert_as_in_libheif(server, file):
    expected = np.asarray(pillow_heif.open_heif(io.BytesIO(file)))
    assert psnr(decoded(server, file, profile="ignore").pixels, expected) > 42


@pytest.mark.parametrize("tile_size", [0, 128])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_turns_and_grids(server, orientation, tile_size):
    file = heic(smooth(320, 192), exif=exif(orientation), tile_size=tile_size)
    assert (b"grid" in file) == (tile_size > 0)
    assert_as_in_libheif(server, file)


@pytest.mark.parametrize("full_range", [0, 1])
@pytest.mark.parametrize(("matrix", "chroma"), [(1, 420), (6, 422), (9, 444), (0, 444)])
def test_matrices_and_ranges(server, matrix, chroma, full_range):
    options = {"matrix_coefficients": matrix, "full_range_flag": full_range or matrix == 0}
    assert_as_in_libheif(server, heic(smooth(640, 192), chroma=chroma, **options))


def test_ten_bits(server):
    samples = np.asarray(smooth(320, 192)) * np.uint16(257)
    file = io.BytesIO()
    pillow_heif.from_bytes("RGB;16", (320, 192), samples.tobytes()).save(file)
    assert_as_in_libheif(server, file.getvalue())


def test_an_odd_size_is_cropped(server):
    assert_as_in_libheif(server, heic(smooth(321, 191)))


@pytest.mark.parametrize("tile_size", [0, 64])
@pytest.mark.parametrize("orientation", [1, 6, 7])
def test_alpha_of_an_odd_size(server, orientation, tile_size):
    image = smooth(131, 71)
    image.putalpha(smooth(131, 71).getchannel("G"))
    assert_as_in_libheif(server, heic(image, exif=exif(orientation), tile_size=tile_size))


@pytest.mark.parametrize("size", [(1, 1), (29, 7)])
def test_a_tiny_gray_picture(server, size):
    assert_as_in_libheif(server, heic(smooth(*size).convert("L")))


@pytest.mark.parametrize("tile_size", [0, 256])
def test_only_a_strong_shrink_goes_without_the_block_filters(server, tile_size):
    file = heic(Image.fromarray(scene(768, 512)), quality=50, tile_size=tile_size)
    whole = decoded(server, file).pixels

    def from_both(width):
        return [server.post("resize", x, width=width, format="png").pixels for x in (file, whole)]

    assert largest_difference(*from_both(260)) == 0
    direct, exact = from_both(250)
    assert largest_difference(direct, exact) > 0 and psnr(direct, exact) > 45
