"""Camera raw, against the scene that the sensors saw and against dcraw."""

import struct
import subprocess

import numpy as np
import pytest
from harness import Daemon, encode, needs_helper, needs_program, psnr, scene
from image_files import exif, opened
from PIL import Image, ImageOps
from raw_files import LONG, dng

pytestmark = needs_helper("rasterd-raw")

SCENE = np.array(Image.fromarray(scene(60, 40)).resize((480, 320), Image.BICUBIC))
SCENE[:48, :64] = 255  # So that the exposure needs no correction.
# The negative, so that a result shows where it has come from.
PREVIEW = Image.fromarray(255 - SCENE).resize((120, 80))


def with_preview(preview=PREVIEW, **options):
    return dng(SCENE, (encode(preview, "JPEG", quality=98, subsampling=0), preview.size), **options)


def shrunk(image, width):
    image = Image.fromarray(np.asarray(image))
    return image.resize((width, round(width * image.height / image.width)), Image.LANCZOS)


def test_the_data_is_developed(rasterd):
    reply = rasterd.post("copy", with_preview(), format="png", depth=8)
    assert psnr(reply.pixels[64:], SCENE[64:]) > 38
    assert rasterd.post("copy", dng(SCENE)).image.format == "JPEG"


@needs_program("dcraw")
def test_it_is_developed_as_by_dcraw(rasterd, tmp_path):
    (tmp_path / "a.dng").write_bytes(dng(SCENE, orientation=6))
    command = ["dcraw", "-c", "-w", "-g", "2.4", "12.92", tmp_path / "a.dng"]
    expected = opened(subprocess.run(command, check=True, capture_output=True).stdout)
    reply = rasterd.post("copy", dng(SCENE, orientation=6), format="png", depth=8)
    assert psnr(reply.pixels, expected) > 45


@pytest.mark.stand_in
@pytest.mark.parametrize(
    ("width", "source"), [(20, PREVIEW), (120, PREVIEW), (121, SCENE), (400, SCENE)]
)
def test_the_preview_serves_if_it_is_large_enough(rasterd, width, source):
    reply = rasterd.post("resize", with_preview(), width=width, format="png", depth=8)
    assert psnr(reply.pixels, shrunk(source, width)) > 30
    assert reply.meta["input"]["format"] == "raw"


def test_a_preview_of_another_aspect_does_not_serve(rasterd):
    file = with_preview(ImageOps.pad(PREVIEW, (120, 90)))
    reply = rasterd.post("resize", file, width=60, format="png", depth=8)
    assert psnr(reply.pixels, shrunk(SCENE, 60)) > 30


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("side", "source"), [(120, PREVIEW), (480, SCENE)])
def test_it_is_upright(rasterd, orientation, side, source):
    expected = ImageOps.exif_transpose(opened(encode(source, exif=exif(orientation))))
    file = with_preview(orientation=orientation)
    reply = rasterd.post("resize", file, width=side, height=side, format="png", depth=8)
    assert psnr(reply.pixels, expected) > 30


def test_info_and_metadata(rasterd):
    file = with_preview(orientation=8)
    info = rasterd.request("POST", "/v1/info", file).json
    assert (info["format"], info["width"], info["height"]) == ("raw", 320, 480)
    assert info["taken_at"] == "2020-01-02T03:04:05"
    kept = rasterd.post("resize", file, width=40, metadata="keep").image.getexif()
    assert kept[271] == "Maker" and kept.get(274, 1) == 1
    assert not rasterd.post("resize", file, width=40).image.getexif()


def test_it_serves_as_an_overlay(rasterd):
    black = np.zeros((80, 120, 3), np.uint8)
    reply = rasterd.post("blend", black, overlay=with_preview(), opacity=1, scale=1)
    assert psnr(reply.pixels, PREVIEW) > 38


def test_a_file_that_is_cut_off(rasterd):
    assert "raw" in rasterd.post("copy", dng(SCENE)[:-50000]).problem(422, "damaged_image")
    assert rasterd.post("copy", b"FUJIFILMCCD-RAW" + bytes(200)).status in (415, 422)


def test_a_damaged_preview_does_not_matter(rasterd):
    jpeg = encode(PREVIEW, "JPEG")
    honest, beyond_the_end = (struct.pack("<HHII", 279, LONG, 1, n) for n in (len(jpeg), 1 << 20))
    file = dng(SCENE, (jpeg, PREVIEW.size)).replace(honest, beyond_the_end)
    reply = rasterd.post("resize", file, width=60, format="png", depth=8)
    assert psnr(reply.pixels, shrunk(SCENE, 60)) > 30


def test_the_limit_on_pixels_is_for_all_that_is_unpacked():
    with Daemon("cpu", "--max-pixels", 100000) as daemon:
        assert daemon.post("resize", with_preview(), width=100).status == 200
        daemon.post("resize", with_preview(), width=200).problem(413, "too_large")
