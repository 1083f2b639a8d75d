"""The planner: whatever it fuses, defers or shares, a chain means its operations in turn."""

import base64
import io
import json
import random

import numpy as np
import psutil
import pytest
from harness import Daemon, encode, psnr, scene
from PIL import Image
from wire import begin, stats, wait_until, whole

SIDES = [1, 1, 2, 3, 7, 16, 31, 64, 97, 131, 257, 601]
COMPASS = ["center", "north", "southeast", "west"]


def random_operation(pick, width, height):
    """Its name and parameters, valid for an image of this size."""
    real, integer, one_of = pick.uniform, pick.randint, pick.choice
    region = one_of(
        [{}, {"region": f"{width // 3},{height // 2},{integer(1, 40)},{integer(1, 40)}"}]
    )
    size = {"width": integer(1, 150), "height": integer(1, 150)}
    fit = one_of(["inside", "cover", "contain", "fill"])
    choices = {
        "copy": {},
        "resize": size
        | {"fit": fit, "gravity": one_of(COMPASS + ["smart"] * 4 * (fit == "cover"))}
        | {"filter": one_of(["lanczos3", "bicubic", "bilinear", "box", "nearest"])},
        "crop": {"width": integer(1, width), "height": integer(1, height)}
        | {"gravity": one_of([*COMPASS, "smart"])},
        "trim": {"threshold": integer(0, 120)} | one_of([{}, {"color": "808080"}]),
        "pad": {side: integer(0, 9) for side in ["top", "right", "bottom", "left"]},
        "round": one_of([{}, {"radius": real(0, 40)}]),
        "flip": {"direction": one_of(["horizontal", "vertical"])},
        "rotate": {"angle": one_of([90, 180, 270, real(-180, 180)])},
        "warp": size | {"matrix": f"1,{real(-1, 1)},3,0.2,0.9,-2,{one_of([0, 0.002, -0.02])},0,1"},
        "gray": {},
        "invert": {},
        "adjust": {"contrast": real(0.5, 2), "saturation": real(0, 2), "gamma": 1.2, "hue": 40},
        "normalize": one_of([{}, {"low": real(0, 40), "high": real(60, 100)}]),
        "equalize": {},
        "threshold": one_of([{}, {"level": integer(60, 190)}]),
        "flatten": {},
        "blur": region | {"sigma": one_of([0.5, 2, 9, 14, 100])},
        "sharpen": {"sigma": real(0.3, 3), "amount": real(0, 5)},
        "bilateral": {"sigma_color": real(5, 99), "sigma_space": real(0.5, 4)},
        "median": {"radius": one_of([1, 2, 3, 9])},
        "erode": {"radius": one_of([1, 2, 20])},
        "dilate": {"radius": one_of([1, 2, 20])},
        "convolve": {"kernel": ",".join(str(integer(-3, 5)) for _ in range(one_of([1, 9, 25])))},
        "pixelate": region | {"size": integer(1, 30)},
        "sobel": {},
        "canny": {"aperture": one_of([3, 5, 7]), "l2": one_of([0, 1])},
        "blend": {"opacity": real(0, 1), "mode": one_of(["over", "multiply", "screen"])}
        | one_of([{}, {"tile": 1}, {"scale": 0.4}, {"x": -3, "y": 2}]),
        "text": {"text": "Ag", "size": integer(6, 60), "color": one_of(["ffffff", "ff000080"])},
    }
    name = one_of(sorted(choices))
    return name, choices[name]


def random_case(daemon, seed):
    """A chain's request, and the result of sending its operations one at a time."""
    pick = random.Random(seed)
    image = scene(pick.choice(SIDES), pick.choice(SIDES), pick.randint(1, 4), seed)
    overlay = encode(scene(pick.randint(9, 50), pick.randint(1, 50), pick.randint(1, 4), seed))
    params = pick.choice([{}, {"background": "20c040"}, {"background": "80808080"}])
    ops, pixels = [], image
    for _ in range(pick.randint(2, 7)):
        name, values = random_operation(pick, pixels.shape[1], pixels.shape[0])
        ops.append(":".join([name, *(f"{key}={value}" for key, value in values.items())]))
        alone = daemon.post("pipeline", pixels, overlay, ops=ops[-1], device="cpu", **params)
        pixels = alone.pixels
    return ops, (image, overlay), params, pixels


def test_random_chains_cover_every_operation(rasterd):
    pick = random.Random(0)
    drawn = {random_operation(pick, 9, 9)[0] for _ in range(500)}
    listed = rasterd.request("GET", "/v1/operations").json["operations"]
    assert drawn | {"fps"} == {operation["name"] for operation in listed}


def turns_before_resampling(ops):
    """A turn may wait until after a shrink, which changes the rounding."""
    turns = [i for i, op in enumerate(ops) if op.startswith(("flip", "rotate"))]
    return turns and any(op.startswith("resize") or "smart" in op for op in ops[turns[0] :])


def test_a_chain_equals_its_operations_in_turn(rasterd):
    for seed in range(120):
        ops, images, params, expected = random_case(rasterd, seed)
        result = rasterd.post("pipeline", *images, ops=",".join(ops), **params).pixels
        assert turns_before_resampling(ops) or np.array_equal(result, expected), (seed, ops)


def test_both_back_ends_give_the_same_pixels(gpu_daemon):
    for seed in range(1000, 1200):
        ops, images, params, _ = random_case(gpu_daemon, seed)
        cpu, gpu = (
            gpu_daemon.post("pipeline", *images, ops=",".join(ops), device=device, **params)
            for device in ["cpu", "gpu"]
        )
        assert (cpu.meta["device"], gpu.meta["device"]) == ("cpu", "gpu")
        assert np.array_equal(cpu.pixels, gpu.pixels), (seed, ops)


@pytest.mark.parametrize(
    ("ops", "entries"),
    [
        ("copy", ["copy"]),
        ("gray,invert,flip,threshold:level=9", ["gray+invert+flip+threshold"]),
        ("crop:width=9:height=9,blur:sigma=1", ["crop+blur"]),
        ("gray,blur:sigma=1,invert", ["gray", "blur", "invert"]),
    ],
)
def test_fused_operations_share_a_time(rasterd, ops, entries):
    meta = rasterd.post("pipeline", scene(30, 20), ops=ops).meta
    assert [entry["op"] for entry in meta["ops"]] == entries


def outputs(rasterd, image, chains, trunk=()):
    named = [{"name": f"n{i}", "ops": ops, "format": "png"} for i, ops in enumerate(chains)]
    spec = json.dumps({"ops": list(trunk), "outputs": named})
    reply = rasterd.post("pipeline", image, spec=spec, reply="json")
    assert reply.status == 200, reply.body
    return [Image.open(io.BytesIO(base64.b64decode(o["data"]))) for o in reply.json["outputs"]]


def test_outputs_do_not_disturb_each_other(rasterd):
    picture = np.pad(scene(90, 60, 1), 5)
    trunk = [{"op": "invert"}, {"op": "blur", "sigma": 0.5}]
    chains = [
        [],
        [{"op": "trim"}, {"op": "equalize"}],
        [{"op": "crop", "width": 20, "height": 20, "gravity": "smart"}],
        [{"op": "resize", "width": 40}, {"op": "sharpen"}, {"op": "canny"}],
    ] * 4
    for chain, result in zip(chains, outputs(rasterd, picture, chains, trunk), strict=True):
        assert np.array_equal(result, outputs(rasterd, picture, [trunk + chain])[0])


def test_sizes_made_from_each_other_are_as_good_as_direct_ones(rasterd):
    exif = Image.Exif()
    exif[0x112] = 6
    file = encode(scene(1001, 751), "JPEG", quality=95, exif=exif)
    upright = Image.open(io.BytesIO(file)).transpose(Image.ROTATE_270)
    widths = [64, 512, 32, 256, 128]
    results = outputs(rasterd, file, [[{"op": "resize", "width": width}] for width in widths])
    for width, result in zip(widths, results, strict=True):
        size = width, round(width * 1001 / 751)
        assert psnr(result, upright.resize(size, Image.LANCZOS)) > 48


def test_warnings_are_about_what_trim_left(rasterd):
    picture = np.pad(scene(20, 20, 1) | 128, 100)
    assert rasterd.post("text", picture, text="a", x=100).meta["warnings"] == []
    (warning,) = rasterd.post("pipeline", picture, ops="trim,text:text=a:x=100").meta["warnings"]
    assert "outside" in warning


@pytest.mark.parametrize(
    ("ops", "params", "word"),
    [
        ("resize:width=9:gravity=north", {}, "gravity"),
        ("resize:width=9:height=9:fit=fill:gravity=smart", {}, "gravity"),
        ("resize:width=90:height=9:fit=cover:enlarge=false", {}, "enlarge=false"),
        ("resize:width=9:height=90:fit=fill:enlarge=false", {}, "enlarge=false"),
        ("crop:width=9:height=9:gravity=smart:rounding=even", {}, "rounding"),
        ("crop:width=9:height=9:x=1:rounding=even", {}, "rounding"),
        ("crop:width=9:height=9:gravity=north:rounding=even", {}, None),
        ("rotate:angle=90", {"background": "ff0000"}, "background"),
        ("invert", {"overlay": scene(3, 3)}, "overlay"),
        ("resize:width=9:height=20:fit=cover:gravity=north:enlarge=false", {}, None),
        ("rotate:angle=9", {"background": "ff0000"}, None),
        ("copy", {"background": "ff0000", "format": "jpeg"}, None),
        ("blend", {"overlay": scene(3, 3)}, None),
    ],
)
def test_what_has_no_effect_draws_a_warning(server, ops, params, word):
    warnings = server.post("pipeline", scene(30, 20), ops=ops, **params).meta["warnings"]
    assert [word in warning for warning in warnings] == ([True] if word else [])


@pytest.mark.parametrize("format", ["GIF", "TIFF"])
def test_trim_keeps_the_content_of_every_frame(rasterd, format):
    frames = np.zeros((4, 30, 40), np.uint8)
    frames[0, 5:9, 8:12], frames[2, 20:26, 3:7], frames[3, 10:12, 30:33] = 250, 150, 100
    first, *rest = map(Image.fromarray, frames)
    file = encode(first, format, save_all=True, append_images=rest, duration=50)
    result = rasterd.post("pipeline", file, ops="invert,trim,pad:left=2,trim,invert").image
    for index, frame in enumerate(frames):
        result.seek(index)
        assert np.array_equal(result.convert("L"), frame[5:26, 3:33])


@pytest.mark.parametrize(
    ("ops", "words"),
    [
        ("gray,resize", ["step 2", "resize", "width"]),
        ("resize:width=5:fit=cover", ["cover", "height"]),
        ("resize:width=5:height=5:fit=contain:gravity=smart", ["smart", "cover"]),
        ("crop:width=31:height=5", ["crop", "do not fit", "30x20"]),
        ("crop:width=5:height=5:y=16", ["y=16", "30x20"]),
        ("crop:width=5:height=5:x=1:gravity=smart", ["smart"]),
        ("blur:sigma=101", ["sigma", "100"]),
        ("blur:sigma=1:region=1,2,3", ["region", "x,y,width,height"]),
        ("pixelate:region=30,0,5,5", ["region", "30x20"]),
        ("warp:matrix=1,2,3", ["6 or 9"]),
        ("warp:matrix=1,2,0,2,4,0", ["inverse"]),
        ("convolve:kernel=1,2,3,4", ["odd square"]),
        ("convolve:kernel=1:scale=0", ["scale"]),
        ("canny:aperture=4", ["3, 5 or 7"]),
        ("bilateral:sigma_space=75", ["sigma_space", "32", "diameter"]),
        ("blend", ["overlay"]),
        ("normalize:low=60:high=40", ["low", "high"]),
    ],
)
def test_errors_name_the_cause(rasterd, ops, words):
    detail = rasterd.post("pipeline", scene(30, 20), ops=ops).problem(400, "bad_request")
    assert all(word in detail for word in words), detail


@pytest.mark.parametrize(
    "ops",
    [
        "pad:left=100000:top=100000,resize:width=10",
        "resize:width=1000000:enlarge=true",
        "resize:width=1000000:height=1:fit=fill,rotate:angle=45",
        "resize:width=1:height=100000:fit=fill,resize:width=100000:height=1:fit=fill",
    ],
)
def test_max_pixels_holds_for_intermediates(rasterd, ops):
    assert "max_pixels" in rasterd.post("pipeline", scene(30, 20), ops=ops).problem(
        413, "too_large"
    )


def test_work_that_cannot_end_in_time_is_refused():
    ops = "resize:width=6000:enlarge=true," + ",".join(["bilateral:diameter=97"] * 31)
    with Daemon("cpu") as daemon:
        daemon.post("pipeline", scene(30, 20), ops=ops).problem(422, "too_expensive")


def test_the_plans_of_unlike_pages_share_one_limit(server):
    first, *rest = [Image.new("L", (9 + page % 2, 9)) for page in range(40)]
    file = encode(first, "TIFF", save_all=True, append_images=rest)
    ops = "resize:width=1000000:height=1:fit=fill,resize:width=999"
    assert "pages" in server.post("pipeline", file, ops=ops).problem(422, "too_expensive")
    assert server.post("resize", file, width=5).meta["outputs"][0]["frames"] == 40


@pytest.mark.parametrize("side", ["bottom", "right"])
def test_a_thin_image_costs_what_its_margins_do(side):
    """By its 8 million pixels alone, this would take under a second."""
    ops = ",".join([f"pad:{side}=1000000"] * 8 + ["dilate:radius=90"] * 24)
    with Daemon("cpu", "--request-timeout", 20) as daemon:
        thin = daemon.post("pipeline", scene(1, 1), ops=ops)
        assert "would take" in thin.problem(422, "too_expensive")


def test_a_long_step_gives_up_when_its_client_leaves():
    ops = "resize:width=1:height=1000000:fit=fill,bilateral:diameter=97"  # Minutes of work.
    with Daemon("cpu", "--workers", 1, "--request-timeout", 3600) as daemon:
        process = psutil.Process(daemon.process.pid)
        started = process.cpu_times().user
        with begin(daemon, whole(f"/v1/pipeline?ops={ops}", encode(scene(3, 3)))):
            wait_until(lambda: process.cpu_times().user > started + 0.5)
        wait_until(lambda: stats(daemon)["busy_workers"] == 0)
