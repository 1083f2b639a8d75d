"""HEIC by NVDEC, against libde265 in the same daemon."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from harness import CORPUS, Daemon, needs_corpus, scene
from heif_files import clap, grid, heif, imir, irot, item_of, nclx, numbers
from image_files import heic
from PIL import Image


def picture(width=256, height=192, seed=0, quality=60, **x265):
    """One 4:2:0 item, with these settings of x265."""
    settings = {f"x265:{name.replace('_', '-')}": str(value) for name, value in x265.items()}
    image = Image.fromarray(scene(width, height, seed=seed))
    options = {"quality": quality, "chroma": 420, "enc_params": {"preset": "fast"} | settings}
    return item_of(heic(image, tile_size=0, **options))


def tiled(width, height, side=192, seed=0):
    columns, rows = -(-width // side), -(-height // side)
    tiles = [picture(side, side, seed + i) for i in range(3)]
    return grid([tiles[i % 3] for i in range(columns * rows)], columns, width, height)


def copy(daemon, file, **params):
    return daemon.post("copy", file, format="pnm", **params)


def assert_as_on_the_host(daemon, file, decoder="nvdec"):
    reply = copy(daemon, file)
    assert (reply.meta["device"], reply.meta["input"]["decoder"]) == ("gpu", decoder)
    assert np.array_equal(reply.pixels, copy(daemon, file, device="cpu").pixels)


@needs_corpus
@pytest.mark.parametrize("name", ["iphone_11pro_grid.heic", "ph_arrow.heic"])
def test_iphone_photos(any_gpu, name):
    assert_as_on_the_host(any_gpu, (CORPUS / "heic" / name).read_bytes())


X265_SETTINGS = [
    {},
    {"quality": -1},
    {"quality": 5},
    {"wpp": 0, "sao": 0, "signhide": 0, "strong_intra_smoothing": 0},
    {"ctu": 16, "max_tu_size": 8, "aq_mode": 0},
    {"ctu": 32, "min_cu_size": 16, "qg_size": 16, "tu_intra_depth": 3},
    {"scaling_list": "default"},
    {"tskip": 1, "constrained_intra": 1, "cbqpoffs": -5, "crqpoffs": 7},
    {"deblock": "-3,4"},
    {"deblock": "false"},
    {"sar": "3:7", "overscan": "show", "chromaloc": 2, "display_window": "2,2,2,2"},
]


@pytest.mark.parametrize("settings", X265_SETTINGS, ids=str)
def test_coding_tools(any_gpu, settings):
    assert_as_on_the_host(any_gpu, heif("heic", picture(**settings)))


def test_scaling_lists_of_its_own(any_gpu, tmp_path):
    """Equal lists are coded as references to the first."""
    choose, lines = random.Random(1), []
    for side in (4, 8, 16, 32):
        for kind in ("INTRA", "INTER"):
            for plane in ("LUMA", "CHROMAU", "CHROMAV")[: 1 if side == 32 else 3]:
                if plane != "CHROMAV":
                    factors = [choose.randint(8, 60) for _ in range(min(side, 8) ** 2 + 1)]
                name = f"{kind}{side}X{side}_{plane}"
                lines += [f"{name} =", "".join(f"{each}," for each in factors[1:])]
                lines += [f"{name}_DC =", str(factors[0])] if side > 8 else []
    (tmp_path / "lists").write_text("\n".join(lines) + "\n")
    assert_as_on_the_host(any_gpu, heif("heic", picture(scaling_list=tmp_path / "lists")))


@pytest.mark.parametrize("size", [(144, 144), (330, 202), (1024, 152), (168, 1032), (2050, 1030)])
def test_sizes(any_gpu, size):
    assert_as_on_the_host(any_gpu, heif("heic", picture(*size)))


@pytest.mark.parametrize("mirror", [(), (imir(1),)], ids=["plain", "mirrored"])
@pytest.mark.parametrize("quarters", range(4))
def test_a_grid_is_cropped_and_turned(any_gpu, quarters, mirror):
    item = tiled(901, 500).plus(clap((901, 500), 33, 7, 801, 450), irot(quarters), *mirror)
    assert_as_on_the_host(any_gpu, heif("heic", item))


@pytest.mark.parametrize("tags", [nclx(1, False), nclx(9, primaries=12), nclx(8)], ids=bytes.hex)
def test_colours(any_gpu, tags):
    assert_as_on_the_host(any_gpu, heif("heic", picture().plus(tags)))


def test_large_tiles(any_gpu):
    assert_as_on_the_host(any_gpu, heif("heic", tiled(2100, 1000, side=1056)))


def test_as_an_overlay_too(any_gpu):
    files = heif("heic", tiled(500, 300)), heif("heic", picture(seed=5))
    on_gpu, on_cpu = (
        any_gpu.post("blend", *files, format="pnm", device=device) for device in ("gpu", "cpu")
    )
    assert on_gpu.meta["input"]["decoder"] == "nvdec"
    assert np.array_equal(on_gpu.pixels, on_cpu.pixels)


LEFT_TO_LIBDE265 = {
    "tiny": lambda: heif("heic", picture(64, 64)),
    "wide": lambda: heif("heic", picture(4104, 144)),
    "4:4:4": lambda: heic(Image.fromarray(scene(256, 192)), chroma=444),
    "gray": lambda: heic(Image.fromarray(scene(256, 192, 1))),
    "alpha": lambda: heic(Image.fromarray(scene(256, 192, 4))),
    "unlike tiles": lambda: heif("heic", grid([picture(), picture(sao=0)], 2, 512, 192)),
    "several slices": lambda: heif("heic", picture(slices=3, ctu=32)),
    "in pieces": lambda: heif("heic", picture(), pieces=3),
}


@pytest.mark.parametrize("kind", LEFT_TO_LIBDE265)
def test_what_is_left_to_libde265(any_gpu, kind):
    assert_as_on_the_host(any_gpu, LEFT_TO_LIBDE265[kind](), decoder="libde265")


def test_without_the_library(pytestconfig):
    if pytestconfig.getoption("device") == "gpu":
        pytest.skip("only the stand-in can hide the library")
    with Daemon("stand-in", env={"STAND_IN_LACKS_NVDEC": "1"}) as daemon:
        assert_as_on_the_host(daemon, heif("heic", picture()), decoder="libde265")


def units_of(item):
    units, data = [], item.data
    while data:
        size = int.from_bytes(data[:4], "big")
        units, data = [*units, data[4 : 4 + size]], data[4 + size :]
    return units


def with_units(item, units):
    return replace(item, data=b"".join(numbers("I", len(unit)) + unit for unit in units))


def cut_short(wpp):
    item = picture(wpp=wpp)
    return with_units(item, [unit[: len(unit) * 2 // 3] for unit in units_of(item)])


def without_slice(index):
    item = picture(slices=3, ctu=32)
    return with_units(item, [unit for i, unit in enumerate(units_of(item)) if i != index])


def with_start_code():
    (unit,) = units_of(item := picture(wpp=0))
    return with_units(item, [unit[:500] + b"\0\0\1" + unit])


DAMAGE = {
    "cut short": lambda: cut_short(wpp=0),
    "a wavefront cut short": lambda: cut_short(wpp=1),
    "ends early": lambda: replace(picture(wpp=0), data=picture(height=128, wpp=0).data),
    "a wavefront ends early": lambda: replace(picture(), data=picture(height=128).data),
    "ends late": lambda: replace(picture(wpp=0), data=picture(height=256, wpp=0).data),
    "no first slice": lambda: without_slice(0),
    "no middle slice": lambda: without_slice(1),
    "no last slice": lambda: without_slice(2),
    "a start code": with_start_code,
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_refused_and_shows_no_earlier_picture(any_gpu, kind):
    earlier, file = heif("heic", picture(seed=9)), heif("heic", DAMAGE[kind]())
    assert_as_on_the_host(any_gpu, earlier)
    copy(any_gpu, file).problem(422, "damaged_image")
    partial = copy(any_gpu, file, partial="true")
    assert partial.status == 422 or partial.meta["input"]["decoder"] == "libde265"
    assert_as_on_the_host(any_gpu, earlier)


def with_a_flipped_bit(file, seed):
    """Some such files are as valid as before, with other pixels."""
    choose, damaged = random.Random(seed), bytearray(file)
    damaged[choose.randrange(file.index(b"mdat") + 4, len(file))] ^= 1 << choose.randrange(8)
    return bytes(damaged)


def test_many_clients_of_which_some_send_damage(any_gpu):
    sound = [heif("heic", tiled(400, 300, side, seed=side)) for side in (144, 160, 192)]
    sound += [heif("heic", picture(wpp=0)), heif("heic", picture(1040, 144))]
    files = sound * 12 + [with_a_flipped_bit(sound[seed % 5], seed) for seed in range(40)]
    random.Random(1).shuffle(files)
    expected = {file: copy(any_gpu, file, device="cpu") for file in set(files)}
    assert sum(reply.status == 422 for reply in expected.values()) > 20

    with ThreadPoolExecutor(12) as clients:
        replies = list(clients.map(lambda file: copy(any_gpu, file), files))
    for file, reply in zip(files, replies, strict=True):
        assert reply.status == expected[file].status
        assert reply.status != 200 or reply.body == expected[file].body
        assert file not in sound or reply.meta["input"]["decoder"] == "nvdec"
