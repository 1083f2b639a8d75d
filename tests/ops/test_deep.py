"""Every operation on 16-bit and float images, against OpenCV, Pillow or the formula."""

import random

import cv2
import numpy as np
import pytest
from deep_files import deep_file, deep_scene, samples_of
from harness import encode, largest_difference, scene
from pictures import each_channels, gray_and_color, luma, on_color, planes, split, squeeze
from PIL import Image
from test_chains import SIDES, random_operation

WHITE = 65535
TOLERANCE = 24
SIZES = [(1, 1), (2, 3), (131, 1), (97, 71)]
KERNEL = np.array([[0, -1, 0], [-1, 6, -1], [2, -1, 0]], np.float32) / 4
TILT = np.array([[0.9, 0.1, 2], [-0.1, 0.9, 9], [0.001, 0, 1]])
WHITE_BORDER = {"borderValue": [WHITE] * 4}


def run(daemon, picture, ops, **params):
    return samples_of(daemon.post("pipeline", deep_file(picture), ops=ops, **params))


def pillow(pixels, size, filter):
    layers = np.moveaxis(planes(pixels).astype(np.float32), 2, 0)
    return np.dstack([Image.fromarray(layer.copy()).resize(size, filter) for layer in layers])


def square(radius):
    return np.ones((2 * radius + 1,) * 2, np.uint8)


def median(pixels, radius):
    padded = np.pad(planes(pixels), ((radius,) * 2, (radius,) * 2, (0, 0)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, square(radius).shape, (0, 1))
    return np.median(windows, (3, 4))


def gradient(pixels):
    return np.hypot(*(cv2.Sobel(luma(pixels), cv2.CV_32F, x, 1 - x) for x in (0, 1)))


def toned(pixels):
    return WHITE * (((pixels / WHITE * 1.2).clip(0, 1) - 0.5) * 0.8 + 0.5) ** (1 / 2.2)


EXACT = {
    "copy": lambda p: p,
    "flip": lambda p: p[:, ::-1],
    "flip:direction=vertical,rotate:angle=90": lambda p: np.rot90(p[::-1], -1),
    "rotate:angle=270": np.rot90,
    "crop:width=1:height=1:gravity=southeast": lambda p: p[-1:, -1:],
    "pad:left=2:top=1,crop:width=1:height=1:x=2:y=1": lambda p: p[:1, :1],
    "resize:width=40:height=9:fit=fill:filter=nearest": lambda p: pillow(p, (40, 9), Image.NEAREST),
    "median": lambda p: cv2.medianBlur(p, 3),
    "median:radius=2": lambda p: cv2.medianBlur(p, 5),
    "median:radius=6": lambda p: median(p, 6),
    "erode:radius=3": lambda p: cv2.erode(p, square(3)),
    "dilate:radius=40": lambda p: cv2.dilate(p, square(40)),
}

CLOSE = {
    "gray": luma,
    "invert": lambda p: WHITE - p,
    "adjust:brightness=1.2:contrast=0.8:gamma=2.2": toned,
    "blur:sigma=0.6": lambda p: cv2.GaussianBlur(p, (0, 0), 0.6),
    "blur:sigma=3": lambda p: cv2.GaussianBlur(p, (0, 0), 3),
    "blur:sigma=14": lambda p: cv2.GaussianBlur(p, (0, 0), 14),
    "sharpen:amount=2": lambda p: cv2.addWeighted(p, 3, cv2.GaussianBlur(p, (0, 0), 1), -2, 0),
    "bilateral:sigma_color=30:sigma_space=2": lambda p: cv2.bilateralFilter(
        p.astype(np.float32), 7, 30 * 257, 2
    ),
    "convolve:kernel=0,-1,0,-1,6,-1,2,-1,0:offset=3": lambda p: cv2.filter2D(
        p, -1, KERNEL, delta=3 * 257
    ),
    "sobel": gradient,
    "normalize": lambda p: cv2.normalize(p, None, 0, WHITE, cv2.NORM_MINMAX),
    "resize:width=31:height=17:fit=fill": lambda p: pillow(p, (31, 17), Image.LANCZOS),
    "resize:width=150:height=9:fit=fill:filter=bicubic": lambda p: pillow(
        p, (150, 9), Image.BICUBIC
    ),
    "resize:width=233:height=190:fit=fill:filter=bilinear": lambda p: cv2.resize(p, (233, 190)),
    "warp:matrix=0.9,0.1,2,-0.1,0.9,9": lambda p: cv2.warpAffine(
        p, TILT[:2], p.shape[1::-1], **WHITE_BORDER
    ),
    "warp:matrix=0.9,0.1,2,-0.1,0.9,9,0.001,0,1": lambda p: cv2.warpPerspective(
        p, TILT, p.shape[1::-1], **WHITE_BORDER
    ),
}


@each_channels
@pytest.mark.parametrize("ops", EXACT)
def test_what_only_moves_or_picks_samples_is_exact(rasterd, ops, channels):
    for size in SIZES:
        picture = deep_scene(*size, channels)
        result = run(rasterd, picture, ops)
        assert result.dtype == np.uint16
        assert np.array_equal(result, EXACT[ops](picture).reshape(result.shape))
    if channels % 2:
        floats = (picture - np.float32(30000)) / 7
        assert np.array_equal(run(rasterd, floats, ops), planes(EXACT[ops](floats)))


@gray_and_color
@pytest.mark.parametrize("ops", CLOSE)
def test_within_24_levels_of_the_reference(rasterd, ops, channels):
    noise = np.random.default_rng(0).integers(0, WHITE + 1, (40, 60, channels), np.uint16)
    for picture in [deep_scene(97, 71, channels), deep_scene(2, 3, channels), noise]:
        expected = planes(CLOSE[ops](squeeze(picture))).clip(0, WHITE)
        result = run(rasterd, picture, ops)
        assert result.dtype == np.uint16
        assert largest_difference(result, expected) <= TOLERANCE
        floats = run(rasterd, picture / np.float32(WHITE), ops, format="tiff")
        assert floats.dtype == np.float32
        if not ops.startswith("adjust"):
            assert largest_difference((floats * WHITE).clip(0, WHITE), expected) <= TOLERANCE


@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize("ops", ["blur:sigma=3", "resize:width=31:height=17:fit=fill"])
def test_colour_is_weighed_by_alpha(rasterd, ops, channels):
    picture = deep_scene(97, 71, channels)
    color, alpha = split(picture.astype(np.float32))
    weight = planes(CLOSE[ops](alpha))
    expected = np.dstack([planes(CLOSE[ops](color * alpha)) / weight, weight]).clip(0, WHITE)
    visible = weight[..., 0] > WHITE / 100
    assert largest_difference(run(rasterd, picture, ops)[visible], expected[visible]) <= TOLERANCE


@each_channels
def test_operations_agree_with_their_8_bit_selves(rasterd, channels):
    """The 8-bit ones are held against references of their own, for what OpenCV lacks."""
    picture = planes(scene(97, 71, channels))
    overlay = encode(scene(40, 30, 4))
    for ops in [
        "adjust:saturation=1.6:hue=40",
        "flatten",
        "rotate:angle=20",
        "pixelate:size=7:region=5,5,50,40",
        "blur:sigma=2:region=5,5,50,40",
        "resize:width=40:height=60:fit=contain",
        "convolve:kernel=1,2,1,0,4,0,1,2,1",
        "bilateral:sigma_space=2",
        "sharpen",
        "sobel",
        "equalize",
        "text:text=Ag:color=ff000080",
        *(f"blend:mode={mode}:opacity=0.7:x=-3" for mode in ["over", "multiply", "screen"]),
    ]:
        params = {"overlay": overlay, "background": "20c04080"}
        shallow = planes(rasterd.post("pipeline", squeeze(picture), ops=ops, **params).pixels)
        deep = run(rasterd, picture * np.uint16(257), ops, **params)
        limit = {"sobel": 5, "equalize": 5}.get(ops, 2)
        visible = shallow[..., -1] >= 32 * (shallow.shape[2] % 2 == 0)
        assert largest_difference(deep[visible] / 257, shallow[visible]) <= limit, ops


def test_a_smart_crop_finds_the_subject(rasterd):
    picture = np.full((60, 200, 3), 30000, np.uint16)
    picture[10:50, 150:190] = deep_scene(40, 40)
    result = run(rasterd, picture, "crop:width=60:height=60:gravity=smart")
    assert any(np.array_equal(result, picture[:, x : x + 60]) for x in range(125, 141))


def test_thresholds_part_neighbouring_levels(rasterd):
    ramp = np.arange(WHITE + 1, dtype=np.uint16).reshape(256, 256, 1)
    for level in [0, 1, 100, 127.5, 128, 254]:
        expected = (ramp > level * 257) * WHITE
        assert np.array_equal(run(rasterd, ramp, f"threshold:level={level}"), expected)
    picture = deep_scene(97, 71, 1) // 16
    _, otsu = cv2.threshold(picture, 0, WHITE, cv2.THRESH_OTSU)
    assert np.array_equal(run(rasterd, picture, "threshold"), planes(otsu))
    assert np.array_equal(run(rasterd, picture.astype(np.float32), "threshold"), planes(otsu))


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_equalize_keeps_every_level_of_12_bits(rasterd, dtype):
    picture = np.random.default_rng(0).permutation(np.arange(4096).repeat(3)).reshape(96, 128, 1)
    result = run(rasterd, picture.astype(dtype), "equalize", format="png")
    assert len(np.unique(result)) == 4096
    assert largest_difference(result, picture * WHITE / 4095) <= 0.51
    in_8_bits = run(rasterd, picture.astype(dtype), "equalize", format="png", depth=8)
    assert largest_difference(in_8_bits, picture * 255 / 4095) <= 0.51


def test_normalize_finds_the_range_of_floats_among_outliers(rasterd):
    picture = deep_scene(97, 71, 3) / np.float32(100) - 200
    picture[0, :4, 0] = -3e38, 1e30, np.inf, np.nan
    ranked = np.sort(picture[np.isfinite(picture)])
    low, high = ranked[len(ranked) // 100], ranked[-1 - len(ranked) // 100]
    expected = ((picture[1:] - low) / (high - low)).clip(0, 1)
    result = run(rasterd, picture, "normalize:low=1:high=99")
    assert largest_difference(result[1:], expected) <= TOLERANCE / WHITE


def test_floats_are_not_clipped(rasterd):
    picture = deep_scene(40, 30, 3) / np.float32(16) - 1000
    for ops, expected in [
        ("adjust:brightness=2", 2 * picture),
        ("invert", 1 - picture),
        ("gray", planes(luma(picture))),
        ("blur:sigma=2", cv2.GaussianBlur(picture, (0, 0), 2)),
    ]:
        assert largest_difference(run(rasterd, picture, ops), expected) <= 4096 * TOLERANCE / WHITE


def test_trim_sees_one_level_in_65535(rasterd):
    picture = np.full((30, 40, 3), 30000, np.uint16)
    picture[5:9, 20:31, 1] += 1
    assert np.array_equal(run(rasterd, picture, "trim:threshold=0"), picture[5:9, 20:31])
    picture[:20, :25] = 0
    assert run(rasterd, WHITE - picture[::-1], "invert,trim:color=757575").shape == (20, 25, 3)


def test_canny_rounds_to_8_bits(rasterd):
    picture = deep_scene(97, 71, 1)
    edges = cv2.Canny(np.rint(picture / 257).astype(np.uint8), 35, 200)
    assert np.array_equal(run(rasterd, picture, "canny"), planes(edges))
    assert np.array_equal(run(rasterd, picture, "invert,invert,canny"), planes(edges))


@pytest.mark.parametrize("overlay_type", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("image_type", [np.uint8, np.uint16, np.float32])
def test_blend_mixes_depths_and_keeps_the_images(rasterd, image_type, overlay_type):
    white = {np.uint8: 255, np.uint16: WHITE, np.float32: 1}
    image, overlay = (
        (deep_scene(50, 40, seed=seed) / WHITE * white[type]).astype(type)
        for seed, type in enumerate([image_type, overlay_type])
    )
    result = run(rasterd, image, "blend:opacity=0.25", overlay=deep_file(overlay))
    assert result.dtype == image_type
    expected = 0.75 * image / white[image_type] + 0.25 * overlay / white[overlay_type]
    limit = 1 / 255 if image_type == np.uint8 else 1 / WHITE
    assert largest_difference(result / white[image_type], expected) <= limit


def test_depth_16_computes_in_16_bits_from_an_8_bit_input(rasterd):
    picture = planes(scene(97, 71, 4))
    expected = on_color(picture * np.uint16(257), luma)
    assert largest_difference(run(rasterd, picture, "gray", depth=16), expected) <= 2
    jpeg = encode(scene(400, 300), "JPEG")
    shallow, deep = (
        samples_of(rasterd.post("resize", jpeg, width=40, format="png", depth=depth))
        for depth in [8, 16]
    )
    assert largest_difference(deep / 257, shallow) <= 1.5 and (deep % 257).any()


def test_both_back_ends_give_the_same_samples(any_gpu):
    for seed in range(200):
        pick = random.Random(seed)
        picture = deep_scene(pick.choice(SIDES[:-1]), pick.choice(SIDES), pick.randint(1, 4), seed)
        files = [
            deep_file(pick.choice([each, each / np.float32(WHITE)]))
            for each in [picture, deep_scene(20, 30, pick.randint(1, 4))]
        ]
        for _ in range(2):
            name, values = random_operation(pick, *picture.shape[1::-1])
            ops = ":".join([name, *(f"{key}={value}" for key, value in values.items())])
            cpu, gpu = (
                any_gpu.post("pipeline", *files, ops=ops, format="tiff", device=device)
                for device in ["cpu", "gpu"]
            )
            assert gpu.meta["device"] == "gpu"
            assert np.array_equal(samples_of(cpu), samples_of(gpu)), (seed, ops)
