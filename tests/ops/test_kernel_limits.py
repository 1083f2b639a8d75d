"""The GPU at sizes where its kernels change course, which small random chains do not reach."""

import numpy as np
import pytest
from harness import scene
from pictures import noise


def assert_same_pixels(daemon, image, ops):
    cpu, gpu = (daemon.post("pipeline", image, ops=ops, device=name) for name in ["cpu", "gpu"])
    assert gpu.meta["device"] == "gpu"
    assert np.array_equal(cpu.pixels, gpu.pixels)


@pytest.mark.parametrize(
    ("size", "ops"),
    [
        # Strips of several groups.
        ((1920, 1280, 3), "resize:width=512"),
        ((700, 900, 3), "crop:x=5:y=1:width=690:height=890,blur:sigma=5"),
        ((90, 70, 1), "resize:width=1400:enlarge=true"),
        # More shared memory than a block gets unasked, and then more than any card has.
        ((400, 300, 3), "blur:sigma=100"),
        ((400, 300, 3), "sharpen:sigma=100"),
        ((900, 900, 3), "resize:width=30"),
        ((900, 300, 4), "resize:width=37"),
        ((700, 90, 2), "resize:width=3"),
        ((9000, 40, 3), "resize:width=20:height=20:fit=fill"),
        ((9000, 9, 4), "resize:width=7:height=5:fit=fill"),
        ((30, 9000, 3), "resize:width=20:height=3:fit=fill"),
        # Too large for the kernels that small images get.
        ((701, 503, 3), "rotate:angle=90,adjust:saturation=2,pad:left=5:right=3"),
        ((701, 503, 4), "flip,flatten,pad:left=3:right=1"),
        ((701, 503, 2), "rotate:angle=270,invert,equalize"),
        ((701, 503, 3), "median,convolve:kernel=1,2,1,0,4,0,-1,-2,-1,erode:radius=2,gray"),
        ((1201, 903, 1), "dilate:radius=3,sobel"),
        ((2101, 2003, 1), "invert"),
        ((1201, 903, 3), "normalize:low=3:high=90"),
        # The widest windows.
        ((70, 20, 4), "bilateral:diameter=97"),
        ((70, 40, 4), "convolve:kernel=" + ",".join(str(i % 7 - 2) for i in range(31 * 31))),
        ((40, 120, 3), "median:radius=50"),
        ((250, 250, 4), "erode:radius=100"),
        # More rows of tiles than a grid has, and a very long row.
        ((1, 530_000, 1), "invert"),
        ((1, 270_000, 1), "canny"),
        ((70_000, 1, 3), "blur:sigma=2,rotate:angle=90,equalize,trim"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_same_pixels_as_the_cpu(gpu_daemon, size, ops):
    assert_same_pixels(gpu_daemon, noise(*size), ops)


@pytest.mark.parametrize("high", [60, 150, 400])
@pytest.mark.parametrize("size", [(700, 500), (1200, 900)])
def test_hysteresis_of_many_threads_at_once(gpu_daemon, size, high):
    """With no lower threshold, the grain is a web of weak edges across the whole picture."""
    assert_same_pixels(gpu_daemon, scene(*size, 1), f"canny:low=0:high={high}")
