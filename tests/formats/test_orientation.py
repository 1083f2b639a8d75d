import numpy as np
import pytest
from harness import encode, largest_difference, psnr, scene
from image_files import ORIENTATION, decoded, exif, heic, opened
from PIL import Image, ImageOps

STORED = scene(48, 32)


def upright(image, orientation):
    image = image.copy()
    image.getexif()[ORIENTATION] = orientation
    return np.asarray(ImageOps.exif_transpose(image))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("endian", "<>")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_exif_turns_the_image_before_any_operation(rasterd, format, endian, orientation):
    file = encode(STORED, format, exif=exif(orientation, endian), lossless=True)
    reply = rasterd.post("crop", file, width=20, height=10, x=1, y=2, format="png")
    assert largest_difference(reply.pixels, upright(opened(file), orientation)[2:12, 1:21]) == 0


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["RGB", "P"])
def test_tiff_is_turned_once(rasterd, mode, orientation):
    image = Image.fromarray(STORED).convert(mode)
    file = encode(image, "TIFF", tiffinfo={ORIENTATION: orientation})
    expected = upright(image.convert("RGB"), orientation)
    assert largest_difference(decoded(rasterd, file).pixels, expected) == 0


@pytest.mark.parametrize("orientation", range(1, 9))
def test_avif_boxes_turn_the_image(rasterd, orientation):
    file = encode(STORED, "AVIF", exif=exif(orientation), quality=100, subsampling="4:4:4")
    assert (b"irot" in file or b"imir" in file) == (orientation != 1)
    assert psnr(decoded(rasterd, file).pixels, upright(Image.fromarray(STORED), orientation)) > 40


@pytest.mark.parametrize("orientation", [3, 5, 6])
def test_heic_with_both_a_box_and_exif_is_turned_once(rasterd, orientation):
    stored = Image.fromarray(scene(96, 64))
    file = heic(stored, exif=exif(orientation), quality=-1, chroma=444)
    assert b"irot" in file and b"Exif" in file
    assert psnr(decoded(rasterd, file).pixels, upright(stored, orientation)) > 40
    assert psnr(decoded(rasterd, file, autorotate=False).pixels, stored) > 40


def test_info_gives_the_upright_size(server):
    info = server.request("POST", "/v1/info", encode(STORED, "JPEG", exif=exif(6))).json
    assert (info["width"], info["height"], info["orientation"]) == (32, 48, 6)


def test_autorotate_can_be_turned_off(rasterd):
    reply = decoded(rasterd, encode(STORED, exif=exif(6)), autorotate=False)
    assert largest_difference(reply.pixels, STORED) == 0


@pytest.mark.parametrize("tags", [exif(0), exif(9), exif(6)[:20], b"Exif\0\0II*\0\xff\xff\xff\xff"])
def test_broken_exif_leaves_the_image_as_stored(rasterd, tags):
    assert decoded(rasterd, encode(STORED, "JPEG", exif=tags)).image.size == (48, 32)
