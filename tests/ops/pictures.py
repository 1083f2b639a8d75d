"""Inputs and references that the tests of the operations share."""

import cv2
import numpy as np
import pytest
from harness import scene

# One pixel, very thin, primes, and more than a narrow tile each way.
SIZES = [(1, 1), (2, 3), (1, 67), (131, 1), (37, 23), (587, 71)]

each_channels = pytest.mark.parametrize("channels", [1, 2, 3, 4])
gray_and_color = pytest.mark.parametrize("channels", [1, 3])


def scenes(channels):
    return [scene(width, height, channels, seed=width) for width, height in SIZES]


def opaque_scenes(channels):
    """Where there is alpha it is 255, so a reference that knows no alpha applies."""
    pictures = scenes(channels)
    if channels % 2 == 0:
        for picture in pictures:
            picture[..., -1] = 255
    return pictures


def noise(width, height, channels=3):
    return squeeze(np.random.default_rng(1).integers(0, 256, (height, width, channels), np.uint8))


def long_noise(channels):
    """More than the longest tile of the CPU back end, each way."""
    return noise(2100, 20, channels)


def planes(pixels):
    """Always three axes."""
    return pixels.reshape(*pixels.shape[:2], -1)


def squeeze(pixels):
    return pixels[..., 0] if pixels.ndim == 3 and pixels.shape[2] == 1 else pixels


def split(pixels):
    """The colour channels, and alpha or None."""
    pixels = planes(pixels)
    if pixels.shape[2] % 2:
        return pixels, None
    return np.ascontiguousarray(pixels[..., :-1]), pixels[..., -1:]


def on_color(pixels, function):
    """Applies a function to the colour channels, and keeps alpha."""
    color, alpha = split(pixels)
    result = planes(function(squeeze(color)))
    return squeeze(result if alpha is None else np.dstack([result, alpha]))


def weighed_by_alpha(pixels, function):
    """Applies a linear filter in floating point, with colour weighed by alpha."""
    color, alpha = split(pixels.astype(np.float32))
    if alpha is None:
        return function(squeeze(color)).clip(0, 255)
    weight = planes(function(squeeze(alpha)))
    color = planes(function(squeeze(color * alpha))) / np.maximum(weight, 1e-9)
    return np.dstack([color, weight]).clip(0, 255)


def luma(color):
    return color if color.ndim == 2 else cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)


def gaussian(pixels, sigma):
    """Untruncated for all that 8 bits can show, and reflecting as often as it takes."""
    radius = int(6 * sigma) + 1
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    for axis in (0, 1):
        length = pixels.shape[axis]
        sources = np.pad(np.arange(length), radius, "reflect")
        matrix = np.zeros((length, length))
        for i in range(length):
            np.add.at(matrix[i], sources[i : i + len(weights)], weights / weights.sum())
        pixels = np.moveaxis(np.tensordot(matrix, pixels, (1, axis)), 0, axis)
    return pixels


def white_disc(alpha, channels=4):
    """On transparent black."""
    y, x = np.mgrid[:120, :120]
    inside = (x - 60) ** 2 + (y - 60) ** 2 < 40**2
    return (inside[..., None] * np.array([255] * (channels - 1) + [alpha])).astype(np.uint8)


def numbers(values):
    return ",".join(repr(float(value)) for value in np.ravel(values))
