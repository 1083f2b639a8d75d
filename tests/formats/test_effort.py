"""The option effort, and what AVIF's encoder chooses by itself."""

import numpy as np
import pytest
from chromium import viewer
from harness import encode, largest_difference, needs_program, psnr, scene
from image_files import frames_of, opened
from PIL import Image, ImageDraw, ImageSequence

PHOTO = scene(320, 240)
PALE = PHOTO // 4 + PHOTO[..., :1] // 2
DELAYS = [50, 100, 200]


def page_of_text():
    page = Image.new("RGB", (480, 240), "white")
    words = np.random.default_rng(0).choice(["image", "server", "of", "the", "quality"], (16, 14))
    ImageDraw.Draw(page).text((4, 4), "\n".join(map(" ".join, words)), "navy")
    return np.asarray(page)


def animation(mode, plays):
    first, *rest = [Image.fromarray(scene(48, 32, 4, seed)).convert(mode) for seed in range(3)]
    options = {"duration": DELAYS, "loop": plays, "lossless": True}
    return encode(first, "WEBP", save_all=True, append_images=rest, **options)


@pytest.mark.stand_in
@pytest.mark.parametrize(
    "options",
    [{"format": "png"}, {"format": "tiff"}, {"format": "webp", "lossless": 1}],
)
@pytest.mark.parametrize("pixels", [PHOTO, page_of_text()], ids=["photo", "text"])
def test_the_best_effort_gives_the_same_pixels_in_fewer_bytes(rasterd, options, pixels):
    fast, best = (rasterd.post("copy", pixels, effort=each, **options) for each in ["fast", "best"])
    assert np.array_equal(best.image.convert("RGB"), fast.image.convert("RGB"))
    if pixels is PHOTO and fast.meta["outputs"][0]["encoder"] == "cuda":
        # The GPU's PNG encoder already gives each row of a photo its best filter.
        assert len(best.body) < 1.01 * len(fast.body)
        fast = rasterd.post("copy", pixels, effort="fast", device="cpu", **options)
    assert len(best.body) < len(fast.body)


def test_a_png_of_scaled_text_is_as_small_as_pillows(server):
    scaled = Image.fromarray(np.tile(page_of_text()[:, :300, 1:2], (3, 3, 3))).resize((400, 330))
    assert len(server.post("copy", encode(scaled), depth=8).body) < len(encode(scaled))


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (9, 1), (131, 70)])
def test_the_best_png_holds_every_kind_of_pixel(server, size):
    kinds = [scene(*size, channels) for channels in range(1, 5)]
    for pixels in [*kinds, kinds[0].astype(np.uint16) * 255]:
        result = server.post("copy", pixels, effort="best").image
        expected = opened(encode(pixels))
        assert np.array_equal(result.convert(expected.mode), expected)


@pytest.mark.parametrize("format", ["avif", "webp"])
def test_more_effort_makes_a_smaller_lossy_file_that_is_as_good(server, format):
    photo = scene(200, 150)  # A larger one is mostly grain, on which no search gains.
    usual, best = (server.post("copy", photo, format=format, effort=e) for e in ["normal", "best"])
    gain = psnr(best.pixels, photo) - psnr(usual.pixels, photo)
    assert gain > -0.3
    # Some releases of libaom spend the saving on quality. A decibel is worth over a tenth.
    assert len(best.body) < len(usual.body) * 1.1 ** max(gain, 0)


@pytest.mark.parametrize("effort", ["fast", "normal", "best"])
def test_lossless_avif_is_exact_at_every_effort(server, effort):
    for pixels in [scene(70, 50, 4), page_of_text()[:50, :70]]:
        reply = server.post("copy", pixels, format="avif", lossless=True, effort=effort)
        assert np.array_equal(reply.pixels, pixels)


@pytest.mark.parametrize("pixels", [PHOTO, page_of_text()], ids=["photo", "text"])
def test_default_avif_is_smaller_than_webp_and_as_good(server, pixels):
    avif, webp = (server.post("copy", pixels, format=format) for format in ["avif", "webp"])
    assert len(avif.body) < len(webp.body)
    assert psnr(avif.pixels, pixels) > psnr(webp.pixels, pixels) - 0.3


def test_avif_takes_a_given_quality_and_subsampling(server):
    def file(**params):
        return server.post("copy", PALE, format="avif", **params).body

    assert file() == file(quality=67, subsampling=420) != file(subsampling=444)
    assert file(quality=90) == file(quality=90, subsampling=444)
    assert len(file(quality=85)) > 1.3 * len(file())


@pytest.mark.parametrize("pixels", [PHOTO, page_of_text()], ids=["vivid", "text"])
def test_avif_keeps_sharp_colours_unless_it_is_told_not_to(server, pixels):
    kept, halved, full = (
        server.post("copy", pixels, format="avif", **params)
        for params in [{}, {"subsampling": 420}, {"subsampling": 444, "quality": 60}]
    )
    assert kept.body == full.body != halved.body
    assert psnr(kept.pixels, pixels) > psnr(halved.pixels, pixels)


def test_a_cutout_is_smaller_in_avif_than_in_webp_and_as_good(server):
    mask = Image.new("L", (640, 480))
    ImageDraw.Draw(mask).ellipse((120, 60, 520, 420), 255)
    cutout = np.dstack([PALE, mask.reduce(2)])
    avif, webp = (server.post("copy", cutout, format=format) for format in ["avif", "webp"])
    shows = cutout[..., 3] > 0
    assert len(avif.body) < len(webp.body)
    assert psnr(avif.pixels[shows], cutout[shows]) > psnr(webp.pixels[shows], cutout[shows]) - 0.3


def test_alpha_is_lossy_in_a_lossy_avif(server):
    pixels = scene(160, 120, 4)
    reply = server.post("copy", pixels, format="avif")
    exact_alpha = server.post("copy", pixels[..., 3], format="avif", lossless=True)
    assert len(reply.body) < len(exact_alpha.body)
    assert psnr(reply.pixels[..., 3], pixels[..., 3]) > 40


@pytest.mark.parametrize("effort", ["normal", "best"])
@pytest.mark.parametrize(("mode", "plays"), [("RGB", 0), ("RGBA", 1), ("RGBA", 3), ("L", 2)])
def test_an_animated_avif_keeps_frames_delays_and_plays(server, mode, plays, effort):
    file = animation(mode, plays)
    reply = server.post("copy", file, format="avif", quality=90, effort=effort)
    frames = ImageSequence.Iterator(reply.image)
    assert [(frame.load(), frame.info["duration"])[1] for frame in frames] == DELAYS
    assert psnr(frames_of(reply.image), frames_of(opened(file))) > 36
    assert server.post("copy", reply.body, format="webp").image.info["loop"] == plays


def test_a_lossless_animated_avif_is_exact(server):
    file = animation("RGBA", 0)
    image = server.post("copy", file, format="avif", lossless=True).image
    assert largest_difference(frames_of(image), frames_of(opened(file))) == 0


@needs_program("chromium")
def test_chromium_shows_every_frame_of_an_animated_avif(server):
    with viewer(server) as show:
        for plays in [0, 2]:
            file = server.post("copy", animation("RGBA", plays), format="avif").body
            size, frames = show(file, "image/avif")
            assert (tuple(size), len(frames)) == ((48, 32), 3)
