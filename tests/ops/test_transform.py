"""`transform` must say where the pixels went. The tests follow coloured dots through each chain."""

import json

import numpy as np
import pytest
from harness import encode
from image_files import exif
from PIL import Image

WIDTH, HEIGHT = 600, 400
DOTS = np.array([[270, 170], [340, 180], [290, 235]])  # Red, green and blue.


def dotted():
    pixels = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    for channel, (x, y) in enumerate(DOTS):
        pixels[y - 12 : y + 12, x - 12 : x + 12, channel] = 255
    return pixels


def centres(pixels):
    rows, columns = np.mgrid[: pixels.shape[0], : pixels.shape[1]] + 0.5
    weights = [pixels[..., channel].astype(float) for channel in range(3)]
    return np.array([[np.average(at, weights=each) for at in (columns, rows)] for each in weights])


def moved(transform, points):
    x, y, w = np.reshape(transform, (3, 3)) @ np.c_[points, np.ones(len(points))].T
    return np.c_[x / w, y / w]


@pytest.mark.parametrize(
    "ops",
    [
        "copy",
        "resize:width=333",
        "resize:shorter=700",
        "resize:width=150:height=300:fit=fill",
        "resize:width=200:height=200:fit=cover",
        "resize:width=200:height=200:fit=cover:gravity=smart",
        "resize:width=321:height=500:fit=contain",
        "crop:width=200:height=151:x=200:y=120",
        "crop:width=300:height=300:gravity=smart",
        "pad:left=7:top=31:right=2",
        "flip",
        "flip:direction=vertical",
        "rotate:angle=90",
        "rotate:angle=180",
        "rotate:angle=270",
        "rotate:angle=33",
        "warp:matrix=1.2,0.1,-20,0,0.8,15",
        "warp:matrix=1,0.1,0,0,1,10,0.0002,0.0001,1",
        "trim",
        "blur:sigma=2:region=200,100,200,200,pixelate:size=2:region=0,0,50,50",
        "rotate:angle=90,trim,pad:left=9,resize:shorter=150,flip,rotate:angle=-20,pad:top=4",
    ],
)
def test_it_follows_the_pixels(rasterd, ops):
    reply = rasterd.post("pipeline", dotted(), ops=ops, background="000000")
    transform = reply.meta["outputs"][0]["transform"]
    assert np.abs(moved(transform, DOTS) - centres(reply.pixels)).max() < 0.1


def test_it_starts_from_the_upright_input_and_ignores_a_reduced_decode(rasterd):
    stored = Image.fromarray(dotted()).transpose(Image.Transpose.ROTATE_90)
    file = encode(stored, "JPEG", exif=exif(6), quality=100, subsampling=0)
    reply = rasterd.post("resize", file, width=150, format="png")
    transform = reply.meta["outputs"][0]["transform"]
    assert transform == [0.25, 0, 0, 0, 0.25, 0, 0, 0, 1]
    bright = np.where(reply.pixels > 20, reply.pixels, 0)
    assert np.abs(moved(transform, DOTS) - centres(bright)).max() < 0.1


def test_each_output_has_its_own(rasterd):
    outputs = [{"ops": "resize:width=60"}, {"ops": "resize:width=300,pad:top=5"}, {}]
    spec = json.dumps({"ops": "flip", "outputs": outputs})
    reply = rasterd.post("pipeline", encode(dotted(), "JPEG"), spec=spec, reply="json")
    assert [output["transform"] for output in reply.json["outputs"]] == [
        [-0.1, 0, 60, 0, 0.1, 0, 0, 0, 1],
        [-0.5, 0, 300, 0, 0.5, 5, 0, 0, 1],
        [-1, 0, 600, 0, 1, 0, 0, 0, 1],
    ]
