"""JPEG at effort=best, which quantises adaptively."""

import io

import numpy as np
import pytest
from harness import encode, largest_difference, psnr, scene
from image_files import opened
from PIL import Image
from ssimulacra2 import compute_ssimulacra2

PHOTO = scene(320, 256)


def best(daemon, picture, **params):
    return daemon.post("copy", picture, format="jpeg", effort="best", **params)


def scores(original, file):
    looks = compute_ssimulacra2(io.BytesIO(encode(original, "BMP")), io.BytesIO(file))
    return np.array([psnr(opened(file), original), looks])


def assert_beats_libjpeg(server, picture, quality, subsampling):
    """libjpeg-turbo's file, with a ninth more bytes or over, is still worse by both measures."""
    ours = best(server, picture, quality=quality, subsampling=subsampling).body
    options = {"subsampling": ":".join(subsampling)}
    files = (encode(picture, "JPEG", quality=each, **options) for each in range(1, 101))
    theirs = next(file for file in files if 0.9 * len(file) >= len(ours))
    assert (scores(picture, ours) > scores(picture, theirs)).all()


@pytest.mark.parametrize(("quality", "subsampling"), [(50, "420"), (80, "422"), (90, "444")])
def test_files_are_a_tenth_smaller_than_libjpegs(server, quality, subsampling):
    assert_beats_libjpeg(server, PHOTO, quality, subsampling)


@pytest.mark.parametrize("quality", [50, 80, 95])
def test_a_quality_keeps_its_look(server, quality):
    usual = server.post("copy", PHOTO, format="jpeg", quality=quality).body
    file = best(server, PHOTO, quality=quality).body
    assert len(file) < len(usual)
    assert (scores(PHOTO, file) > scores(PHOTO, usual) - [1, 3]).all()


@pytest.mark.parametrize("subsampling", ["420", "422", "444"])
@pytest.mark.parametrize("size", [(1, 1), (1, 19), (19, 1), (8, 8), (17, 23), (40, 9), (131, 70)])
def test_blocks_at_the_edges_are_as_good_as_libjpegs(server, size, subsampling):
    for picture in [PHOTO[: size[1], : size[0]], PHOTO[: size[1], : size[0], 1]]:
        options = {"quality": 95, "subsampling": subsampling}
        reply = best(server, picture, **options)
        usual = server.post("copy", picture, format="jpeg", **options)
        assert reply.pixels.shape == picture.shape
        assert psnr(reply.pixels, picture) > min(psnr(usual.pixels, picture) - 2, 44)


@pytest.mark.parametrize("subsampling", ["420", "444"])
@pytest.mark.parametrize("quality", [20, 100])
def test_the_largest_coefficients_stay_in_range(server, quality, subsampling):
    colors = np.uint8([[[0, 0, 255], [255, 255, 0]], [[0, 0, 0], [255, 255, 255]]])
    y, x = np.mgrid[:32, :32]
    rows = [np.hstack([pair[(x // n + y // n) % 2] for n in [1, 2, 4, 8, 16]]) for pair in colors]
    picture = np.vstack(rows)
    options = {"quality": quality, "subsampling": subsampling}
    usual = server.post("copy", picture, format="jpeg", **options)
    reply = best(server, picture, **options)
    assert psnr(reply.pixels, picture) > min(psnr(usual.pixels, picture) - 2, 44)


def test_quality_100_rounds_to_the_nearest(server):
    gray = PHOTO[..., 1]
    assert largest_difference(best(server, gray, quality=100).pixels, gray) <= 1


def test_a_progressive_file_has_the_same_pixels(server):
    picture = PHOTO[:70, :131]
    plain, progressive = (best(server, picture, progressive=each) for each in [False, True])
    assert "progressive" in progressive.image.info and "progressive" not in plain.image.info
    assert np.array_equal(plain.pixels, progressive.pixels)


def test_metadata_is_kept(server):
    exif = Image.Exif()
    exif[0x013B] = "An artist"
    file = encode(PHOTO, "JPEG", exif=exif, dpi=(300, 300))
    image = best(server, file, metadata="keep").image
    assert image.getexif()[0x013B] == "An artist" and image.info["dpi"] == (300, 300)
