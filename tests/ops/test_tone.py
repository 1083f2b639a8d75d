import cv2
import numpy as np
import pytest
from harness import largest_difference, scene
from pictures import each_channels, luma, noise, on_color, opaque_scenes, scenes, split, squeeze


@each_channels
def test_gray(rasterd, channels):
    def bt601(color):
        return color if color.ndim == 2 else color @ [0.299, 0.587, 0.114]

    for picture in scenes(channels):
        result = rasterd.post("gray", picture).pixels
        assert largest_difference(result, on_color(picture, bt601)) < 0.51


@each_channels
def test_invert_keeps_alpha(rasterd, channels):
    for picture in scenes(channels):
        assert np.array_equal(rasterd.post("invert", picture).pixels, on_color(picture, np.invert))


@each_channels
@pytest.mark.parametrize("level", [None, 0, 127])
def test_threshold(rasterd, channels, level):
    flags = cv2.THRESH_OTSU if level is None else cv2.THRESH_BINARY
    params = {} if level is None else {"level": level}
    for picture in opaque_scenes(channels):
        expected = on_color(picture, lambda p: cv2.threshold(luma(p), level or 0, 255, flags)[1])
        assert np.array_equal(rasterd.post("threshold", picture, **params).pixels, expected)


@each_channels
def test_equalize(rasterd, channels):
    def on_luma(color):
        if color.ndim == 2:
            return cv2.equalizeHist(color)
        y, cr, cb = cv2.split(cv2.cvtColor(color, cv2.COLOR_RGB2YCrCb))
        y = cv2.equalizeHist(luma(color))
        return cv2.cvtColor(cv2.merge([y, cr, cb]), cv2.COLOR_YCrCb2RGB)

    for picture in opaque_scenes(channels):
        result = rasterd.post("equalize", picture).pixels
        assert largest_difference(result, on_color(picture, on_luma)) <= (channels >= 3) * 2


def test_histograms_leave_out_what_is_transparent(rasterd):
    visible = scene(50, 40, 1)
    picture = np.zeros((80, 50, 2), np.uint8)
    picture[:40] = np.dstack([visible, np.full_like(visible, 255)])
    result = rasterd.post("equalize", picture).pixels
    assert np.array_equal(result[:40, :, 0], cv2.equalizeHist(visible))


def css(color, brightness=1, contrast=1, saturation=1, gamma=1, hue=0):
    """The formulas of W3C Filter Effects."""
    s, cos, sin = saturation, np.cos(np.radians(hue)), np.sin(np.radians(hue))
    saturate = [
        [0.213 + 0.787 * s, 0.715 - 0.715 * s, 0.072 - 0.072 * s],
        [0.213 - 0.213 * s, 0.715 + 0.285 * s, 0.072 - 0.072 * s],
        [0.213 - 0.213 * s, 0.715 - 0.715 * s, 0.072 + 0.928 * s],
    ]
    rotate = (
        np.array([[0.213, 0.715, 0.072]] * 3)
        + cos
        * np.array([[0.787, -0.715, -0.072], [-0.213, 0.285, -0.072], [-0.213, -0.715, 0.928]])
        + sin * np.array([[-0.213, -0.715, 0.928], [0.143, 0.140, -0.283], [-0.787, 0.715, 0.072]])
    )

    def mix(values, matrix):
        return values if values.ndim == 2 else (values @ np.transpose(matrix)).clip(0, 1)

    values = (((color / 255 * brightness).clip(0, 1) - 0.5) * contrast + 0.5).clip(0, 1)
    return 255 * mix(mix(values, saturate) ** (1 / gamma), rotate)


@each_channels
@pytest.mark.parametrize(
    ("params", "limit"),
    [
        ({}, 0),
        ({"brightness": 1.3, "contrast": 0.7, "gamma": 2.2}, 0.51),
        ({"saturation": 0}, 0.52),
        ({"saturation": 2.5}, 0.52),
        ({"hue": 120}, 0.52),
        ({"brightness": 0.9, "contrast": 1.2, "saturation": 1.4, "gamma": 0.8, "hue": -40}, 3.5),
    ],
)
def test_adjust(rasterd, channels, params, limit):
    picture = noise(587, 9, channels)
    expected = on_color(picture, lambda color: css(color, **params))
    assert (
        largest_difference(rasterd.post("adjust", picture, **params).pixels, expected)
        <= limit + 1e-9
    )


@each_channels
@pytest.mark.parametrize(
    ("params", "background"), [({}, 255), ({"background": "2080c0"}, np.array([32, 128, 192]))]
)
def test_flatten(rasterd, channels, params, background):
    picture = noise(587, 9, channels)
    color, alpha = split(picture)
    expected = color if alpha is None else alpha / 255 * color + (1 - alpha / 255) * background
    result = rasterd.post("flatten", picture, **params).pixels
    assert largest_difference(result, squeeze(expected)) <= 0.5


@each_channels
def test_normalize_stretches_all_channels_alike(rasterd, channels):
    def stretch(color):
        return cv2.normalize(color, None, 0, 255, cv2.NORM_MINMAX)

    picture = scene(587, 71, channels) // 3 + 40
    result = rasterd.post("normalize", picture).pixels
    assert largest_difference(result, on_color(picture, stretch)) <= 1


def test_normalize_clips_beyond_its_percentiles_of_what_is_visible(rasterd):
    picture = scene(587, 171, 4)
    picture[:, :200] = 0
    low, high = np.percentile(picture[:, 200:, :3], [5, 90], method="nearest")
    expected = on_color(
        picture, lambda color: ((color - 1.0 * low) * 255 / (high - low)).clip(0, 255)
    )
    assert (
        largest_difference(rasterd.post("normalize", picture, low=5, high=90).pixels, expected)
        <= 0.5
    )


def test_normalize_leaves_one_level_as_it_is(rasterd):
    assert (rasterd.post("normalize", np.full((9, 9), 77, np.uint8)).pixels == 77).all()
