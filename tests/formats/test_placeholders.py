"""BlurHash and ThumbHash, against independent implementations."""

import base64
import json

import cv2
import numpy as np
import pytest
from harness import encode, form, largest_difference, scene
from PIL import Image

blurhash = pytest.importorskip("blurhash")
thumbhash = pytest.importorskip("thumbhash")

SIZES = [(100, 67), (31, 90), (48, 48), (100, 9)]


def text_of(reply):
    assert reply.headers["Content-Type"] == "text/plain", reply.body
    return reply.body.decode()


def on_white(pixels):
    image = Image.fromarray(pixels).convert("RGBA")
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image))[..., :3]


def thumbhash_of(pixels):
    image = Image.fromarray(pixels).convert("RGBA")
    return bytes(thumbhash.rgba_to_thumb_hash(*image.size, list(image.tobytes())))


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_blurhash_is_the_references(rasterd, size, channels):
    image = scene(*size, channels)
    expected = blurhash.encode(on_white(image).tolist(), 4, 3)
    assert text_of(rasterd.post("copy", image, format="blurhash")) == expected


@pytest.mark.parametrize("size", SIZES)
def test_thumbhash_is_the_references(rasterd, size):
    image = scene(*size)
    ours = text_of(rasterd.post("copy", image, format="thumbhash"))
    assert base64.b64decode(ours, validate=True) == thumbhash_of(image)


def test_thumbhash_holds_alpha(rasterd):
    """The reference fails on alpha, so alpha's terms are compared with OpenCV's transform."""
    image = scene(64, 64, 4)
    image[..., :3] = (200, 60, 30)
    hash = list(base64.b64decode(text_of(rasterd.post("copy", image, format="thumbhash"))))
    mean = 255 * np.array(thumbhash.thumb_hash_to_average_rgba(hash))
    assert largest_difference(mean, image.mean((0, 1))) < 9

    norms = np.sqrt([1, 2, 2, 2, 2])
    terms = cv2.dct(image[..., 3] / 255)[:5, :5] / np.outer(norms, norms) / 64
    terms = np.array([terms[v, u] for v in range(5) for u in range(5 - v)][1:])
    nibbles = [byte >> shift & 15 for byte in hash[-7:] for shift in (0, 4)]
    assert len(hash) == 25 and hash[5] >> 4 == round(15 * abs(terms).max())
    assert nibbles == np.rint(7.5 + 7.5 * terms / abs(terms).max()).tolist()


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000)])
@pytest.mark.parametrize("format", ["blurhash", "thumbhash"])
def test_any_shape_has_a_placeholder(rasterd, size, format):
    reply = rasterd.post("trim", scene(*size, 2), format=format)
    assert 20 < len(text_of(reply)) <= 36


def test_a_placeholder_beside_an_image(rasterd):
    photo = Image.fromarray(scene(120, 80)).resize((2400, 1600), Image.BICUBIC)
    outputs = [{"ops": "resize:width=800"}, {"format": "blurhash"}, {"format": "thumbhash"}]
    request = form(image=encode(photo, "JPEG"), spec=json.dumps({"outputs": outputs}))
    reply = rasterd.request("POST", f"/v1/pipeline?reply=json&device={rasterd.device}", *request)
    image, blur, thumb = reply.json["outputs"]
    assert (image["width"], blur["width"], blur["height"]) == (800, 100, 67)
    assert base64.b64decode(blur["data"]).decode() == blur["placeholder"]

    small = np.asarray(photo.resize((100, 67), Image.BILINEAR))
    ours, theirs = blur["placeholder"], blurhash.encode(small.tolist(), 4, 3)
    assert largest_difference(blurhash.decode(ours, 8, 8), blurhash.decode(theirs, 8, 8)) <= 6
    ours, theirs = base64.b64decode(thumb["placeholder"]), thumbhash_of(small)
    assert sum(a != b for a, b in zip(ours, theirs, strict=True)) <= 3
