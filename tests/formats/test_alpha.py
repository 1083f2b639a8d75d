import numpy as np
import pytest
from harness import encode, largest_difference, scene
from image_files import decoded, opened, rgba, tiff
from PIL import Image


@pytest.mark.parametrize("alpha", [1, 5, 255])
@pytest.mark.parametrize("ops", ["resize:width=23", "blur:sigma=4"])
def test_a_white_disc_on_transparent_black_stays_white(rasterd, ops, alpha):
    y, x = np.mgrid[-40:40, -40:40]
    disc = np.where((np.hypot(x, y) < 25)[..., None], (255, 255, 255, alpha), 0).astype(np.uint8)
    pixels = rasterd.post("pipeline", disc, ops=ops).pixels
    assert pixels[pixels[..., 3] > 0][:, :3].min() >= 254


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
@pytest.mark.parametrize("format", ["jpeg", "pnm"])
def test_formats_without_alpha_get_white_behind_it(rasterd, format, mode):
    assert rasterd.post("copy", Image.new(mode, (16, 16)), format=format).pixels.min() == 255


@pytest.mark.parametrize(
    ("mode", "format", "key"),
    [
        ("P", "PNG", bytes(range(256))),
        ("P", "GIF", 3),
        ("L", "PNG", 3),
        ("RGB", "PNG", (3, 3, 3)),
    ],
    ids=["palette", "gif", "gray key", "colour key"],
)
def test_palette_and_key_transparency_is_kept(rasterd, mode, format, key):
    image = Image.fromarray(np.arange(256, dtype=np.uint8).reshape(16, 16)).convert(mode)
    file = encode(image, format, transparency=key)
    expected = rgba(opened(file))
    assert expected[..., 3].min() == 0
    assert largest_difference(rgba(rasterd.post("copy", file).image), expected) == 0


@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize("format", ["png", "webp", "avif", "tiff", "bmp", "tga"])
def test_alpha_survives_writing_and_reading(rasterd, format, channels):
    pixels = scene(37, 21, channels)
    written = rasterd.post("copy", pixels, format=format, lossless=format == "avif")
    for image in written.image, decoded(rasterd, written.body).image:
        assert largest_difference(rgba(image)[..., 3], pixels[..., -1]) == 0


def test_premultiplied_tiff_is_made_straight(rasterd):
    file = tiff(1, 1, bytes([100, 50, 0, 100]), _258=8, _262=2, _277=4, _338=1)
    assert largest_difference(decoded(rasterd, file).pixels, [[[255, 128, 0, 100]]]) <= 1


@pytest.mark.parametrize(("tags", "channels"), [({}, 4), ({"_338": 0}, 3)])
def test_a_fourth_tiff_channel_is_alpha_unless_it_says_otherwise(server, tags, channels):
    file = tiff(1, 1, bytes([100, 50, 0, 99]), _258=8, _262=2, _277=4, **tags)
    assert decoded(server, file).pixels.tolist() == [[[100, 50, 0, 99][:channels]]]


def test_tiff_with_a_palette_and_alpha(server):
    image = Image.fromarray(scene(37, 21)).quantize(200).convert("PA")
    image.putalpha(Image.fromarray(scene(37, 21, 1)))
    result = decoded(server, encode(image, "TIFF")).pixels
    assert largest_difference(result, image.convert("RGBA")) == 0


@pytest.mark.parametrize("channels", [2, 4])
def test_pam_holds_alpha(server, channels):
    pixels = scene(7, 5, channels)
    header = f"P7\n# WIDTH 1\nWIDTH 7\nHEIGHT 5\nDEPTH {channels}\nMAXVAL 255\nTUPLTYPE X\nENDHDR\n"
    assert (
        largest_difference(decoded(server, header.encode() + pixels.tobytes()).pixels, pixels) == 0
    )
