"""Lossy WebP from the GPU's encoder, through the daemon, judged by libwebp."""

import base64
import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import encode, form, psnr, scene
from PIL import Image, ImageDraw, ImageFont


def webp(daemon, image, encoder="cuda", **params):
    reply = daemon.post("copy", image, format="webp", **params)
    assert reply.meta["outputs"][0]["encoder"] == encoder
    return reply


def noise(width, height):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


def text(width, height):
    page = Image.new("RGB", (width, height), "white")
    lines = "\n".join(f"{i}. Pack my box with five dozen liquor jugs" for i in range(height // 16))
    ImageDraw.Draw(page).text((4, 4), lines, "navy", ImageFont.load_default(14))
    return np.asarray(page)


def cutout(width, height, channels=4):
    """Opaque in the middle, with a soft edge and transparent corners."""
    pixels = scene(width, height, channels)
    distance = np.asarray(Image.radial_gradient("L").resize((width, height)), int)
    pixels[..., -1] = (4 * (170 - distance)).clip(0, 255)
    return pixels


@pytest.mark.parametrize("quality", [1, 10, 30, 60, 80, 90, 100])
@pytest.mark.parametrize("paint", [scene, text])
def test_a_quality_gives_about_what_libwebp_gives(any_gpu, paint, quality):
    pixels = paint(320, 240)
    ours, theirs = webp(any_gpu, pixels, quality=quality), encode(pixels, "WEBP", quality=quality)
    most_db_lost, most_size = (0.3, 1.05) if quality == 80 else (1, 1.25)
    assert psnr(ours.pixels, pixels) > psnr(Image.open(io.BytesIO(theirs)), pixels) - most_db_lost
    assert len(ours.body) < most_size * len(theirs)


@pytest.mark.parametrize("size", [(300, 1), (1, 300)])
def test_a_block_on_the_edge_is_as_good_as_libwebps(any_gpu, size):
    pixels = scene(300, 300)[: size[1], : size[0]]
    theirs = Image.open(io.BytesIO(encode(pixels, "WEBP", quality=80)))
    assert psnr(webp(any_gpu, pixels).pixels, pixels) > psnr(theirs, pixels) - 1


@pytest.mark.parametrize("size", [(1, 1), (15, 17), (16383, 2), (2, 16383), (641, 479)])
def test_gray_of_any_size(any_gpu, size):
    pixels = scene(*size, channels=1)
    assert psnr(webp(any_gpu, pixels, quality=100).pixels, np.dstack([pixels] * 3)) > 44


@pytest.mark.parametrize("channels", [2, 4])
def test_alpha_is_exact(any_gpu, channels):
    pixels = cutout(203, 150, channels)
    result, wanted = (
        webp(any_gpu, pixels).pixels,
        np.asarray(Image.fromarray(pixels).convert("RGBA")),
    )
    assert np.array_equal(result[..., 3], wanted[..., 3])
    shown = wanted[..., 3] > 0
    assert psnr(result[shown][:, :3], wanted[shown][:, :3]) > 28


def test_transparent_pixels_leave_no_trace(any_gpu):
    pixels = cutout(203, 150)
    other = pixels.copy()
    other[pixels[..., 3] == 0, :3] = (255, 0, 255)
    assert webp(any_gpu, pixels).body == webp(any_gpu, other).body


def test_opaque_alpha_is_left_out(any_gpu):
    pixels = scene(100, 70)
    opaque = Image.fromarray(pixels).convert("RGBA")
    assert webp(any_gpu, opaque).body == webp(any_gpu, pixels).body


def test_alpha_of_a_size_that_goes_to_a_helper(any_gpu):
    pixels = cutout(1300, 1000)
    assert np.array_equal(webp(any_gpu, pixels).pixels[..., 3], pixels[..., 3])


@pytest.mark.parametrize("pixels", [scene(51, 40), cutout(51, 40)], ids=["opaque", "alpha"])
def test_metadata_is_kept_on_request(any_gpu, pixels):
    exif = Image.Exif()
    exif[0x010E] = "A description"
    reply = webp(any_gpu, encode(pixels, exif=exif), metadata="keep")
    assert reply.image.getexif()[0x010E] == "A description"
    assert np.array_equal(reply.pixels, webp(any_gpu, pixels).pixels)


def test_lossless_stays_with_libwebp(any_gpu):
    pixels = scene(64, 48)
    assert np.array_equal(webp(any_gpu, pixels, "libwebp", lossless=True).pixels, pixels)


def test_each_output_of_a_spec(any_gpu):
    pixels = scene(300, 200)
    outputs = [{"ops": [{"op": "resize", "width": side}], "format": "webp"} for side in [250, 90]]
    request = form(image=encode(pixels), spec=json.dumps({"outputs": outputs}))
    reply = any_gpu.request("POST", "/v1/pipeline?device=gpu&reply=json", *request)
    for output, side in zip(reply.json["outputs"], [250, 90], strict=True):
        assert output["encoder"] == "cuda"
        alone = any_gpu.post("resize", pixels, width=side, format="webp")
        assert base64.b64decode(output["data"]) == alone.body


def test_noise_that_outgrows_its_room_goes_to_libwebp(any_gpu):
    pixels = noise(1600, 1200) // 128 * 255
    assert webp(any_gpu, pixels, "libwebp", quality=100).image.size == (1600, 1200)


def test_a_file_larger_than_the_mailbox(gpu_daemon):
    pixels = scene(3000, 2400, channels=1)
    reply = webp(gpu_daemon, pixels, quality=100)
    assert len(reply.body) > 2 << 20
    assert psnr(reply.pixels[..., 1], pixels) > 44


def test_the_card_writes_the_bytes_that_the_host_does(gpu_daemon, stand_in_daemon):
    """So what the unit tests show of the kernels' logic holds on the card, under load too."""
    pictures = [
        scene(1001, 703),
        scene(17, 900, 1),
        text(640, 400),
        cutout(333, 222),
        noise(99, 77),
    ]
    cases = [(encode(pixels), quality) for pixels in pictures for quality in [10, 80, 100]]
    wanted = [webp(stand_in_daemon, file, quality=quality).body for file, quality in cases]
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda case: webp(gpu_daemon, case[0], quality=case[1]), 4 * cases)
        assert [reply.body for reply in replies] == 4 * wanted
