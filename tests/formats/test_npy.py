"""Tensors: their elements, and the recipes of docs/models.md against Pillow and OpenCV."""

import io
import json

import cv2
import numpy as np
import pytest
from batches import CLASSIFIER, array_of, classifier_by_pillow, classifier_levels
from harness import encode, largest_difference, scene
from image_files import exif, png16
from PIL import Image, ImageOps

pytestmark = pytest.mark.stand_in


def tensor(daemon, image, **params):
    return array_of(daemon.post("copy", image, format="npy", **params))


def test_by_default_it_is_the_file_that_numpy_saves(rasterd):
    picture = scene(37, 23)
    reply = rasterd.post("copy", picture, format="npy")
    saved = io.BytesIO()
    np.save(saved, picture)
    assert reply.body == saved.getvalue()
    assert reply.headers["Content-Type"] == "application/x-npy"
    assert reply.meta["outputs"][0]["encoder"] == ("cuda" if rasterd.device == "gpu" else "rasterd")


@pytest.mark.parametrize("layout", ["hwc", "chw"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float16", "float32"])
def test_types_and_layouts(rasterd, dtype, layout):
    """The largest does not fit the memory in which the GPU's results come back."""
    for width, height in [(1, 1), (1, 7), (37, 23), (900, 801)]:
        picture = scene(width, height)
        floats = picture / np.float32(255)
        expected = {"uint8": picture, "uint16": picture * np.uint16(257)}.get(dtype, floats).astype(
            dtype
        )
        result = tensor(rasterd, encode(picture, "BMP"), dtype=dtype, layout=layout)
        assert result.dtype == dtype
        assert np.array_equal(result, expected if layout == "hwc" else expected.transpose(2, 0, 1))


@pytest.mark.parametrize("stored", [1, 2, 3, 4])
def test_the_channels_are_those_asked_for_whatever_the_input_has(rasterd, stored):
    image = Image.fromarray(scene(31, 17, stored))
    rgba = image.convert("RGBA")
    flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), rgba).convert("RGB")
    expected = {
        "rgb": flat,
        "bgr": np.asarray(flat)[..., ::-1],
        "gray": np.asarray(flat.convert("L"))[..., None],
        "rgba": rgba,
    }
    for channels, pixels in expected.items():
        reply = rasterd.post("copy", encode(image), format="npy", channels=channels)
        assert largest_difference(array_of(reply), pixels) <= 1
        assert reply.meta["outputs"][0]["channels"] == np.shape(pixels)[2]


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize(
    ("mean", "std"), [([0.1, 0.5, 0.9], [0.2, 0.3, 7]), ([0.5], [1e-6]), ([0.5], [5000])]
)
def test_normalising_gives_the_bits_of_numpy(rasterd, dtype, mean, std):
    """The last two reach float16's infinities and its subnormals."""
    picture = np.random.default_rng(1).integers(0, 256, (64, 64, 3), np.uint8)
    lists = {"mean": ",".join(map(str, mean)), "std": ",".join(map(str, std))}
    result = tensor(rasterd, picture, dtype=dtype, channels="bgr", **lists)
    expected = (picture[..., ::-1] / np.float32(255) - np.float32(mean)) / np.float32(std)
    with np.errstate(over="ignore"):
        assert result.tobytes() == expected.astype(dtype).tobytes()


def test_deep_input_keeps_its_depth(rasterd):
    samples = np.random.default_rng(1).integers(0, 65536, (9, 11, 3), np.uint16)
    assert np.array_equal(tensor(rasterd, png16(samples), dtype="uint16"), samples)
    assert (
        largest_difference(tensor(rasterd, png16(samples), dtype="float32"), samples / 65535) < 1e-6
    )
    assert largest_difference(tensor(rasterd, png16(samples)), samples / 257) <= 0.5


def camera_jpegs():
    for size, channels in [((500, 375), 3), ((333, 500), 1), ((120, 90), 3), ((2050, 1539), 3)]:
        yield encode(scene(*size, channels), "JPEG", quality=90)
    yield encode(scene(1283, 1100), "JPEG", quality=90, subsampling=1, exif=exif(6))


def test_the_classifier_recipe_gives_what_torchvision_does(rasterd):
    for file in camera_jpegs():
        levels = classifier_levels(array_of(rasterd.post("pipeline", file, **CLASSIFIER)))
        expected = classifier_by_pillow(ImageOps.exif_transpose(Image.open(io.BytesIO(file))))
        assert largest_difference(levels.round(), expected) <= 2


def test_the_detector_recipe_gives_the_letterbox_of_opencv(rasterd):
    ops = "resize:width=640:height=640:fit=contain:antialias=false"
    for file in camera_jpegs():
        image = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)
        height, width = (round(side * (640 / max(image.shape))) for side in image.shape[:2])
        top, left = (640 - height) // 2, (640 - width) // 2
        expected = np.full((640, 640, 3), 114)
        expected[top : top + height, left : left + width] = cv2.resize(image, (width, height))
        reply = rasterd.post(
            "pipeline", file, ops=ops, background="727272", format="npy", channels="bgr"
        )
        assert largest_difference(array_of(reply), expected) <= 2


def test_a_tensor_beside_other_outputs_is_what_it_is_alone(rasterd):
    file = encode(scene(1600, 1200), "JPEG")
    small = {"name": "small", "ops": "resize:width=64", "format": "npy"}
    spec = json.dumps({"outputs": [{"ops": "resize:width=300"}, small]})
    reply = rasterd.post("pipeline", file, spec=spec, reply="tar")
    assert rasterd.post("resize", file, width=64, format="npy").body in reply.body


@pytest.mark.parametrize(
    ("params", "advice"),
    [
        ({"mean": 0.5}, "mean needs dtype=float16 or float32"),
        ({"dtype": "float32", "std": "1,2"}, "one for each of the 3 channels"),
        ({"dtype": "float32", "std": 0}, "std must be"),
    ],
)
def test_options_that_make_no_sense_are_refused(server, params, advice):
    reply = server.post("copy", scene(4, 4), format="npy", **params)
    assert advice in reply.problem(400, "bad_request")


def test_its_options_draw_a_warning_on_another_format(server):
    (warning,) = server.post("copy", scene(4, 4), dtype="float32").meta["warnings"]
    assert "dtype" in warning
    assert "no effect on png" in warning


def test_it_is_no_input(server):
    file = server.post("copy", scene(4, 4), format="npy").body
    assert "NumPy" in server.post("copy", file).problem(415, "unsupported_format")
