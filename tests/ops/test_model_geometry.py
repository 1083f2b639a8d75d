"""Sizes, places and samples as torchvision and OpenCV have them."""

import cv2
import numpy as np
import pytest
from harness import largest_difference, scene
from pictures import gray_and_color, noise
from PIL import Image


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ((500, 375), (341, 256)),
        ((333, 500), (256, 384)),
        ((100, 67), (382, 256)),
        ((9, 9), (256, 256)),
    ],
)
def test_shorter_rounds_down_and_enlarges(rasterd, size, expected):
    picture = noise(*size)
    reply = rasterd.post("resize", picture, shorter=256, filter="bilinear")
    assert (
        largest_difference(reply.pixels, Image.fromarray(picture).resize(expected, Image.BILINEAR))
        <= 2
    )


def test_shorter_may_be_kept_from_enlarging(server):
    assert server.post("resize", scene(50, 30), shorter=256, enlarge="false").image.size == (50, 30)


@pytest.mark.parametrize("room", range(8))
def test_even_rounding_places_a_crop_as_python_rounds(server, room):
    picture = noise(10 + room, 17 - room)
    left, top = round(room / 2), round((7 - room) / 2)
    reply = server.post("crop", picture, width=10, height=10, rounding="even")
    assert np.array_equal(reply.pixels, picture[top : top + 10, left : left + 10])


@gray_and_color
@pytest.mark.parametrize(
    ("filter", "flag"), [({}, cv2.INTER_LINEAR), ({"filter": "bicubic"}, cv2.INTER_CUBIC)]
)
def test_without_antialiasing_it_samples_as_opencv(rasterd, channels, filter, flag):
    for before, (width, height) in [
        ((640, 480), (320, 240)),
        ((1501, 333), (37, 100)),
        ((3000, 900), (2, 3)),
        ((31, 17), (200, 150)),
        ((1, 2), (5, 9)),
    ]:
        picture = noise(*before, channels)
        reply = rasterd.post(
            "resize", picture, width=width, height=height, fit="fill", antialias="false", **filter
        )
        expected = cv2.resize(picture, (width, height), interpolation=flag)
        assert largest_difference(reply.pixels, expected) <= 1


@pytest.mark.parametrize("height", [81, 83])
def test_without_antialiasing_half_a_pixel_is_rounded_as_in_opencv(server, height):
    picture = scene(128, height)
    reply = server.post("resize", picture, width=64, antialias="false")
    assert reply.pixels.shape == cv2.resize(picture, None, fx=0.5, fy=0.5).shape


@pytest.mark.parametrize(
    ("params", "advice"),
    [
        ({"shorter": 9, "width": 9}, "leave out width"),
        ({"shorter": 9, "fit": "cover"}, "leave out width"),
        ({"width": 9, "antialias": "false", "filter": "lanczos3"}, "needs the filter bilinear"),
    ],
)
def test_conflicts_are_refused(server, params, advice):
    assert advice in server.post("resize", scene(20, 20), **params).problem(400, "bad_request")
