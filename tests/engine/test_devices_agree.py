"""Whole requests give the same result on the GPU as on the CPU."""

import base64
import json
import os

import numpy as np
import pytest
from harness import encode, form, psnr, scene
from image_files import frames_of, opened
from PIL import Image
from random_requests import OPERATIONS, random_request

REQUESTS = int(os.environ.get("TEST_RANDOM_REQUESTS", "300"))
BATCH = 50


def frames(output):
    return frames_of(opened(base64.b64decode(output["data"])))


def on_gray(pixels):
    alpha = pixels[..., 3:] / 255
    return pixels[..., :3] * alpha + 128 * (1 - alpha)


def assert_as_faithful(on_gpu, on_cpu, exact):
    """For pixels that may differ. A wrong frame or a wrong place would cost far more than this."""
    gpu_db, cpu_db = (psnr(on_gray(each), on_gray(exact)) for each in (on_gpu, on_cpu))
    # A few pixels can be lucky or unlucky with a lossy encoder, and many cannot.
    slack_db = 3 if min(exact.shape[:2]) >= 16 else 12
    assert gpu_db >= min(cpu_db, 38) - slack_db


def compare(daemon, request):
    """Returns whether the request was served."""
    gpu, cpu = (request.send(daemon, device) for device in ["gpu", "cpu"])
    assert gpu.status == cpu.status, (gpu.body[:300], cpu.body[:300])
    if cpu.status != 200:
        assert cpu.status < 500 and gpu.json["detail"] == cpu.json["detail"]
        return False
    assert gpu.json["device"] == "gpu" and gpu.json["warnings"] == cpu.json["warnings"]

    for index, outputs in enumerate(zip(gpu.json["outputs"], cpu.json["outputs"], strict=True)):
        for key in ["name", "format", "width", "height", "channels", "frames"]:
            assert outputs[0][key] == outputs[1][key]
        on_gpu, on_cpu = map(frames, outputs)
        if len(on_gpu) == len(on_cpu) and all(map(np.array_equal, on_gpu, on_cpu)):
            continue
        wish = request.spec["outputs"][index]
        other_encoder = outputs[0]["encoder"] != outputs[1]["encoder"]
        lossy_webp = wish["format"] == "webp" and "quality" in wish
        assert request.may_shrink_jpeg or (lossy_webp and other_encoder), f"output {index} differs"
        exact_format = "pnm" if wish["format"] == "jpeg" else "png"  # Neither or both hold alpha.
        exact = request.send(daemon, "cpu", format=exact_format).json["outputs"][index]
        assert_as_faithful(on_gpu[0], on_cpu[0], frames(exact)[0])
    return True


@pytest.mark.parametrize("first_seed", range(0, REQUESTS, BATCH))
def test_random_requests(any_gpu, first_seed):
    served = 0
    for seed in range(first_seed, first_seed + BATCH):
        request = random_request(seed)
        try:
            served += compare(any_gpu, request)
        except AssertionError as failure:
            failure.add_note(f"Seed {seed}: {json.dumps(request.spec)}")
            raise
    assert served >= BATCH / 2


def test_random_requests_draw_on_every_operation(server):
    listed = {each["name"] for each in server.request("GET", "/v1/operations").json["operations"]}
    assert listed - set(OPERATIONS) == {"fps"}  # It shows the daemon's rate.


@pytest.mark.parametrize("animated", ["gif", "webp"])
def test_a_still_output_beside_an_animated_one_has_the_first_frame(any_gpu, animated):
    first, *rest = (Image.fromarray(scene(96, 64, seed=seed)) for seed in range(3))
    pages = encode(first, "TIFF", save_all=True, append_images=rest)
    outputs = [{"ops": [], "format": format} for format in [animated, "jpeg"]]
    request = form(image=pages, spec=json.dumps({"ops": [{"op": "invert"}], "outputs": outputs}))
    reply = any_gpu.request("POST", "/v1/pipeline?device=gpu&reply=json", *request)
    moving, still = reply.json["outputs"]
    assert (moving["frames"], still["encoder"]) == (3, "cuda")
    assert psnr(frames(still)[0][..., :3], 255 - np.asarray(first)) > 25
