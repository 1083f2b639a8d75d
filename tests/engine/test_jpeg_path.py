"""JPEG through the daemon. On either device, plain files go to our own decoder and encoder."""

import io
import random
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from harness import CORPUS, HAS_AVX2, encode, largest_difference, needs_corpus, psnr, scene
from PIL import Image

pytestmark = pytest.mark.stand_in

SAMPLINGS = {
    "444": cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
    "422": cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422,
    "420": cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420,
    "440": cv2.IMWRITE_JPEG_SAMPLING_FACTOR_440,
    "411": cv2.IMWRITE_JPEG_SAMPLING_FACTOR_411,
}
SIZES = [(1, 1), (3, 5), (17, 9), (2000, 4), (5, 700), (641, 479)]


def jpeg(pixels, sampling="420", restart=0, optimize=0, quality=92):
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, optimize]
    options += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, SAMPLINGS[sampling]]
    options += [cv2.IMWRITE_JPEG_RST_INTERVAL, restart]
    return cv2.imencode(".jpg", pixels, options)[1].tobytes()


def decode(rasterd, file):
    """Checks the pixels against Pillow's libjpeg-turbo, and returns whether the GPU decoded."""
    reply = rasterd.post("copy", file, format="pnm", autorotate=False, profile="ignore")
    assert largest_difference(reply.pixels, Image.open(io.BytesIO(file))) == 0
    assert reply.meta["device"] == rasterd.device
    return reply.meta["input"]["decoder"] == "cuda"


@pytest.mark.parametrize("sampling", ["gray", "444", "422", "420", "440"])
@pytest.mark.parametrize(("restart", "optimize"), [(0, 0), (0, 1), (1, 0), (7, 1)])
def test_plain_files_give_libjpegs_pixels(rasterd, sampling, restart, optimize):
    for size in SIZES:
        pixels = scene(*size, channels=1 if sampling == "gray" else 3)
        file = jpeg(pixels, sampling.replace("gray", "444"), restart, optimize)
        assert decode(rasterd, file) == (rasterd.device == "gpu")


def test_noise_at_full_quality(rasterd):
    noise = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
    decode(rasterd, jpeg(noise, quality=100))


def test_a_stream_that_never_synchronises(gpu_daemon):
    """A flat image with its own tables is one bit repeated, so no guess can be proved wrong."""
    for size, on_gpu in [((1600, 1200), True), ((4800, 3600), False)]:
        file = encode(Image.new("RGB", size, (200, 30, 30)), "JPEG", optimize=True, subsampling=0)
        assert decode(gpu_daemon, file) == on_gpu


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:2", "4:2:0"])
def test_progressive_files_give_libjpegs_pixels(rasterd, subsampling):
    for size in SIZES:
        file = encode(scene(*size), "JPEG", progressive=True, subsampling=subsampling)
        assert decode(rasterd, file) == (rasterd.device == "gpu")


@pytest.mark.skipif(not HAS_AVX2, reason="no AVX2")
def test_the_reply_names_the_coders_that_the_cpu_used(rasterd):
    def coders(file, **options):
        meta = rasterd.post("copy", file, device="cpu", **options).meta
        return meta["input"]["decoder"], meta["outputs"][0]["encoder"]

    file = jpeg(scene(640, 480))
    assert coders(file) == ("rasterd", "rasterd")
    assert coders(file, progressive=True) == ("rasterd", "libjpeg-turbo")
    assert coders(file[:-1000], partial=True) == ("libjpeg-turbo", "rasterd")
    assert coders(jpeg(scene(64, 48))) == ("rasterd", "libjpeg-turbo")


def test_other_kinds_go_to_libjpeg(rasterd):
    assert not decode(rasterd, jpeg(scene(200, 100), "411"))


@pytest.mark.parametrize("tail", [bytes(60000), random.Random(0).randbytes(60000)], ids=["0", "?"])
def test_data_after_the_image_keeps_the_fast_path(rasterd, tail):
    assert decode(rasterd, jpeg(scene(640, 480)) + tail) == (rasterd.device == "gpu")


@pytest.mark.parametrize("width", [250, 120, 60])
@pytest.mark.parametrize("sampling", ["444", "422", "420"])
def test_a_reduced_scale_agrees_with_the_cpu(any_gpu, sampling, width):
    file = jpeg(scene(1013, 757), sampling)
    ours = any_gpu.post("resize", file, width=width, format="pnm")
    theirs = any_gpu.post("resize", file, width=width, format="pnm", device="cpu")
    assert ours.meta["input"]["decoder"] == "cuda"
    assert psnr(ours.pixels, theirs.pixels) >= 50


def test_libjpeg_has_the_last_word_on_damaged_files(any_gpu):
    dice = random.Random(1)
    statuses = set()
    for restart in [0, 5]:
        sound = jpeg(scene(500, 400), restart=restart)
        for _ in range(40):
            file = bytearray(sound)
            at = dice.randrange(700, len(file))
            file[at : at + dice.choice([1, 1, 2, 50, len(file)])] = dice.randbytes(1)
            ours = any_gpu.post("copy", bytes(file), format="pnm")
            theirs = any_gpu.post("copy", bytes(file), format="pnm", device="cpu")
            assert ours.status == theirs.status
            assert ours.status == 422 or ours.body == theirs.body
            statuses.add(ours.status)
    assert statuses == {200, 422}


@needs_corpus
def test_camera_photos(rasterd):
    photos = sorted((CORPUS / "photos").glob("*.jpg"))
    assert photos
    for photo in photos:
        assert decode(rasterd, photo.read_bytes()) == (rasterd.device == "gpu")


def scan_data(file):
    return file[file.index(b"\xff\xda") :]


def encode_like_pillow(rasterd, pixels, quality, subsampling):
    """Checks the scan against Pillow's libjpeg-turbo, and returns whether the GPU wrote it."""
    file = encode(pixels, "PPM")
    reply = rasterd.post("copy", file, format="jpeg", quality=quality, subsampling=subsampling)
    options = {"subsampling": ":".join(subsampling)} if pixels.ndim == 3 else {}
    assert scan_data(reply.body) == scan_data(encode(pixels, "JPEG", quality=quality, **options))
    return reply.meta["outputs"][0]["encoder"] == "cuda"


@pytest.mark.parametrize("quality", [1, 80, 100])
@pytest.mark.parametrize(
    ("channels", "subsampling"), [(1, "420"), (3, "420"), (3, "422"), (3, "444")]
)
def test_the_encoder_writes_libjpegs_bytes(rasterd, channels, subsampling, quality):
    for size in SIZES:
        on_gpu = encode_like_pillow(rasterd, scene(*size, channels), quality, subsampling)
        assert on_gpu == (rasterd.device == "gpu")


def test_an_output_of_several_megabytes(rasterd):
    noise = np.random.default_rng(0).integers(0, 256, (1100, 1500, 3), np.uint8)
    assert encode_like_pillow(rasterd, noise, 97, "444") == (rasterd.device == "gpu")


def test_data_too_dense_for_the_kernel_goes_to_libjpeg(rasterd):
    noise = np.random.default_rng(0).integers(0, 2, (200, 300), np.uint8) * 255
    assert not encode_like_pillow(rasterd, noise, 100, "444")


def test_clients_at_once_each_get_their_own_image(rasterd):
    files = [jpeg(scene(320 + 16 * seed, 240, seed=seed)) for seed in range(12)]

    def thumbnail(file):
        return rasterd.post("resize", file, width=100).body

    expected = [thumbnail(file) for file in files]
    assert len(set(expected)) == len(files)
    with ThreadPoolExecutor(24) as clients:
        assert list(clients.map(thumbnail, files * 10)) == expected * 10
