import cv2
import numpy as np
import pytest
from harness import largest_difference, psnr, scene
from pictures import each_channels, gray_and_color, numbers, planes, scenes, squeeze
from PIL import Image


@each_channels
def test_copy_flips_and_right_angles_are_exact(rasterd, channels):
    for picture in scenes(channels):
        for ops, expected in {
            "copy": picture,
            "flip": picture[:, ::-1],
            "flip:direction=vertical": picture[::-1],
            "rotate:angle=90": np.rot90(picture, -1),
            "rotate:angle=180": np.rot90(picture, 2),
            "rotate:angle=-450": np.rot90(picture),
            "rotate:angle=90,flip": np.rot90(picture, -1)[:, ::-1],
            "flip,rotate:angle=90": np.rot90(picture[:, ::-1], -1),
        }.items():
            assert np.array_equal(rasterd.post("pipeline", picture, ops=ops).pixels, expected), ops


@pytest.mark.parametrize(
    ("params", "left", "top"),
    [
        ({}, 25, 15),
        ({"x": 3}, 3, 0),
        ({"x": 50, "y": 30}, 50, 30),
        ({"gravity": "southeast"}, 50, 30),
        ({"gravity": "southeast", "x": 7, "y": 2}, 43, 28),
        ({"gravity": "north", "y": 4}, 25, 4),
        ({"gravity": "center", "x": -5}, 20, 15),
    ],
)
def test_crop(rasterd, params, left, top):
    picture = scene(61, 43)
    result = rasterd.post("crop", picture, width=11, height=13, **params).pixels
    assert np.array_equal(result, picture[top : top + 13, left : left + 11])


@each_channels
def test_pad_is_white_or_transparent(rasterd, channels):
    for picture in scenes(channels):
        fill = 255 if channels % 2 else 0
        expected = np.pad(planes(picture), ((1, 3), (5, 2), (0, 0)), constant_values=fill)
        result = rasterd.post("pad", picture, top=1, right=2, bottom=3, left=5).pixels
        assert np.array_equal(result, squeeze(expected))


def test_background_adds_the_channels_that_it_needs(rasterd):
    gray = np.full((1, 1), 9, np.uint8)
    for background, expected in {
        "404040": [[9, 64]],
        "ff0000": [[[9, 9, 9], [255, 0, 0]]],
        "00000000": [[[9, 255], [0, 0]]],
        "0000ff80": [[[9, 9, 9, 255], [0, 0, 255, 128]]],
    }.items():
        assert rasterd.post("pad", gray, right=1, background=background).pixels.tolist() == expected


@each_channels
def test_trim(rasterd, channels):
    for picture in scenes(channels):
        content = planes(picture) // 2 + 100
        framed = np.pad(content, ((2, 9), (600, 1), (0, 0)), constant_values=20)
        framed[-1, 5] = 23
        assert np.array_equal(rasterd.post("trim", squeeze(framed)).pixels, squeeze(content))
        assert rasterd.post("trim", squeeze(framed), threshold=0).image.height == len(framed) - 2


def test_trim_ignores_invisible_colour_and_keeps_a_blank_image(rasterd):
    picture = scene(40, 30, 4)
    picture[..., 3] = 0
    assert rasterd.post("trim", picture).image.size == (40, 30)
    picture[10:15, 20:27, 3] = 255
    assert rasterd.post("trim", picture).image.size == (7, 5)


def test_later_steps_see_the_trimmed_size(rasterd):
    picture = np.zeros((100, 400), np.uint8)
    picture[10:90, 50:70] = 200
    for ops, size in {
        "trim,resize:width=10": (10, 40),
        "trim,resize:width=200:enlarge=true": (200, 800),
        "trim,resize:width=50:height=50:fit=contain": (50, 50),
        "trim,rotate:angle=90,pad:left=1": (81, 20),
    }.items():
        assert rasterd.post("pipeline", picture, ops=ops).image.size == size
    reply = rasterd.post("pipeline", picture, ops="trim,crop:width=30:height=30")
    assert "20x80" in reply.problem(400, "bad_request")


@pytest.mark.parametrize("length", [42, 99])
def test_a_sliver_left_by_trim_is_not_enlarged_without_bound(rasterd, length):
    picture = np.zeros((100, 100), np.uint8)
    picture[-length:, 50] = 200
    reply = rasterd.post("pipeline", picture, ops="trim,resize:width=100:enlarge=true")
    assert "both a width and a height" in reply.problem(413, "too_large")


@gray_and_color
@pytest.mark.parametrize(
    "matrix",
    [
        [[1, 0, 4], [0, 1, -3]],
        [[0.8, 0.3, 2.5], [-0.2, 1.1, 7]],
        [[1.1, 0.1, -9], [0.05, 0.9, 4], [0.0004, -0.001, 1]],
    ],
)
def test_warp_agrees_with_opencv(rasterd, channels, matrix):
    matrix = np.array(matrix, float)
    warp = cv2.warpAffine if len(matrix) == 2 else cv2.warpPerspective
    for picture in scenes(channels):
        result = rasterd.post("warp", picture, matrix=numbers(matrix), width=150, height=90).pixels
        expected = warp(picture, matrix, (150, 90), borderValue=(255,) * 4)
        # OpenCV before 4.12 rounds positions to a 32nd of a pixel.
        assert largest_difference(result, expected) <= 6
        assert psnr(result, expected) > 50


@each_channels
@pytest.mark.parametrize("angle", [30, -100.5])
def test_rotate_turns_clockwise_on_a_larger_canvas(rasterd, channels, angle):
    picture = scene(120, 80, channels)
    result = rasterd.post("rotate", picture, angle=angle).pixels
    height, width = result.shape[:2]
    grown = Image.fromarray(picture).rotate(-angle, expand=True)
    assert 0 <= grown.width - width <= 1 and 0 <= grown.height - height <= 1

    matrix = cv2.getRotationMatrix2D((59.5, 39.5), -angle, 1)
    matrix[:, 2] += (width - 120) / 2, (height - 80) / 2
    fill = 255 if channels % 2 else 0
    expected = cv2.warpAffine(picture, matrix, (width, height), borderValue=(fill,) * 4)
    compared = np.s_[...] if channels % 2 else np.s_[..., -1]
    assert psnr(result[compared], expected[compared]) > 50


def test_trim_takes_the_border_colour_that_it_is_given(rasterd):
    picture = np.zeros((60, 80, 4), np.uint8)
    picture[..., :3] = scene(80, 60)
    picture[:30, :50] = (200, 40, 40, 255)
    assert rasterd.post("trim", picture).image.size == (80, 60)
    assert np.array_equal(rasterd.post("trim", picture, color="00000000").pixels, picture[:30, :50])
    gray = np.pad(np.zeros((5, 7), np.uint8), ((0, 4), (0, 9)), constant_values=250)
    assert rasterd.post("trim", gray, color="ffffff").image.size == (7, 5)


@pytest.mark.parametrize(
    ("symmetric", "rows", "columns"),
    [("horizontal", (2, 7), (3, 17)), ("vertical", (2, 14), (10, 17)), ("both", (2, 14), (3, 17))],
)
def test_symmetric_trim_keeps_the_centre(rasterd, symmetric, rows, columns):
    picture = np.pad(np.full((5, 7), 200, np.uint8), ((2, 9), (10, 3)))
    result = rasterd.post("trim", picture, symmetric=symmetric).pixels
    assert np.array_equal(result, picture[slice(*rows), slice(*columns)])
