"""The option max_bytes, on each device."""

import base64
import json

import pytest
from harness import encode, scene
from PIL import Image

pytestmark = pytest.mark.stand_in
PIXELS = scene(160, 120)


def output(reply):
    return reply.meta["outputs"][0]


@pytest.mark.parametrize(
    "options",
    [
        {"format": "jpeg"},
        {"format": "jpeg", "progressive": 1},
        {"format": "webp"},
        {"format": "avif"},
    ],
)
def test_it_gives_the_best_quality_that_fits(rasterd, options):
    def at(quality):
        return rasterd.post("copy", PIXELS, quality=quality, **options)

    limit = len(at(37).body)
    reply = rasterd.post("copy", PIXELS, max_bytes=limit, **options)
    chosen = output(reply)["quality"]
    assert len(reply.body) <= limit < len(at(chosen + 1).body)
    assert reply.body == at(chosen).body
    assert output(reply)["encoder"] == output(at(chosen))["encoder"]


def test_it_never_raises_the_quality(rasterd):
    plain = rasterd.post("copy", PIXELS, format="jpeg", quality=60)
    reply = rasterd.post("copy", PIXELS, format="jpeg", quality=60, max_bytes=10**6)
    assert (reply.body, output(reply)["quality"]) == (plain.body, 60)
    assert "quality" not in output(plain)


def test_the_subsampling_follows_the_chosen_quality(rasterd):
    wanted = rasterd.post("copy", PIXELS, format="jpeg", quality=70).body
    reply = rasterd.post("copy", PIXELS, format="jpeg", quality=95, max_bytes=len(wanted))
    assert reply.body == wanted


def test_it_goes_down_to_quality_1_and_then_fails(rasterd):
    least = len(rasterd.post("copy", PIXELS, format="jpeg", quality=1).body)
    assert len(rasterd.post("copy", PIXELS, format="jpeg", max_bytes=least).body) == least
    refused = rasterd.post("copy", PIXELS, format="jpeg", max_bytes=least - 1)
    assert f"even at quality 1 the jpeg has {least} bytes" in refused.problem(422, "format_limit")


@pytest.mark.parametrize("options", [{"format": "png"}, {"format": "webp", "lossless": 1}])
def test_a_lossless_file_fits_or_fails(rasterd, options):
    size = len(rasterd.post("copy", PIXELS, **options).body)
    assert "quality" not in output(rasterd.post("copy", PIXELS, max_bytes=size, **options))
    refused = rasterd.post("copy", PIXELS, max_bytes=size - 1, **options)
    assert "choose a lossy format" in refused.problem(422, "format_limit")


def test_an_animation_is_limited_as_a_whole(rasterd):
    first, *rest = [Image.fromarray(scene(64, 48, seed=seed)) for seed in range(3)]
    file = encode(first, "GIF", save_all=True, append_images=rest)
    limit = len(rasterd.post("copy", file, format="webp").body) * 2 // 3
    reply = rasterd.post("copy", file, format="webp", max_bytes=limit)
    assert len(reply.body) <= limit and reply.image.n_frames == 3


def test_each_output_has_its_own_limit(rasterd):
    spec = {"format": "jpeg", "max_bytes": 3000, "outputs": [{}, {"max_bytes": 2000}]}
    reply = rasterd.post("pipeline", PIXELS, spec=json.dumps(spec), reply="json")
    sizes = [len(base64.b64decode(each["data"])) for each in reply.json["outputs"]]
    assert sizes[1] <= 2000 < sizes[0] <= 3000
