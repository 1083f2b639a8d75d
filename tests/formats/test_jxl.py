"""JPEG XL, against the pixels that went in, and against libjxl's own programs."""

import subprocess

import numpy as np
import pytest
from deep_files import deep_file, deep_scene, samples_of
from harness import (
    CORPUS,
    encode,
    largest_difference,
    needs_corpus,
    needs_helper,
    needs_program,
    psnr,
    scene,
)
from image_files import ADOBE_RGB, exif, frames_of, matrix_profile, opened, rgba, through_lcms
from PIL import Image, ImageDraw, ImageOps, ImageSequence

pytestmark = [needs_helper("rasterd-jxl"), needs_program("cjxl")]

PHOTO = scene(150, 100)
PROFILE = matrix_profile("Adobe RGB", ADOBE_RGB)


@pytest.fixture
def run(tmp_path):
    def run(program, file, suffix, *options):
        source, result = tmp_path / "in", tmp_path / f"out.{suffix}"
        source.write_bytes(file)
        subprocess.run([program, source, result, *options], check=True, capture_output=True)
        return result.read_bytes()

    return run


@pytest.fixture
def cjxl(run):
    return lambda file, *options: run("cjxl", file, "jxl", "-e", "3", *options)


@pytest.fixture
def djxl(run):
    return lambda file, suffix="png": run("djxl", file, suffix)


def animation():
    first, *rest = (Image.fromarray(scene(40, 30, seed=seed)) for seed in range(3))
    return encode(first, save_all=True, append_images=rest, duration=[50, 100, 200], loop=3)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_lossless_both_ways(rasterd, cjxl, djxl, channels):
    pixels = scene(151, 99, channels)
    file = cjxl(encode(pixels), "-d", "0")
    assert largest_difference(rasterd.post("copy", file, format="png").pixels, pixels) == 0
    again = rasterd.post("copy", file)
    assert again.headers["Content-Type"] == "image/jxl"
    assert largest_difference(opened(djxl(again.body)), pixels) == 0


def test_16_bits_both_ways(rasterd, cjxl, djxl):
    samples = deep_scene(50, 40)
    again = rasterd.post("copy", cjxl(deep_file(samples, ".png"), "-d", "0")).body
    assert np.array_equal(samples_of(djxl(again)), samples)


def test_a_lossy_file_is_read(rasterd, cjxl, djxl):
    file = cjxl(encode(PHOTO), "-d", "1")
    pixels = rasterd.post("copy", file, format="png").pixels
    assert largest_difference(pixels, opened(djxl(file))) <= 1
    assert psnr(pixels, PHOTO) > 30
    assert psnr(rasterd.post("blend", 0 * PHOTO, overlay=file, opacity=1).pixels, pixels) > 60


def test_quality_trades_bytes_for_likeness(rasterd, djxl):
    files = [rasterd.post("copy", PHOTO, format="jxl", quality=q).body for q in (1, 40, 80, 100)]
    likenesses = [psnr(opened(djxl(file)), PHOTO) for file in files]
    assert sorted(files, key=len) == files and sorted(likenesses) == likenesses
    assert likenesses[2] > 28


@pytest.mark.parametrize("size", [(1, 1), (2, 17), (9, 1), (3000, 2)])
def test_odd_sizes(rasterd, djxl, size):
    file = rasterd.post("copy", scene(*size, 4), format="jxl").body
    assert opened(djxl(file)).size == rasterd.post("copy", file, format="png").image.size == size


@pytest.mark.parametrize("distance", ["0", "0.3"])
def test_a_profile_is_converted(rasterd, cjxl, distance):
    file = cjxl(encode(PHOTO, icc_profile=PROFILE), "-d", distance)
    expected = through_lcms(Image.fromarray(PHOTO), PROFILE)
    assert psnr(rasterd.post("copy", file, format="png").pixels, expected) > 33
    assert psnr(PHOTO, expected) < 30


def test_a_packed_jpeg_is_upright_and_stays_lossy(rasterd, cjxl):
    jpeg = encode(PHOTO, "JPEG", quality=95, subsampling=0, exif=exif(6))
    file = cjxl(jpeg, "--lossless_jpeg=1")
    expected = ImageOps.exif_transpose(opened(jpeg))
    assert psnr(rasterd.post("copy", file, format="png").pixels, expected) > 42
    assert len(rasterd.post("copy", file).body) < len(file)


def test_metadata_and_a_profile_can_be_kept(rasterd):
    tags = Image.Exif()
    tags[271] = "Maker"
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/">title</x:xmpmeta>'
    jpeg = encode(PHOTO, "JPEG", exif=tags, xmp=xmp, icc_profile=PROFILE)
    assert b"Maker" not in rasterd.post("copy", jpeg, format="jxl").body
    keep = {"metadata": "keep", "profile": "keep"}
    file = rasterd.post("copy", jpeg, format="jxl", lossless=True, **keep).body
    back = rasterd.post("copy", file, format="jpeg", quality=100, **keep).image
    assert back.getexif()[271] == "Maker" and b"title" in back.info["xmp"]
    assert (
        psnr(through_lcms(back, back.info["icc_profile"]), through_lcms(opened(jpeg), PROFILE)) > 38
    )


def test_exif_may_lack_its_offset(server):
    tags = Image.Exif()
    tags[271] = "Maker"
    file = server.post("copy", encode(PHOTO, exif=tags), format="jxl", metadata="keep").body
    at = file.index(b"Exif") - 4
    size = int.from_bytes(file[at : at + 4], "big")
    file = file[:at] + (size - 4).to_bytes(4, "big") + b"Exif" + file[at + 12 :]
    assert server.post("copy", file, format="png", metadata="keep").image.getexif()[271] == "Maker"


def test_an_animation_both_ways(rasterd, cjxl):
    expected = [rgba(frame) for frame in frames_of(opened(animation()))]
    ours = rasterd.post("copy", animation(), format="jxl", lossless=True).body
    for file in cjxl(animation(), "-d", "0"), ours:
        image = rasterd.post("copy", file, format="webp", lossless=True).image
        frames = frames_of(image)
        assert np.array_equal([rgba(frame) for frame in frames], expected)
        assert [frame.convert().info["duration"] for frame in ImageSequence.Iterator(image)] == [
            50,
            100,
            200,
        ]
        assert image.info["loop"] == 3 or file is not ours  # cjxl 0.7 drops the count.
        third = rasterd.post("copy", file, format="png", page=3).image
        assert np.array_equal(rgba(third), expected[2])


def test_damaged_files(rasterd, cjxl):
    file = cjxl(encode(scene(600, 600)), "-d", "1")
    cut = file[: len(file) * 2 // 3]
    for damaged in file[:6], cut:
        assert "jxl" in rasterd.post("copy", damaged).problem(422, "damaged_image")
    reply = rasterd.post("copy", cut, partial=True, format="png")
    assert psnr(reply.pixels[:200, :200], scene(600, 600)[:200, :200]) > 28
    assert reply.meta["warnings"]


@needs_corpus
def test_a_public_animation(rasterd, djxl):
    file = (CORPUS / "jxl" / "cropped_traffic_light.jxl").read_bytes()
    ours = rasterd.post("copy", file, format="tiff").image
    theirs = opened(djxl(file, "apng"))
    assert np.array_equal(*([rgba(frame) for frame in frames_of(it)] for it in (ours, theirs)))


def test_more_effort_makes_a_smaller_lossless_file(server):
    fast, best = (
        server.post("copy", PHOTO, format="jxl", lossless=True, effort=effort).body
        for effort in ["fast", "best"]
    )
    assert len(best) < len(fast)
    for file in fast, best:
        assert np.array_equal(server.post("copy", file, format="png").pixels, PHOTO)


def test_more_effort_makes_a_smaller_lossy_file_of_text(server, djxl):
    page = Image.new("RGB", (400, 300), "white")
    lines = [f"Line {number} of a page with letters that repeat" for number in range(20)]
    ImageDraw.Draw(page).multiline_text((9, 9), "\n".join(lines), "black")
    fast, normal, best = (
        server.post("copy", np.array(page), format="jxl", effort=effort).body
        for effort in ["fast", "normal", "best"]
    )
    assert 1.5 * len(best) < len(normal) < len(fast)
    assert psnr(np.array(opened(djxl(best))), np.array(page)) > 35


def test_a_fine_pattern_of_dots_fits_the_encoders_memory(server, djxl):
    dots = np.full((1200, 1200, 3), 255, np.uint8)
    dots[::2, ::2] = 0
    dots[np.arange(1200) % 80 < 24] = 255
    reply = server.post("copy", dots, format="jxl", lossless=True, effort="best")
    assert np.array_equal(opened(djxl(reply.body)), dots)
