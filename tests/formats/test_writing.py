import cv2
import numpy as np
import pytest
from harness import encode, largest_difference, psnr, scene
from image_files import decoded, opened, rgba
from PIL import Image, JpegImagePlugin

FORMATS = ["jpeg", "png", "webp", "avif", "tiff", "bmp", "tga", "pnm", "gif"]
PHOTO = scene(200, 150)


@pytest.mark.parametrize("format", FORMATS)
def test_every_small_size(rasterd, format):
    for side in range(1, 18):
        for width, height in {(side, side), (side, 18 - side)}:
            pixels = np.full((height, width, 3), (200, 120, 40), np.uint8)
            image = rasterd.post("copy", pixels, format=format).image
            assert largest_difference(image.convert("RGB"), pixels) <= 4, (width, height)
    assert rasterd.post("resize", scene(2000, 4), width=100, format=format).image.size == (100, 1)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("format", ["png", "webp", "avif", "tiff", "bmp", "tga"])
def test_lossless_formats_are_exact(rasterd, format, channels):
    pixels = scene(53, 31, channels)
    written = rasterd.post("copy", pixels, format=format, lossless=True)
    for image in written.image, decoded(rasterd, written.body).image:
        assert largest_difference(rgba(image), rgba(pixels)) == 0


@pytest.mark.parametrize("format", ["jpeg", "webp", "avif"])
def test_quality_trades_size_for_fidelity(rasterd, format):
    low, high = (rasterd.post("copy", PHOTO, format=format, quality=q) for q in (20, 90))
    assert len(low.body) < len(high.body) / 2
    assert 22 < psnr(low.pixels, PHOTO) < psnr(high.pixels, PHOTO) - 1


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize(("subsampling", "code"), [("444", 0), ("422", 1), ("420", 2)])
def test_jpeg_options(rasterd, subsampling, code, progressive):
    reply = rasterd.post(
        "copy", PHOTO, format="jpg", subsampling=subsampling, progressive=progressive
    )
    assert JpegImagePlugin.get_sampling(reply.image) == code
    assert reply.image.info.get("progressive", False) == progressive
    expected = opened(encode(PHOTO, "JPEG", quality=80, subsampling=code))
    assert largest_difference(reply.pixels, expected) == 0


def test_gif_is_closer_to_a_photo_than_pillows(server):
    result = server.post("copy", PHOTO, format="gif").image.convert("RGB")
    assert psnr(result, PHOTO) > psnr(opened(encode(PHOTO, "GIF")).convert("RGB"), PHOTO) - 1


def masks():
    random = np.random.default_rng(0)
    runs = np.repeat(np.arange(1500) % 2, np.arange(1500) % 700 + 1)[: 600 * 700]
    rare = np.repeat(np.arange(22), (1.7 ** np.arange(22)).astype(int))
    with_gray = np.zeros((600, 700), np.uint8)
    with_gray[2::19].flat[: rare.size] = random.permutation(rare)[: with_gray[2::19].size]
    return {
        "black": np.zeros((600, 700)),
        "white": np.full((600, 700), 255),
        "noise": 255 * random.integers(0, 2, (600, 700)),
        "runs of every length": 255 * runs.reshape(600, 700),
        "gray between the sampled rows": with_gray,
    }


@pytest.mark.parametrize("name", masks())
def test_masks_are_exact(server, name):
    pixels = masks()[name].astype(np.uint8)
    body = server.post("copy", pixels).body
    assert largest_difference(cv2.imdecode(np.frombuffer(body, np.uint8), -1), pixels) == 0


@pytest.mark.parametrize("channels", [1, 3])
def test_large_photos_are_exact_in_png(server, channels):
    pixels = scene(701, 403, channels)
    pixels[100:130] = 7
    assert largest_difference(server.post("copy", pixels).pixels, pixels) == 0


def test_png_files_are_as_small_as_the_usual_ones(server):
    edges = cv2.Canny(scene(900, 600, 1), 35, 200)
    assert len(server.post("copy", edges).body) <= 1.05 * len(cv2.imencode(".png", edges)[1])
    tiles = np.tile(np.asarray(Image.fromarray(PHOTO[:8, :8]).resize((48, 48), 0)), (9, 9, 1))
    gradient = np.tile((np.arange(1200) * 0.7 % 256).astype(np.uint8).reshape(400, 3), (300, 1, 1))
    for pixels in scene(400, 300), tiles, gradient:
        assert (
            len(server.post("copy", pixels).body) <= 1.1 * len(encode(pixels)) + pixels.size / 100
        )


@pytest.mark.parametrize(
    ("format", "width", "limit"),
    [
        ("webp", 16_384, "16383"),
        ("jpeg", 70_000, "65500"),
        ("gif", 70_000, "65535"),
        ("tga", 70_000, "65535"),
        ("avif", 70_000, "32768"),
    ],
)
def test_a_side_beyond_the_format_is_refused(rasterd, format, width, limit):
    strip = np.zeros((2, width), np.uint8)
    detail = rasterd.post("copy", strip, format=format).problem(422, "format_limit")
    assert format in detail and limit in detail
    assert rasterd.post("copy", strip[:, : int(limit)], format=format).image.width == int(limit)


@pytest.mark.parametrize("lossless", [False, True])
def test_webp_stays_as_lossless_as_it_was(rasterd, lossless):
    body = rasterd.post("copy", encode(PHOTO, "WEBP", lossless=lossless)).body
    assert body[12:16] == (b"VP8L" if lossless else b"VP8 ")


def test_lossless_avif_stays_lossless(rasterd):
    file = rasterd.post("copy", PHOTO, format="avif", lossless=True).body
    again = rasterd.post("copy", file)
    assert again.headers["Content-Type"] == "image/avif"
    assert largest_difference(decoded(rasterd, again.body).pixels, PHOTO) == 0
