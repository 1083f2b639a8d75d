"""Random URLs, each on two sources that must give the same picture."""

import os
import random

import numpy as np
import pytest
from harness import encode, largest_difference, scene
from PIL import Image
from shop import Shop

COUNT = int(os.environ.get("TEST_RANDOM_URLS", 150))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "mark.png").write_bytes(encode(scene(21, 9, 4)))
    with Shop(folder, "--watermark", folder / "mark.png") as daemon:
        yield daemon


def random_options(dice):
    def side():
        return dice.choice([0, 1, dice.randint(2, 60), dice.randint(2, 160)])

    def gravity():
        compass = dice.choice(["ce", "no", "so", "ea", "we", "noea", "nowe", "soea", "sowe"])
        return dice.choice([compass, f"{compass}:{dice.randint(-9, 9)}:0.2", "fp:0.3:0.9"])

    kind = dice.choice(["fit", "fill", "fill-down", "force", "auto"])
    optional = [
        *("el:1", f"g:{gravity()}", f"c:{side()}:{dice.choice([side(), 0.5])}:{gravity()}"),
        *(f"ex:1:{gravity()}", f"exar:1:{gravity()}", f"pd:{side()}:3", f"mrd:{side()}"),
        *(f"mw:{side()}", f"mh:{side()}", f"z:{dice.choice(['0.5', '1.5', '2:0.7'])}"),
        *(f"dpr:{dice.choice([0.5, 1.5, 2])}", f"rot:{dice.choice([90, 180, 270])}", "fl:1"),
        *("bg:f80", "bl:1", "pix:3", f"wm:0.7:{dice.choice(['re:2:3', 'soea:2:2:0.3', 'ce'])}"),
    ]
    return "/".join([f"rs:{kind}:{side()}:{side()}", *dice.sample(optional, dice.randint(0, 5))])


def compare(shop, seed, disguise, extra=""):
    """`disguise` makes a file that is the given pixels once it is upright and `extra` has run."""
    dice = random.Random(seed)
    for _ in range(COUNT):
        size = dice.randint(12, 90), dice.randint(12, 90)
        pixels = scene(*size, dice.choice([1, 3, 4]), dice.randrange(99)) // 2 + 1
        options = random_options(dice)
        plain = shop.get(options, shop.add("plain.png", encode(pixels)))
        other = shop.get(options + extra, shop.add("other.png", disguise(dice, pixels)))
        assert {plain.status, other.status} == {200}, (options, size, other.body[:300])
        assert other.image.size == plain.image.size, (options, size)
        on_white = [Image.new("RGBA", plain.image.size, "white") for _ in range(2)]
        for canvas, reply in zip(on_white, [plain, other], strict=True):
            canvas.alpha_composite(reply.image.convert("RGBA"))
        assert largest_difference(*on_white) <= 3, (options, size)


def test_a_turned_source_gives_what_an_upright_one_does(shop):
    def turned(dice, pixels):
        orientation, turns = dice.choice([(3, 2), (6, 1), (8, 3)])
        exif = Image.Exif()
        exif[0x0112] = orientation
        return encode(np.rot90(pixels, turns), exif=exif)

    compare(shop, 1, turned)


def test_a_trimmed_source_gives_what_its_content_does(shop):
    def framed(dice, pixels):
        borders = [(dice.randint(1, 80), dice.randint(0, 80)) for _ in range(2)]
        return encode(np.pad(pixels, [*borders, (0, 0)][: pixels.ndim], constant_values=255))

    compare(shop, 2, framed, "/t:10")
