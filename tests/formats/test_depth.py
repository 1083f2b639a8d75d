"""Samples of more than 8 bits in the codecs. ops/test_deep.py has the operations."""

import struct

import numpy as np
import pytest
from deep_files import deep_file, deep_scene, samples_of
from harness import encode, largest_difference, scene
from image_files import DISPLAY_P3, chunk, matrix_profile, png16, table_profile
from PIL import Image

pytestmark = pytest.mark.stand_in

WHITE = 65535
P3_TO_SRGB = [[1.22494, -0.22494, 0], [-0.04206, 1.04206, 0], [-0.01964, -0.07864, 1.09828]]
SOURCES = {
    "png": (".png", {}),
    "interlaced png": (".png", {"interlace": True}),
    "tiff": (".tif", {}),
    "lzw tiles": (
        ".tif",
        {"compression": "lzw", "tile": True, "tile_width": 16, "tile_height": 16},
    ),
}


def srgb(light):
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * np.abs(light) ** (1 / 2.4) - 0.055)


def pnm(samples, maximum):
    height, width, channels = samples.shape
    header = f"P{5 + channels // 3}\n{width} {height}\n{maximum}\n"
    return header.encode() + samples.astype(">u2").tobytes()


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("source", SOURCES)
def test_16_bits_are_kept_wherever_they_fit(rasterd, source, channels):
    picture = deep_scene(45, 31, channels)
    suffix, options = SOURCES[source]
    file = deep_file(picture, suffix, **options)
    for params in [{}, {"format": "png"}, {"format": "tiff"}]:
        reply = rasterd.post("copy", file, **params)
        assert np.array_equal(samples_of(reply), picture) and reply.meta["warnings"] == []
    if channels % 2:
        assert rasterd.post("copy", file, format="pnm").body == pnm(picture, WHITE)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("maximum", [1023, WHITE])
def test_a_deep_pnm_stays_deep(rasterd, maximum, channels):
    picture = deep_scene(45, 31, channels) % (maximum + 1 if maximum < WHITE else WHITE)
    expected = np.floor(picture * (WHITE / maximum) + 0.5)
    assert rasterd.post("copy", pnm(picture, maximum)).body == pnm(expected, WHITE)


def test_8_bits_are_rounded_and_only_a_surprise_is_warned_of(rasterd):
    picture = deep_scene(45, 31)
    file = deep_file(picture, ".png")
    asked, forced = rasterd.post("copy", file, depth=8), rasterd.post("copy", file, format="bmp")
    for reply in [asked, forced]:
        assert np.array_equal(reply.pixels, np.rint(picture / 257))
    assert asked.meta["warnings"] == [] and "8 bits" in forced.meta["warnings"][0]
    with_alpha = rasterd.post("copy", deep_file(deep_scene(9, 9, 4), ".png"), format="auto")
    assert with_alpha.image.format == "PNG" and samples_of(with_alpha).dtype == np.uint8


def test_depth_16_chooses_a_format_that_holds_it(rasterd):
    file = encode(scene(45, 31), "JPEG")
    reply = rasterd.post("copy", file, depth=16)
    assert reply.image.format == "PNG"
    assert np.array_equal(
        samples_of(reply), rasterd.post("copy", file, format="png").pixels * np.uint16(257)
    )


def test_the_first_frame_of_an_animated_png_keeps_its_depth(rasterd):
    frames = [deep_scene(20, 10, 1, seed)[..., 0] for seed in range(2)]
    file, later = (png16(frame[..., None]) for frame in frames)
    controls = [chunk(b"fcTL", struct.pack(">5I2H2B", i, 20, 10, 0, 0, 1, 5, 0, 0)) for i in (0, 1)]
    start = chunk(b"acTL", struct.pack(">II", 2, 0)) + controls[0]
    second = controls[1] + chunk(b"fdAT", struct.pack(">I", 2) + later[41:-16])
    file = file[:33] + start + file[33:-12] + second + file[-12:]
    assert np.array_equal(rasterd.post("copy", file, frames="first").pixels, frames[0])
    assert rasterd.post("copy", file).image.n_frames == 2
    assert np.array_equal(
        rasterd.post("copy", file, page=2).pixels[..., 0], np.rint(frames[1] / 257)
    )


def test_pages_keep_each_its_own_depth(rasterd):
    pages = [deep_scene(20, 10, 1)[..., 0], scene(20, 10, 1), np.full((5, 7), -3.5, np.float32)]
    first, *rest = map(Image.fromarray, pages)
    image = rasterd.post("flip", encode(first, "TIFF", save_all=True, append_images=rest)).image
    for index, page in enumerate(pages):
        image.seek(index)
        assert np.array_equal(image, page[:, ::-1])


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_profile_is_converted_in_16_bits(rasterd, suffix):
    picture = deep_scene(45, 31) // 4 + 25000
    reply = rasterd.post("copy", deep_file(picture, suffix, matrix_profile("P3", DISPLAY_P3)))
    expected = srgb((picture / WHITE) ** 2.2 @ np.transpose(P3_TO_SRGB)) * WHITE
    assert largest_difference(samples_of(reply), expected) <= 24


@pytest.mark.parametrize("channels", [1, 2])
def test_the_gamma_of_gray_is_converted_in_16_bits(rasterd, channels):
    picture = deep_scene(45, 31, channels)
    file = png16(picture)
    file = file[:33] + chunk(b"gAMA", (100000).to_bytes(4, "big")) + file[33:]
    expected = np.dstack([srgb(picture[..., :1] / WHITE) * WHITE, picture[..., 1:]])
    assert largest_difference(samples_of(rasterd.post("copy", file)), expected) <= 24


def test_a_profile_of_tables_keeps_more_than_8_bits(rasterd):
    file = deep_file(deep_scene(45, 31, 4), ".tif", table_profile(b"RGB "))
    deep, shallow = (samples_of(rasterd.post("copy", file, depth=depth)) for depth in [16, 8])
    assert largest_difference(deep / 257, shallow) <= 0.51
    assert len(np.unique(deep[..., 1])) > 512


def test_floats_of_another_range_are_kept_or_refused(rasterd):
    picture = deep_scene(45, 31, 1) / np.float32(16)
    picture[0, :2, 0] = 0, 4096
    file = deep_file(picture)
    assert np.array_equal(samples_of(rasterd.post("copy", file)), picture)
    for params in [{"format": "png"}, {"format": "jpeg"}, {"depth": 16}]:
        detail = rasterd.post("copy", file, **params).problem(422, "format_limit")
        assert "from 0 to 4096" in detail and "normalize" in detail
    stretched = samples_of(rasterd.post("normalize", file, format="png"))
    assert largest_difference(stretched, picture / 4096 * WHITE) <= 1
    rasterd.post("blend", scene(45, 31), overlay=file).problem(422, "format_limit")


def test_floats_from_0_to_1_fit_any_format(rasterd):
    picture = deep_scene(45, 31)
    file = deep_file(picture / np.float32(WHITE))
    assert np.array_equal(samples_of(rasterd.post("copy", file, format="png")), picture)
    assert np.array_equal(rasterd.post("copy", file, format="bmp").pixels, np.rint(picture / 257))
    overshooting = deep_file(np.full((4, 4, 1), 1.05, np.float32))
    assert "clipped" in rasterd.post("copy", overshooting, format="png").meta["warnings"][0]


def test_a_profile_does_not_clip_floats(rasterd):
    file = deep_file(np.full((4, 4, 3), 3, np.float32), icc=matrix_profile("P3", DISPLAY_P3))
    assert samples_of(rasterd.post("copy", file)).min() > 2


def test_info_gives_the_depth_and_alpha(server):
    for file, depth, alpha in [
        (encode(scene(9, 9), "JPEG"), 8, False),
        (encode(Image.new("1", (9, 9))), 1, False),
        (encode(Image.fromarray(scene(9, 9)).quantize(4)), 8, False),
        (deep_file(deep_scene(9, 9, 2), ".png"), 16, True),
        (deep_file(np.zeros((9, 9, 3), np.float32)), 32, False),
        (pnm(np.zeros((9, 9, 1)), 4095), 12, False),
    ]:
        info = server.post("info", file).json
        assert (info["depth"], info["alpha"], info["warnings"]) == (depth, alpha, [])
