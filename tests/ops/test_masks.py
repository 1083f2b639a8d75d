"""round, and blend's mask."""

import numpy as np
import pytest
from deep_files import deep_file, deep_scene, samples_of
from harness import encode, largest_difference, scene
from pictures import each_channels, luma, noise, planes, split
from PIL import Image


def covered(width, height, radius=None):
    """Each pixel's share inside the outline, by counting 48 by 48 points."""
    across, down = (width / 2, height / 2)
    if radius is not None:
        across = down = min(radius, across, down)
    x, y = ((np.arange(48 * side) + 0.5) / 48 for side in (width, height))
    beyond_x = (1 - np.minimum(x, width - x) / across).clip(0)
    beyond_y = (1 - np.minimum(y, height - y) / down).clip(0)
    inside = beyond_x**2 + beyond_y[:, None] ** 2 <= 1
    return inside.reshape(height, 48, width, 48).mean((1, 3))[..., None]


def assert_masked(result, image, mask, tolerance=1):
    color, alpha = split(image)
    kept, result_alpha = split(result)
    white = np.iinfo(image.dtype).max
    assert largest_difference(result_alpha, mask * (white if alpha is None else alpha)) <= tolerance
    assert np.array_equal(kept, color * (result_alpha > 0))


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (67, 1), (40, 40), (61, 33)])
@pytest.mark.parametrize("radius", [None, 0.5, 7, 12.3, 1000])
def test_round_covers_what_the_outline_does(rasterd, size, radius):
    image = scene(*size)
    reply = rasterd.post("round", image, **({} if radius is None else {"radius": radius}))
    assert_masked(reply.pixels, image, covered(*size, radius), tolerance=8)


@each_channels
def test_round_keeps_the_channels_and_multiplies_alpha(rasterd, channels):
    image = noise(45, 30, channels)
    assert_masked(rasterd.post("round", image).pixels, image, covered(45, 30), tolerance=5)
    assert_masked(rasterd.post("round", image, radius=0).pixels, image, np.ones((30, 45, 1)), 0)


def test_a_round_jpeg_becomes_png_or_shows_the_background(rasterd):
    file = encode(scene(300, 200), "JPEG")
    ops = "resize:width=64:height=64:fit=cover,round"
    avatar = rasterd.post("pipeline", file, ops=ops).image
    assert (avatar.format, avatar.getpixel((0, 0))[3], avatar.getpixel((32, 32))[3]) == (
        "PNG",
        0,
        255,
    )
    flat = rasterd.post("pipeline", file, ops=ops, format="jpeg", background="0000ff")
    assert largest_difference(flat.pixels[0, 0], [0, 0, 255]) < 20


@each_channels
@pytest.mark.parametrize("mask_channels", [1, 2, 3, 4])
def test_a_mask_multiplies_alpha(rasterd, channels, mask_channels):
    image, overlay = noise(587, 5, channels), noise(587, 5, mask_channels)[::-1].copy()
    gray, alpha = split(overlay)
    if alpha is None:
        alpha = planes(luma(overlay)) if mask_channels == 3 else gray
    mask = alpha / 255
    assert_masked(rasterd.post("blend", image, overlay, mode="mask").pixels, image, mask)
    faint = rasterd.post("blend", image, overlay, mode="mask", opacity=0.25).pixels
    assert_masked(faint, image, 0.75 + 0.25 * mask)


@pytest.mark.parametrize("position", [(7, 3), (-7, 35), (60, 0)])
def test_a_mask_clears_what_lies_around_it(rasterd, position):
    image, overlay = scene(60, 40), scene(20, 10, 1)
    mask = Image.new("L", (60, 40))
    mask.paste(Image.fromarray(overlay), position)
    reply = rasterd.post("blend", image, overlay, mode="mask", x=position[0], y=position[1])
    assert_masked(reply.pixels, image, planes(np.asarray(mask)) / 255)
    assert bool(reply.meta["warnings"]) == (position[0] == 60)


@each_channels
def test_deep_images_keep_their_depth(rasterd, channels):
    image, mask = deep_scene(45, 30, channels), deep_scene(45, 30, 1, seed=1)
    masked = samples_of(rasterd.post("blend", deep_file(image), deep_file(mask), mode="mask"))
    assert_masked(masked, image, mask / 65535)
    rounded = samples_of(rasterd.post("round", deep_file(image), radius=9))
    assert_masked(rounded, image, covered(45, 30, 9), tolerance=5 * 257)
