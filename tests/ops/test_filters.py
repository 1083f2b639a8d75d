import cv2
import numpy as np
import pytest
from harness import largest_difference, scene
from pictures import (
    each_channels,
    gaussian,
    gray_and_color,
    long_noise,
    luma,
    noise,
    numbers,
    on_color,
    opaque_scenes,
    scenes,
    split,
    weighed_by_alpha,
    white_disc,
)


def true_blur(picture, sigma):
    return weighed_by_alpha(picture, lambda pixels: gaussian(pixels, sigma))


@each_channels
@pytest.mark.parametrize("sigma", [0.3, 1, 5, 12, 100])
def test_blur_is_a_true_gaussian(rasterd, channels, sigma):
    for picture in scenes(channels):
        result = rasterd.post("blur", picture, sigma=sigma).pixels
        expected = true_blur(picture, sigma).round()
        shown = expected[..., -1] >= 8 if channels % 2 == 0 else ...
        assert largest_difference(result[shown], expected[shown]) <= 1


@pytest.mark.parametrize("sigma", [2, 30, 100])
def test_blur_of_full_contrast(rasterd, sigma):
    picture = np.zeros((300, 1700), np.uint8)
    picture[:, :400:2] = picture[100:, 700:1300] = 255
    result = rasterd.post("blur", picture, sigma=sigma).pixels
    assert largest_difference(result, gaussian(picture, sigma).round()) <= 1


@pytest.mark.parametrize("sigma", [12, 19.5, 40])
def test_roundings_of_a_wide_blur_do_not_add_up(rasterd, sigma):
    """Where rows differ only by a constant, no pass averages out the rounding of another."""
    picture = noise(700, 1, 1) // 2 + noise(1, 500, 1) // 2
    result = rasterd.post("blur", picture, sigma=sigma).pixels
    assert largest_difference(result, gaussian(picture, sigma).round()) <= 1


@each_channels
@pytest.mark.parametrize("sigma", [3, 13])
def test_blur_of_a_region(rasterd, channels, sigma):
    picture = scene(290, 270, channels)
    blurred = rasterd.post("blur", picture, sigma=sigma).pixels
    regions = {"131,120,25,9": np.s_[120:129, 131:156], "-5,260,20,50": np.s_[260:, :15]}
    for region, part in regions.items():
        expected = picture.copy()
        expected[part] = blurred[part]
        result = rasterd.post("blur", picture, sigma=sigma, region=region).pixels
        assert np.array_equal(result, expected)


@each_channels
@pytest.mark.parametrize(("sigma", "amount"), [(1, 1), (2.5, 0.4), (1, 0)])
def test_sharpen(rasterd, channels, sigma, amount):
    for picture in opaque_scenes(channels):
        expected = picture + amount * (picture - gaussian(picture, sigma))
        result = rasterd.post("sharpen", picture, sigma=sigma, amount=amount).pixels
        assert largest_difference(result, expected.clip(0, 255).round()) <= np.ceil(amount)


@each_channels
@pytest.mark.parametrize(("color", "space", "diameter"), [(50, 7, 0), (75, 75, 9), (8, 1.2, -1)])
def test_bilateral(rasterd, channels, color, space, diameter):
    pictures = opaque_scenes(channels) + ([long_noise(channels)] if channels % 2 else [])
    for picture in pictures:
        params = {"sigma_color": color, "sigma_space": space, "diameter": diameter}
        expected = on_color(picture, lambda p: cv2.bilateralFilter(p, diameter, color, space))
        assert (
            largest_difference(rasterd.post("bilateral", picture, **params).pixels, expected) <= 1
        )


@each_channels
@pytest.mark.parametrize("radius", [1, 2, 3, 4, 5, 8, 50])
def test_median_erode_and_dilate(rasterd, channels, radius):
    side = 2 * radius + 1
    square = np.ones((side, side), np.uint8)
    for picture in [*scenes(channels)[1::2], long_noise(channels)]:
        if channels % 2 == 0:
            picture[..., -1] |= 1
        layers = cv2.split(picture)
        for name, expected in {
            "median": cv2.merge([cv2.medianBlur(layer, side) for layer in layers]),
            "erode": cv2.erode(picture, square),
            "dilate": cv2.dilate(picture, square),
        }.items():
            assert np.array_equal(rasterd.post(name, picture, radius=radius).pixels, expected), name


@each_channels
@pytest.mark.parametrize(
    ("kernel", "params", "scale"),
    [
        ([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], {}, 1),
        ([[0.1, 0.2, 0], [0, 0, 0], [0, 0, -0.3]], {"offset": 128}, 1),
        (np.arange(49).reshape(7, 7), {}, 1176),
        ([[3]], {"scale": 2, "offset": -20}, 2),
        # Sums that just fit 16 bits, and that do not.
        ([[128]], {"scale": 1, "offset": 127}, 1),
        ([[129]], {"scale": 1}, 1),
    ],
)
def test_convolve(rasterd, channels, kernel, params, scale):
    weights, offset = np.array(kernel) / scale, params.get("offset", 0)
    for picture in opaque_scenes(channels) + [long_noise(channels)] * (channels % 2):
        result = rasterd.post("convolve", picture, kernel=numbers(kernel), **params).pixels
        expected = on_color(picture, lambda p: cv2.filter2D(p, -1, weights, delta=offset))
        assert largest_difference(result, expected) <= 1


def block_means(pixels, size):
    means = np.empty_like(pixels)
    for y in range(0, pixels.shape[0], size):
        for x in range(0, pixels.shape[1], size):
            block = np.s_[y : y + size, x : x + size]
            means[block] = pixels[block].mean((0, 1))
    return means


@each_channels
def test_pixelate(rasterd, channels):
    for picture in scenes(channels):
        expected = weighed_by_alpha(picture, lambda pixels: block_means(pixels, 16))
        assert largest_difference(rasterd.post("pixelate", picture).pixels, expected.round()) <= 1

    expected = picture.astype(float)
    expected[9:39, 101:151] = weighed_by_alpha(picture[9:39, 101:151], lambda p: block_means(p, 7))
    result = rasterd.post("pixelate", picture, size=7, region="101,9,50,30").pixels
    assert largest_difference(result, expected.round()) <= 1


@each_channels
def test_sobel(rasterd, channels):
    def length(color):
        dx, dy = (cv2.Sobel(luma(color), cv2.CV_64F, *order) for order in [(1, 0), (0, 1)])
        return np.hypot(dx, dy).clip(0, 255).round()

    for picture in opaque_scenes(channels):
        assert np.array_equal(rasterd.post("sobel", picture).pixels, on_color(picture, length))


@pytest.mark.parametrize("l2", [False, True])
@pytest.mark.parametrize(
    ("aperture", "low", "high"), [(3, 35, 200), (3, 90.5, 20), (5, 300, 2000), (7, 4000, 30000)]
)
def test_canny_is_exact(rasterd, aperture, low, high, l2):
    params = {"low": low, "high": high, "aperture": aperture, "l2": l2}
    for picture in [*scenes(1), *opaque_scenes(4), long_noise(1)]:
        expected = on_color(
            picture,
            lambda p: cv2.Canny(luma(p), low, high, apertureSize=aperture, L2gradient=l2),
        )
        assert np.array_equal(rasterd.post("canny", picture, **params).pixels, expected)
    assert expected.any()


def test_canny_follows_a_faint_edge_to_its_end(rasterd):
    picture = np.zeros((400, 700), np.uint8)
    turns = np.linspace(0, 30 * np.pi, 9000)
    spiral = np.stack([350 + 3.5 * turns * np.cos(turns), 200 + 2 * turns * np.sin(turns)], 1)
    cv2.polylines(picture, [spiral.astype(np.int32)], False, 20, 5)
    assert not cv2.Canny(picture, 35, 200).any()
    picture[198:203, 348:353] = 255
    expected = cv2.Canny(picture, 35, 200)
    assert np.count_nonzero(expected) > 10000
    assert np.array_equal(rasterd.post("canny", picture).pixels, expected)


@gray_and_color
@pytest.mark.parametrize("name", ["sobel", "canny"])
def test_invisible_colour_makes_no_edges(rasterd, name, channels):
    picture = noise(40, 40, channels + 1)
    picture[..., -1] = 0
    assert not rasterd.post(name, picture).pixels.any()


@gray_and_color
@pytest.mark.parametrize(
    "ops",
    [
        "dilate:radius=3",
        "erode",
        "median:radius=2",
        "blur:sigma=2",
        "sharpen",
        "bilateral",
        "convolve:kernel=1,2,1,2,4,2,1,2,1",
        "pixelate",
        "rotate:angle=10",
    ],
)
def test_invisible_colour_stays_invisible(rasterd, ops, channels):
    disc = white_disc(255, channels + 1)
    disc[..., :-1] = np.where(disc[..., -1:], 90, noise(120, 120, 4)[..., :channels])
    color, alpha = split(rasterd.post("pipeline", disc, ops=ops).pixels)
    assert np.abs(color[alpha[..., 0] >= 8] - 90.0).max() <= 1


@pytest.mark.parametrize("sigma", [0.3, 0.5, 1])
def test_blur_of_what_is_barely_visible(rasterd, sigma):
    def shown(pixels):
        return pixels[..., :3] * (pixels[..., 3:] / 255)

    picture = noise(120, 90, 4)
    picture[:45, :, 3] //= 40
    picture[45:, :, 3] *= noise(120, 45, 1) > 240
    result = rasterd.post("blur", picture, sigma=sigma).pixels
    assert largest_difference(shown(result), shown(true_blur(picture, sigma))) <= 1
