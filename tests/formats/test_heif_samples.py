"""From the samples of HEIC and AVIF to colours, against the equations of ITU-T H.273."""

import functools

import cv2
import numpy as np
import pytest
from harness import encode, largest_difference, psnr, scene
from heif_files import ALPHA, auxiliary, clap, coded, heif, item_of, nclx, of_planes
from image_files import decoded, heic, opened
from PIL import Image

SHARES = {1: (0.2126, 0.0722), 4: (0.3, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
SHARES |= dict.fromkeys([2, 5, 6], (0.299, 0.114)) | {12: SHARES[1]}
formats_and_depths = pytest.mark.parametrize(
    ("format", "depth"), [(format, depth) for format in ("avif", "heic") for depth in (8, 10, 12)]
)


@functools.cache
def noise(format, depth, gray=False):
    samples = np.random.default_rng(0).integers(0, 2**depth, (64, 64) if gray else (64, 64, 3))
    return samples, of_planes(format, samples, depth)


def expanded(samples, depth, full_range):
    return samples / (2**depth - 1) if full_range else (samples / 2 ** (depth - 8) - 16) / 219


def colors(samples, depth, matrix, full_range):
    y, u, v = np.moveaxis(samples, -1, 0)
    if matrix == 0:
        return expanded(np.dstack([v, y, u]), depth, full_range)
    u, v = u - 2 ** (depth - 1), v - 2 ** (depth - 1)
    if matrix == 8:
        return expanded(np.dstack([y - u + v, y + u, y - u - v]), depth, full_range)
    span = 2**depth - 1 if full_range else 224 * 2 ** (depth - 8)
    y, (kr, kb) = expanded(y, depth, full_range), SHARES[matrix]
    red, blue = y + 2 * (1 - kr) * v / span, y + 2 * (1 - kb) * u / span
    return np.dstack([red, (y - kr * red - kb * blue) / (1 - kr - kb), blue])


def assert_levels(server, file, expected):
    """Each level is the nearest, or very nearly."""
    pixels = decoded(server, file).pixels
    assert largest_difference(pixels, 255 * np.clip(expected, 0, 1)) < 0.6


@formats_and_depths
@pytest.mark.parametrize("full_range", [False, True])
def test_matrices(server, format, depth, full_range):
    samples, item = noise(format, depth)
    for matrix in [0, 8, *SHARES]:
        file = heif(format, item.plus(nclx(matrix, full_range)))
        assert_levels(server, file, colors(samples, depth, matrix, full_range))


@formats_and_depths
@pytest.mark.parametrize("full_range", [False, True])
def test_monochrome(server, format, depth, full_range):
    samples, item = noise(format, depth, gray=True)
    file = heif(format, item.plus(nclx(6, full_range)))
    assert_levels(server, file, expanded(samples, depth, full_range))


@formats_and_depths
def test_alpha_may_have_another_depth(server, format, depth):
    (samples, picture), (levels, alpha) = noise(format, 8), noise(format, depth, gray=True)
    picture = picture.plus(nclx(0))
    file = heif(format, picture, alpha.plus(auxiliary(ALPHA), auxl=[picture]))
    expected = np.dstack([colors(samples, 8, 0, True), expanded(levels, depth, True)])
    assert_levels(server, file, expected)


@pytest.mark.parametrize("format", ["avif", "heic"])
def test_gray_and_alpha_in_limited_range(server, format):
    """AV1 states the range in its bitstream. HEVC's alpha is limited only if its item says so."""
    ramp = np.tile(np.arange(256, dtype=np.uint8), (64, 1))
    if format == "avif":
        item = item_of(encode(ramp, "AVIF", range="limited", subsampling="4:0:0", quality=100))
    else:
        item = coded(format, np.rint(16 + ramp * (219 / 255)).astype(np.uint8)).plus(nclx(6, False))
    pixels = decoded(server, heif(format, item, item.plus(auxiliary(ALPHA), auxl=[item]))).pixels
    assert largest_difference(pixels, np.dstack([ramp, ramp])) <= 1
    assert pixels[0, [0, -1]].tolist() == [[0, 0], [255, 255]]


def test_reversible_ycgco_is_exact(server):
    pixels = scene(64, 64)
    red, green, blue = np.moveaxis(pixels.astype(int), -1, 0)
    co = red - blue
    cg = green - (blue + (co >> 1))
    samples = np.dstack([blue + (co >> 1) + (cg >> 1), cg + 512, co + 512])
    file = heif("avif", of_planes("avif", samples, 10).plus(nclx(16)))
    assert np.array_equal(decoded(server, file).pixels, pixels)


def test_a_matrix_that_we_lack_is_named(server):
    reply = server.post("copy", heif("avif", noise("avif", 10)[1].plus(nclx(14))))
    assert "ICtCp" in reply.problem(415, "unsupported_format")


@pytest.mark.parametrize("subsampling", ["4:2:0", "4:2:2"])
@pytest.mark.parametrize("size", [(1, 1), (2, 3), (67, 33), (4201, 6)])
def test_avif_chroma_is_interpolated_as_in_libavif(server, subsampling, size):
    file = encode(scene(*size), "AVIF", subsampling=subsampling, speed=10)
    pixels, expected = decoded(server, file).pixels, np.asarray(opened(file))
    inner = slice(max(size[0] - 1, 1))  # libyuv repeats the last column's chroma.
    assert largest_difference(pixels[:, inner], expected[:, inner]) <= 2


@pytest.mark.parametrize("format", ["avif", "heic"])
def test_a_crop_may_start_between_chroma_samples(server, format):
    image = Image.fromarray(scene(96, 64))
    item = item_of(encode(image, "AVIF") if format == "avif" else heic(image))
    whole = decoded(server, heif(format, item)).pixels
    part = decoded(server, heif(format, item.plus(clap((96, 64), 3, 5, 90, 58)))).pixels
    assert np.array_equal(part, whole[5:63, 3:93])


@pytest.mark.parametrize("format", ["avif", "heic"])
@pytest.mark.parametrize("gray", [False, True])
@pytest.mark.parametrize(
    ("transfer", "signals"), [(16, [0, 0.38, 0.58, 0.75]), (18, [0, 0.38, 0.75, 1])]
)
def test_hdr_is_tone_mapped(server, format, gray, transfer, signals):
    """The signals are black, 18% gray, diffuse white and 1000 cd/m², from ITU-R BT.2408."""
    luma = np.tile(np.rint(64 + 876 * np.array(signals)), (64, 16))
    samples = luma if gray else np.dstack([luma, *np.full((2, 64, 64), 512)])
    file = heif(format, of_planes(format, samples, 10).plus(nclx(9, False, 9, transfer)))
    reply = decoded(server, file)
    black, middle, white, peak = np.asarray(reply.image.convert("L"))[0, :4]
    assert black == 0 and 95 <= middle <= 125 and 210 <= white <= 240 and peak >= 253
    assert any("tone-mapped" in text for text in reply.meta["warnings"])


def test_av1_is_scaled_to_the_size_that_its_item_states(server):
    small = cv2.blur(scene(64, 64), (5, 5))
    file = heif("avif", item_of(encode(small, "AVIF", quality=100)).sized(128, 96))
    assert psnr(decoded(server, file).pixels, cv2.resize(small, (128, 96))) > 35
