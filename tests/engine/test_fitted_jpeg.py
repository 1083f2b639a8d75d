"""Progressive JPEG and effort=best on the GPU, which must write the same bytes as the CPU."""

import random

import numpy as np
import pytest
from harness import encode, scene
from PIL import Image

MODES = [
    {"progressive": True},
    {"effort": "best"},
    {"progressive": True, "effort": "best"},
]
each_mode = pytest.mark.parametrize("mode", MODES, ids="+".join)


def noise(width, height, channels=3):
    return np.random.default_rng(width).integers(0, 256, (height, width, channels), np.uint8)


def encoder_of(daemon, file, **options):
    """Checks that both devices write the same file, and names the encoder that the GPU used."""
    if isinstance(file, np.ndarray):
        file = encode(file, "PPM")
    ours = daemon.post("copy", file, format="jpeg", **options)
    theirs = daemon.post("copy", file, format="jpeg", device="cpu", **options)
    assert theirs.meta["outputs"][0]["encoder"] == "libjpeg-turbo"
    assert ours.body == theirs.body, options
    return ours.meta["outputs"][0]["encoder"]


@each_mode
@pytest.mark.parametrize("subsampling", ["gray", "420", "422", "444"])
def test_pictures_of_any_size_and_quality(any_gpu, mode, subsampling):
    dice = random.Random(subsampling)
    sizes = [(1, 1), (2000, 4), (5, 700), (641, 479)]
    sizes += [(dice.randint(1, 70), dice.randint(1, 70)) for _ in range(20)]
    for size in sizes:
        pixels = dice.choice([scene, noise])(*size, channels=3)
        options = {"quality": dice.choice([1, 20, 50, 80, 90, 100]), **mode}
        if subsampling == "gray":
            pixels = pixels[..., 1]
        else:
            options["subsampling"] = subsampling
        assert encoder_of(any_gpu, pixels, **options) == "cuda"


def test_a_run_of_more_blocks_than_a_symbol_can_count(any_gpu):
    pixels = np.full((1500, 1500), 90, np.uint8)
    pixels[-20, 700] = 255
    assert encoder_of(any_gpu, pixels, progressive=True) == "cuda"


def test_runs_that_hold_many_correction_bits(any_gpu):
    """All coefficients are large or 0, so the refining scans have nothing but corrections."""
    stripes = np.tile(np.uint8([0, 0, 0, 0, 255, 255, 255, 255]), (400, 50))
    assert encoder_of(any_gpu, stripes, progressive=True, quality=90) == "cuda"


def test_long_gaps_between_coefficients(any_gpu):
    y, x = np.mgrid[:64, :256]
    waves = [
        np.cos((x % 8 + 0.5) * u * np.pi / 8) * np.cos((y % 8 + 0.5) * v * np.pi / 8)
        for u, v in [(7, 7), (5, 4), (0, 6)]
    ]
    pixels = 128 + waves[0] * (x // 8) + waves[1] * (y // 8 * 8) + waves[2] * (x // 8 % 5 * 8)
    assert encoder_of(any_gpu, pixels.astype(np.uint8), progressive=True, quality=90) == "cuda"


@each_mode
def test_a_file_larger_than_the_mailbox(any_gpu, mode):
    assert encoder_of(any_gpu, noise(1000, 700), quality=100, **mode) == "cuda"


@each_mode
def test_metadata_stands_where_libjpeg_puts_it(any_gpu, mode):
    exif = Image.Exif()
    exif[0x013B] = "An artist"
    file = encode(scene(200, 100), "JPEG", exif=exif, dpi=(300, 300), comment="A comment")
    assert encoder_of(any_gpu, file, metadata="keep", **mode) == "cuda"


@each_mode
def test_a_search_for_a_size(any_gpu, mode):
    assert encoder_of(any_gpu, scene(320, 240), quality=95, max_bytes=6000, **mode) == "cuda"
