import numpy as np
import pytest
from harness import encode, largest_difference, scene
from image_files import DISPLAY_P3, matrix_profile
from pictures import each_channels, noise, split, squeeze
from PIL import Image

MODES = {
    "over": lambda base, over: over,
    "multiply": lambda base, over: base * over,
    "screen": lambda base, over: base + over - base * over,
}


def composite(image, overlay, opacity, mode):
    """The formulas of W3C Compositing and Blending."""
    base, base_alpha = split(image / 255)
    over, over_alpha = split(overlay / 255)
    below = 1 if base_alpha is None else base_alpha
    above = opacity * (1 if over_alpha is None else over_alpha)
    alpha = above + below * (1 - above)
    mixed = (1 - below) * over + below * MODES[mode](base, over)
    color = (above * mixed + (1 - above) * below * base) / alpha
    return squeeze(255 * (color if base_alpha is None else np.dstack([color, alpha])))


@each_channels
@pytest.mark.parametrize("overlay_channels", [1, 2, 3, 4])
def test_modes(rasterd, channels, overlay_channels):
    image = noise(587, 5, channels).clip(1, 255)
    overlay = noise(587, 5, overlay_channels)[::-1]
    for mode in MODES:
        result = rasterd.post("blend", image, overlay, opacity=0.6, mode=mode).pixels
        assert largest_difference(result, composite(image, overlay, 0.6, mode)) < 1, mode


@each_channels
def test_opacity_0_and_1_are_exact(rasterd, channels):
    image = noise(131, 9, channels)
    overlay = image[::-1].copy()
    assert np.array_equal(rasterd.post("blend", image, overlay, opacity=0).pixels, image)
    if channels % 2 == 0:
        overlay[..., -1] = 255
    assert np.array_equal(rasterd.post("blend", image, overlay, opacity=1).pixels, overlay)


@pytest.mark.parametrize(
    ("size", "params", "position"),
    [
        ((20, 10), {}, (20, 15)),
        ((20, 10), {"x": 7, "y": 3}, (7, 3)),
        ((20, 10), {"x": -7, "y": 35}, (-7, 35)),
        ((20, 10), {"gravity": "southeast", "x": 4, "y": 2}, (36, 28)),
        ((100, 100), {}, (-20, -30)),
        ((20, 10), {"x": 60}, (60, 0)),
    ],
)
def test_placement(rasterd, size, params, position):
    image, overlay = scene(60, 40), scene(*size, seed=1)
    expected = Image.fromarray(image)
    expected.paste(Image.fromarray(overlay), position)
    reply = rasterd.post("blend", image, overlay, opacity=1, **params)
    assert np.array_equal(reply.pixels, expected)
    assert bool(reply.meta["warnings"]) == (position[0] == 60)


def test_tile(rasterd):
    image, overlay = scene(60, 40), scene(13, 7, seed=1)
    tiles = np.tile(overlay, (8, 8, 1))
    tiled = rasterd.post("blend", image, overlay, opacity=1, tile=True).pixels
    assert np.array_equal(tiled, tiles[:40, :60])
    shifted = rasterd.post("blend", image, overlay, opacity=1, tile=True, x=3, y=-2).pixels
    assert np.array_equal(shifted, tiles[2:42, 10:70])


def test_scale_is_a_share_of_the_width(rasterd):
    image, overlay = scene(200, 100), scene(120, 60, seed=1)
    expected = Image.fromarray(image)
    expected.paste(Image.fromarray(overlay).resize((50, 25), Image.LANCZOS), (150, 0))
    reply = rasterd.post("blend", image, overlay, opacity=1, scale=0.25, gravity="northeast")
    assert largest_difference(reply.pixels, expected) <= 1


def test_an_animated_overlay_gives_its_first_frame_and_a_warning(rasterd):
    first, second = (Image.new("L", (4, 4), level) for level in (200, 50))
    overlay = encode(first, "GIF", save_all=True, append_images=[second])
    reply = rasterd.post("blend", np.zeros((4, 4, 3), np.uint8), overlay, opacity=1)
    assert (reply.pixels == 200).all()
    assert "first of 2 frames" in reply.meta["warnings"][0]


@pytest.mark.parametrize("before", ["blur:sigma=1,median", "copy,pad:left=30,sobel"])
def test_an_overlay_that_is_converted_first_outlives_the_operations_before_it(rasterd, before):
    overlay = encode(scene(90, 70, seed=1), icc_profile=matrix_profile("P3", DISPLAY_P3))
    image, in_srgb = scene(100, 80), rasterd.post("copy", overlay).pixels
    expected = rasterd.post("blend", rasterd.post("pipeline", image, ops=before).pixels, in_srgb)
    reply = rasterd.post("pipeline", image, overlay, ops=f"{before},blend")
    assert largest_difference(reply.pixels, expected.pixels) == 0
