"""Files and requests that other image servers are reported to get wrong."""

import json
import zlib

import numpy as np
import pytest
from harness import encode, form, psnr, scene
from image_files import chunk
from PIL import Image, ImageDraw, ImageSequence

pytestmark = pytest.mark.stand_in


def without_checksums(header, stream, step):
    pieces = [chunk(b"IDAT", stream[at : at + step]) for at in range(0, len(stream), step)]
    return header + b"".join(piece[:-4] + bytes(4) for piece in pieces) + chunk(b"IEND", b"")


@pytest.mark.parametrize("step", [7, 100000])
def test_a_png_with_wrong_checksums_opens_if_no_pixel_is_lost(rasterd, step):
    picture = scene(150, 100)
    header = encode(picture)[:33]
    stream = bytearray(zlib.compress(b"".join(b"\0" + row.tobytes() for row in picture), 0))
    reply = rasterd.post("copy", without_checksums(header, bytes(stream), step))
    assert np.array_equal(reply.pixels, picture) and reply.meta["warnings"] == []
    stream[1000] ^= 1
    rasterd.post("copy", without_checksums(header, bytes(stream), step)).problem(
        422, "damaged_image"
    )


def test_apples_png_is_refused_by_name(server):
    file = encode(scene(9, 9, 4))
    file = file[:8] + chunk(b"CgBI", b"\x50\0\x20\2") + file[8:]
    assert "CgBI" in server.post("copy", file).problem(415, "unsupported_format")


def fax(dpi, orientation=1):
    page = Image.fromarray(scene(432, 270, 1) > 128)
    return page, encode(page, "TIFF", compression="group4", dpi=dpi, tiffinfo={274: orientation})


@pytest.mark.parametrize(
    ("dpi", "orientation", "size"),
    [
        ((204, 98), 1, (432, 562)),
        ((204, 196), 1, (432, 281)),
        ((100, 200), 1, (864, 270)),
        ((204, 98), 6, (562, 432)),
        ((300, 299), 1, (432, 270)),
    ],
)
def test_a_faxs_pixels_become_square(rasterd, dpi, orientation, size):
    _, file = fax(dpi, orientation)
    info = rasterd.post("info", file).json
    assert (info["width"], info["height"]) == size
    assert rasterd.post("copy", file, format="png").image.size == size
    small = rasterd.post("resize", file, width=100, metadata="keep").image
    assert small.size == (100, int(100 * size[1] / size[0] + 0.5))
    assert small.info["dpi"][0] == pytest.approx(small.info["dpi"][1], rel=0.01)


def test_a_fax_that_is_only_flipped_stays_a_fax(rasterd):
    page, file = fax((204, 98))
    image = rasterd.post("flip", file).image
    assert image.info["dpi"] == (204, 98)
    assert np.array_equal(image.convert("L"), np.asarray(page.convert("L"))[:, ::-1])


def test_a_fax_that_colors_turns_into_a_png_gets_square_pixels(rasterd):
    _, file = fax((204, 98))
    image = rasterd.post("copy", file, colors=2).image
    assert (image.format, image.size) == ("PNG", rasterd.post("pad", file).image.size)


def test_a_high_quality_keeps_all_the_chroma(rasterd):
    page = Image.new("RGB", (240, 60), "blue")
    ImageDraw.Draw(page).text((4, 4), "Red text on blue\n" * 3, "red")

    def result(**params):
        return rasterd.post("copy", encode(page), format="jpeg", **params)

    assert (
        psnr(result(quality=95).pixels, page)
        > 37
        > 28
        > psnr(result(quality=95, subsampling=420).pixels, page)
    )
    assert result(quality=90).body == result(quality=90, subsampling=444).body
    assert result(quality=89).body == result(quality=89, subsampling=420).body


@pytest.mark.parametrize("source", ["GIF", "PNG", "WEBP"])
@pytest.mark.parametrize("format", ["webp", "gif"])
def test_short_delays_are_played_as_browsers_play_them(server, source, format):
    first, *rest = (Image.new("RGB", (9, 9), (50 * i, 0, 0)) for i in range(4))
    file = encode(first, source, save_all=True, append_images=rest, duration=[10, 0, 20, 10])
    frames = ImageSequence.Iterator(server.post("copy", file, format=format).image)
    assert [(frame.load(), frame.info["duration"])[1] for frame in frames] == [100, 100, 20, 100]


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("quality", {"format": "png", "quality": 50}),
        ("quality", {"format": "webp", "lossless": True, "quality": 50}),
        ("lossless", {"format": "jpeg", "lossless": True}),
        ("progressive", {"format": "png", "progressive": True}),
        ("subsampling", {"format": "webp", "subsampling": 444}),
        ("effort", {"format": "bmp", "effort": "best"}),
        ("depth", {"format": "jpeg", "depth": 16}),
        ("depth", {"format": "auto", "depth": 16}),
        (None, {"format": "png", "lossless": True, "progressive": False, "depth": 8}),
        (None, {"format": "jpeg", "quality": 50, "progressive": True, "subsampling": 422}),
    ],
)
def test_an_option_without_effect_is_warned_of(server, name, params):
    warnings = server.post("copy", scene(9, 9), **params).meta["warnings"]
    assert [text.split()[0] for text in warnings] == ([name] if name else [])


def test_an_option_for_all_outputs_needs_to_suit_only_one(server):
    spec = {"quality": 50, "outputs": [{"format": "png"}, {"format": "jpeg"}]}
    body, headers = form(image=encode(scene(9, 9)), spec=json.dumps(spec))
    assert server.request("POST", "/v1/pipeline?reply=json", body, headers).json["warnings"] == []
