"""How HEIC and AVIF files arrange their pictures. Each input is built box by box."""

import functools
import itertools
from dataclasses import replace

import numpy as np
import pytest
from harness import Daemon, encode, largest_difference, scene
from heif_files import (
    ALPHA,
    DEPTH,
    Item,
    auxiliary,
    box,
    brands,
    clap,
    coded,
    grid,
    heif,
    imir,
    irot,
    ispe,
    nclx,
    numbers,
    tiles_of,
)
from image_files import DISPLAY_P3, decoded, exif, matrix_profile, rgba, through_lcms
from PIL import Image

PHOTO, MASK = scene(192, 128), scene(192, 128, 1, seed=1) | 1
WITH_ALPHA = np.dstack([PHOTO, MASK])
both_formats = pytest.mark.parametrize("format", ["avif", "heic"])


@functools.cache
def photo(format):
    return coded(format, PHOTO)


@functools.cache
def photo_tiles(format):
    return tiles_of(format, PHOTO)


@functools.cache
def mask(format):
    return coded(format, MASK)


def as_alpha(item, *pictures):
    return item.plus(auxiliary(ALPHA), auxl=pictures)


def assert_shows(server, file, expected, within=0, **params):
    reply = decoded(server, file, **params)
    assert len(reply.image.getbands()) == expected.shape[2]
    assert largest_difference(reply.pixels, expected) <= within


@both_formats
@pytest.mark.parametrize(
    "storage",
    [{}, {"in_idat": True}, {"pieces": 3}, {"in_idat": True, "pieces": 2}, {"large": True}],
    ids=str,
)
def test_ways_to_store_a_grid(server, format, storage):
    """The tiles' ids run against their order, and the last row and column reach beyond it."""
    file = heif(format, grid(photo_tiles(format), 3, 171, 99), **storage)
    assert_shows(server, file, PHOTO[:99, :171])


@both_formats
@pytest.mark.parametrize("kind", [b"meta", b"mdat"])
def test_the_last_box_may_have_size_zero(server, format, kind):
    file = heif(format, photo(format), in_idat=kind == b"meta")
    at = file.index(kind)
    assert_shows(server, file[: at - 4] + bytes(4) + file[at:], PHOTO)


@both_formats
def test_a_tile_may_be_used_twice(server, format):
    file = heif(format, grid(photo_tiles(format)[:1] * 2, 2, 128, 64))
    assert_shows(server, file, np.tile(PHOTO[:64, :64], (1, 2, 1)))


def transformed(pixels, steps):
    """The properties for the steps, and what they make of the pixels."""
    properties = []
    for step in steps:
        if step == "crop":
            properties.append(clap(pixels.shape[1::-1], 13, 5, 91, 100))
            pixels = pixels[5:105, 13:104]
        elif step in ("flip", "mirror"):
            properties.append(imir(step == "mirror"))
            pixels = np.flip(pixels, int(step == "mirror"))
        else:
            properties.append(irot(step))
            pixels = np.rot90(pixels, step)
    return properties, pixels


@both_formats
@pytest.mark.parametrize(
    "steps",
    [*itertools.permutations(["crop", 1, "mirror"]), ("crop", 2), (3, "crop"), (3, "flip")],
    ids=str,
)
def test_transforms_apply_in_their_stated_order(server, format, steps):
    properties, expected = transformed(WITH_ALPHA, steps)
    picture = grid(photo_tiles(format), 3, 192, 128).plus(*properties)
    assert_shows(server, heif(format, picture, as_alpha(mask(format), picture)), expected)


@both_formats
def test_a_derived_picture_adds_its_transforms_to_its_source(server, format):
    properties, expected = transformed(WITH_ALPHA, [1, "crop", "flip"])
    source = photo(format).plus(properties[0])
    derived = Item(b"iden", b"", (ispe(128, 192), *properties[1:]), {"dimg": [source]})
    assert_shows(server, heif(format, derived, as_alpha(mask(format), source)), expected)


@pytest.mark.parametrize(("format", "orientation"), [("avif", 6), ("heic", 1)])
def test_what_info_and_autorotate_make_of_a_turn(server, format, orientation):
    properties, _ = transformed(PHOTO, ["crop", 3])
    file = heif(format, photo(format).plus(*properties))
    info = server.request("POST", "/v1/info", file).json
    assert (info["width"], info["height"], info["orientation"]) == (100, 91, orientation)
    stored = PHOTO[5:105, 13:104] if format == "avif" else PHOTO
    assert_shows(server, file, stored, autorotate=False)


@both_formats
@pytest.mark.parametrize(
    "ignored", [box(b"pasp", numbers("II", 2, 1)), clap((192, 128), 150, 0, 100, 100)]
)
def test_what_browsers_ignore(server, format, ignored):
    assert_shows(server, heif(format, photo(format).plus(ignored)), PHOTO)


@both_formats
def test_alpha_as_a_grid(server, format):
    picture = photo(format)
    alpha = as_alpha(grid(tiles_of(format, MASK), 3, 192, 128), picture)
    assert_shows(server, heif(format, picture, alpha), WITH_ALPHA)


@both_formats
def test_alpha_for_each_tile(server, format):
    tiles = photo_tiles(format)
    alphas = [as_alpha(*pair) for pair in zip(tiles_of(format, MASK), tiles, strict=True)]
    expected = WITH_ALPHA.copy()
    expected[:64, :64, 3] = 255
    assert_shows(server, heif(format, grid(tiles, 3, 192, 128), *alphas[1:]), expected)


@both_formats
@pytest.mark.parametrize("way", ["repeats the turn", "is stored upright", "has half the size"])
def test_alpha_of_a_turned_picture(server, format, way):
    ramp = np.tile(np.arange(30, 222, dtype=np.uint8), (128, 1))
    picture = photo(format).plus(irot(1))
    alpha = {
        "repeats the turn": lambda: coded(format, ramp).plus(irot(1)),
        "is stored upright": lambda: coded(format, np.rot90(ramp)).plus(irot(0)),
        "has half the size": lambda: coded(format, ramp[::2, ::2]),
    }[way]()
    file = heif(format, picture, as_alpha(alpha, picture))
    assert_shows(server, file, np.rot90(np.dstack([PHOTO, ramp])), within=int("half" in way))


@both_formats
def test_premultiplied_alpha(server, format):
    alpha = coded(format, MASK | 128).plus(auxiliary(ALPHA))
    straight = np.dstack([PHOTO, MASK | 128])
    stored = np.asarray(Image.fromarray(straight).convert("RGBa"))[..., :3].copy()
    picture = coded(format, stored).plus(prem=[alpha])
    alpha.refers = {"auxl": [picture]}
    assert_shows(server, heif(format, picture), straight, within=1)


@both_formats
@pytest.mark.parametrize("urn", [DEPTH, b"urn:mpeg:hevc:2015:auxid:2", ALPHA + b"bet"])
def test_other_auxiliary_pictures_are_not_alpha(server, format, urn):
    other = mask(format).plus(auxiliary(urn), auxl=[photo(format)])
    assert_shows(server, heif(format, photo(format), other), PHOTO)


@both_formats
@pytest.mark.parametrize("primary", ["picture", "tmap"])
def test_the_layout_of_ios_18(server, format, primary):
    """A gain map, alpha and metadata each refer both to the picture and to its HDR rendition."""
    picture = grid(photo_tiles(format), 3, 192, 128).plus(irot(3))
    gain_map = mask(format).plus(auxiliary(b"urn:com:apple:photo:2020:aux:hdrgainmap"))
    hdr = Item(b"tmap", bytes(62), (ispe(128, 192), nclx(9, True, 9, 16)))
    hdr.refers = {"dimg": [picture, gain_map]}
    gain_map.refers = {"auxl": [picture, hdr]}
    tags = Item(b"Exif", numbers("I", 6) + exif(6), refers={"cdsc": [hdr, picture]})
    xmp = Item(b"mime", b"<x>kept</x>", refers=tags.refers, mime=b"application/rdf+xml\0")
    of_gain_map = replace(xmp, data=b"<x>gain</x>", refers={"cdsc": [gain_map]})
    first = [picture, hdr] if primary == "picture" else [hdr, picture]
    file = heif(format, *first, of_gain_map, tags, xmp, as_alpha(mask(format), hdr, picture))

    assert_shows(server, file, np.rot90(WITH_ALPHA, 3))
    assert server.request("POST", "/v1/info", file).json["width"] == 128
    kept = server.post("copy", file, format="webp", metadata="keep").image
    assert kept.info["xmp"] == b"<x>kept</x>" and kept.getexif()[0x0112] == 1


def test_metadata_that_cannot_be_read_is_named(server):
    xmp = Item(b"mime", b"?", (), {"cdsc": [photo("avif")]}, b"application/rdf+xml\0deflate\0")
    reply = server.post("copy", heif("avif", photo("avif"), xmp), metadata="keep")
    assert "XMP" in reply.meta["warnings"][0]


@both_formats
@pytest.mark.parametrize("holder", ["grid", "tiles"])
def test_a_profile_on_a_grid_or_on_its_tiles(server, format, holder):
    profile = matrix_profile("P3", DISPLAY_P3)
    on_grid, on_tiles = ([box(b"colr", b"prof", profile)], [])[:: 1 if holder == "grid" else -1]
    picture = grid([tile.plus(*on_tiles) for tile in photo_tiles(format)], 3, 192, 128)
    expected = np.asarray(through_lcms(Image.fromarray(PHOTO), profile), int)
    pixels = decoded(server, heif(format, picture.plus(*on_grid))).pixels
    assert np.abs(pixels - expected).mean() < 1 < np.abs(PHOTO - expected).mean() / 4


@both_formats
def test_the_nclx_of_a_grid_outranks_that_of_its_tiles(server, format):
    tiles = [tile.plus(nclx(1, False, 9, 16)) for tile in photo_tiles(format)]
    assert_shows(server, heif(format, grid(tiles, 3, 192, 128).plus(nclx(0))), PHOTO)


@both_formats
def test_an_overlay(server, format):
    opaque, translucent = photo_tiles(format)[0], photo(format)
    layout = numbers("BB4HHH4h", 0, 0, 0xFFFF, 0x8080, 0, 0xFFFF, 200, 100, -10, 50, 30, -7)
    overlay = Item(b"iovl", layout, (ispe(200, 100), irot(1)), {"dimg": [opaque, translucent]})
    expected = Image.new("RGBA", (200, 100), (255, 128, 0, 255))
    expected.paste(Image.fromarray(PHOTO[:64, :64]), (-10, 50))
    expected.alpha_composite(Image.fromarray(WITH_ALPHA), (30, 0), (0, 7))
    file = heif(format, overlay, as_alpha(mask(format), translucent))
    assert_shows(server, file, np.rot90(rgba(expected)[..., :3]), within=1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"kind": b"avc1"}, "AVC"),
        ({"kind": b"vvc1"}, "VVC"),
        ({"kind": b"jpeg"}, "JPEG"),
        ({"kind": b"unci"}, "uncompressed"),
        ({"kind": b"ab\n\xff"}, "'ab??'"),
        ({"protection": 1}, "encrypted"),
        ({"properties": (ispe(64, 64), box(b"warp"))}, "essential property 'warp'"),
        ({"refers": {"pred": [Item(b"hvc1")]}}, "predicted"),
    ],
)
@pytest.mark.parametrize("in_grid", [False, True])
def test_what_we_cannot_read_is_not_called_damaged(server, change, cause, in_grid):
    item = replace(photo("heic"), **change)
    file = heif("heic", grid([item], 1, 64, 64) if in_grid else item)
    for route in ("/v1/info", "/v1/copy"):
        assert cause in server.request("POST", route, file).problem(415, "unsupported_format")


def test_a_minimized_header_is_named(server):
    reply = server.post("copy", brands("avif") + box(b"mini", bytes(40)))
    assert "minimized" in reply.problem(415, "unsupported_format")


def test_brands_do_not_get_round_input_formats(server):
    file = heif("avif", photo("heic"))
    assert_shows(server, file, PHOTO)
    with Daemon("cpu", "--input-formats", "avif") as daemon:
        assert "HEVC" in daemon.post("copy", file).problem(415, "unsupported_format")


@both_formats
def test_a_bitstream_far_larger_than_its_container_says_is_refused_unread(server, format):
    file = heif(format, photo(format).sized(16, 16))
    assert "differ in size" in server.request("POST", "/v1/info", file).problem(
        422, "damaged_image"
    )


@both_formats
def test_max_pixels_counts_what_is_cropped_away(server, format):
    huge = photo(format).sized(30_000, 30_000).plus(clap((30_000, 30_000), 0, 0, 8, 8))
    assert "max_pixels" in server.post("copy", heif(format, huge)).problem(413, "too_large")


@both_formats
@pytest.mark.parametrize("fault", ["too few", "too small", "unlike", "circular"])
def test_faulty_grids(server, format, fault):
    tiles = photo_tiles(format)
    picture = grid(tiles, 3, 200 if fault == "too small" else 192, 128)
    picture.refers["dimg"] = {
        "too few": tiles[:5],
        "too small": tiles,
        "unlike": [*tiles[:5], photo(format)],
        "circular": [picture] * 6,
    }[fault]
    assert "crash" not in server.post("copy", heif(format, picture)).problem(422, "damaged_image")


def test_grids_of_grids_cannot_multiply_without_end(server):
    picture = coded("avif", np.zeros((8, 8), np.uint8))
    for side in (64, 512, 4096, 4096):
        picture = grid([picture] * 64, 8, side, side)
    assert "parts" in server.post("copy", heif("avif", picture)).problem(413, "too_large")


def test_hevc_that_ends_early_is_refused_unless_partial(server):
    whole = photo("heic")
    unit = whole.data[4 : len(whole.data) // 2]
    file = heif("heic", replace(whole, data=numbers("I", len(unit)) + unit))
    server.post("copy", file).problem(422, "damaged_image")
    reply = decoded(server, file, partial=True)
    assert "partial" in reply.meta["warnings"][0]
    assert largest_difference(reply.pixels[:32], PHOTO[:32]) == 0


def test_replies_name_the_decoder(server):
    for file, name in [(encode(PHOTO, "AVIF"), "dav1d"), (heif("heic", photo("heic")), "libde265")]:
        assert decoded(server, file).meta["input"]["decoder"] == name
