"""Whole requests drawn from a seed: the file, an overlay, the operations and the outputs."""

import json
import random
from dataclasses import dataclass

import numpy as np
from harness import encode, form, scene
from image_files import DISPLAY_P3, exif, matrix_profile, png16, table_profile
from PIL import Image

GRAVITIES = ["northwest", "north", "east", "center", "southwest", "southeast"]


def color(dice):
    return dice.randbytes(dice.choice([3, 4])).hex()


def place(dice):
    return {"gravity": dice.choice(GRAVITIES), "x": dice.randint(-9, 20), "y": dice.randint(-9, 20)}


def box(dice):
    return {"width": dice.randint(1, 150), "height": dice.randint(1, 150)}


def region(dice):
    return dice.choice([None, [dice.randint(0, 20), dice.randint(0, 20), 40, 25]])


# A small change in these operations' input makes a small change in their result.
SMOOTH_OPERATIONS = {
    "copy": lambda dice: {},
    "resize": lambda dice: (
        box(dice)
        | {
            "fit": dice.choice(["inside", "cover", "contain", "fill"]),
            "filter": dice.choice(["lanczos3", "lanczos3", "bicubic", "bilinear", "box"]),
        }
        | dice.choice(
            [{}, {}, {"antialias": False, "filter": dice.choice(["bilinear", "bicubic"])}]
        )
    ),
    "crop": lambda dice: (
        box(dice)
        | dice.choice([{"gravity": dice.choice(GRAVITIES)}, {"focus": [dice.random(), 0.3]}])
    ),
    "pad": lambda dice: {side: dice.randint(0, 12) for side in ["top", "right", "bottom", "left"]},
    "round": lambda dice: {"radius": dice.choice([None, dice.uniform(0, 60)])},
    "flip": lambda dice: {"direction": dice.choice(["horizontal", "vertical"])},
    "rotate": lambda dice: {"angle": dice.choice([90, 180, 270, dice.uniform(-60, 60)])},
    "warp": lambda dice: {"matrix": [1, dice.uniform(-0.3, 0.3), 2, dice.uniform(-0.3, 0.3), 1, 0]},
    "gray": lambda dice: {},
    "invert": lambda dice: {},
    "adjust": lambda dice: {"saturation": dice.uniform(0, 2), "hue": dice.uniform(-90, 90)},
    "flatten": lambda dice: {},
    "blur": lambda dice: {"sigma": dice.uniform(0.3, 9), "region": region(dice)},
    "pixelate": lambda dice: {"size": dice.randint(1, 20), "region": region(dice)},
    "blend": lambda dice: (
        place(dice)
        | {
            "opacity": dice.random(),
            "mode": dice.choice(["over", "multiply", "screen", "mask"]),
            "tile": dice.random() < 0.3,
            "scale": dice.choice([None, dice.uniform(0.1, 1.2)]),
        }
    ),
    "text": lambda dice: (
        place(dice)
        | {"text": "Ab ĳ \U0001f600"[: dice.randint(1, 6)], "color": color(dice)}
        | dice.choice([{}, {"box": color(dice), "padding": 3, "width": 40, "font": "Bold"}])
    ),
}
OPERATIONS = SMOOTH_OPERATIONS | {
    "trim": lambda dice: {"threshold": dice.randint(0, 120)},
    "normalize": lambda dice: {"low": dice.uniform(0, 10), "high": dice.uniform(80, 100)},
    "equalize": lambda dice: {},
    "threshold": lambda dice: {"level": dice.choice([None, dice.randint(60, 200)])},
    "sharpen": lambda dice: {"sigma": dice.uniform(0.3, 3), "amount": dice.uniform(0, 3)},
    "bilateral": lambda dice: {"sigma_space": dice.uniform(0.5, 3)},
    "median": lambda dice: {"radius": dice.randint(1, 5)},
    "erode": lambda dice: {"radius": dice.randint(1, 6)},
    "dilate": lambda dice: {"radius": dice.randint(1, 6)},
    "convolve": lambda dice: {"kernel": [dice.randint(-3, 5) for _ in range(9)]},
    "sobel": lambda dice: {},
    "canny": lambda dice: {"low": dice.randint(10, 80), "l2": dice.random() < 0.5},
}


def pictures(dice, count, channels, same_size=True):
    def size():
        return dice.choice([dice.randint(1, 20), dice.randint(20, 260), dice.randint(20, 260)])

    first = size(), size()
    sizes = [first if same_size else (size(), size()) for _ in range(count)]
    return [Image.fromarray(scene(*each, channels, dice.getrandbits(32))) for each in sizes]


def tags(dice, channels):
    profiles = [None, None, matrix_profile("P3", DISPLAY_P3), table_profile(b"RGB ")]
    profile = dice.choice(profiles) if channels >= 3 else None
    return {"exif": exif(dice.choice([1, dice.randint(1, 8)])), "icc_profile": profile}


def jpeg(dice):
    channels = dice.choice([1, 3, 3, 3])
    return encode(
        *pictures(dice, 1, channels),
        "JPEG",
        quality=dice.randint(40, 98),
        subsampling=dice.randint(0, 2),
        progressive=dice.random() < 0.25,
        restart_marker_rows=dice.choice([0, 0, 1]),
        **tags(dice, channels),
    )


def png(dice):
    channels = dice.randint(1, 4)
    (picture,) = pictures(dice, 1, channels)
    if dice.random() < 0.15:
        return png16(np.atleast_3d(picture).astype(np.uint16) * 251)
    if channels >= 3 and dice.random() < 0.2:
        picture = picture.quantize(dice.randint(2, 256))
    return encode(picture, compress_level=dice.randint(0, 9), **tags(dice, channels))


def other_still(dice):
    return encode(*pictures(dice, 1, 3), dice.choice(["WEBP", "BMP", "TGA", "PPM", "GIF", "TIFF"]))


def several_frames(dice):
    format = dice.choice(["GIF", "WEBP", "PNG", "TIFF"])
    same_size = format != "TIFF" or dice.random() < 0.5
    first, *rest = pictures(dice, dice.randint(2, 4), dice.choice([3, 4]), same_size)
    return encode(first, format, save_all=True, append_images=rest, duration=70, method=0)


def file(dice):
    return dice.choice([jpeg, jpeg, png, other_still, several_frames, several_frames])(dice)


def chain(dice, names):
    chosen = dice.choices(names, k=dice.randint(0, 2))
    return [{"op": name} | OPERATIONS[name](dice) for name in chosen]


def output(dice, names):
    format = dice.choice([*["jpeg", "webp", "png"] * 3, "gif", "gif", "tiff", "bmp"])
    options = {"ops": chain(dice, names), "format": format}
    if format == "webp" and dice.random() < 0.3:
        options["lossless"] = True
    elif format in {"jpeg", "webp"}:
        options["quality"] = dice.randint(50, 100)
    if dice.random() < 0.15:
        options["effort"] = dice.choice(["fast", "best"])
    if format == "jpeg":
        options["subsampling"] = dice.choice([None, "420", "422", "444"])
        options["progressive"] = dice.random() < 0.15
    if format in {"png", "gif"} and dice.random() < 0.2:
        options["colors"] = dice.randint(64, 256)
    elif format in {"png", "tiff"}:
        options["depth"] = 8  # ops/test_deep.py compares deep results, which Pillow cannot read.
    return options


@dataclass
class Request:
    files: dict
    spec: dict
    may_shrink_jpeg: bool  # The devices' decoders then differ a little.

    def send(self, daemon, device, **changes):
        """The `changes` replace all of each output's options."""
        outputs = [{"ops": each["ops"]} | (changes or each) for each in self.spec["outputs"]]
        body, headers = form(**self.files, spec=json.dumps(self.spec | {"outputs": outputs}))
        return daemon.request("POST", f"/v1/pipeline?device={device}&reply=json", body, headers)


def random_request(seed):
    dice = random.Random(seed)
    files = {"image": file(dice)}
    is_jpeg = files["image"].startswith(b"\xff\xd8")
    may_shrink_jpeg = is_jpeg and dice.random() < 0.5
    if may_shrink_jpeg:
        names = [*SMOOTH_OPERATIONS, *["resize"] * 8]
    else:
        names = [name for name in OPERATIONS if not (is_jpeg and name == "resize")]

    trunk, outputs = chain(dice, names), [output(dice, names) for _ in range(dice.randint(1, 4))]
    chains = [trunk, *(each["ops"] for each in outputs)]
    if any(step["op"] == "blend" for steps in chains for step in steps):
        files["overlay"] = file(dice)
    spec = {"ops": trunk, "outputs": outputs, "background": dice.choice([None, color(dice)])}
    if dice.random() < 0.05:
        files["image"] = files["image"][: len(files["image"]) * 4 // 5]
        spec["partial"] = dice.random() < 0.5
    return Request(files, spec, may_shrink_jpeg)
