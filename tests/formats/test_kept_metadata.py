"""What metadata=keep carries beside EXIF and XMP, and that it names whatever it loses."""

import io
import struct
from functools import partial
from xml.dom import minidom

import numpy as np
import pytest
from harness import encode, scene
from image_files import heic
from PIL import Image, IptcImagePlugin, PngImagePlugin, TiffImagePlugin, TiffTags

PHOTO = scene(48, 32)
IPTC = b"\x1c\x02\x74\x00\x0e(c) Example Co"
DETAILS, TAKEN, ZONE, IPTC_TAG = 0x8769, 0x9003, 0x9011, 33723


def keep(daemon, file, **params):
    return daemon.post("copy", file, metadata="keep", **params)


def with_segment(marker, content, **options):
    file = encode(PHOTO, "JPEG", **options)
    return file[:2] + struct.pack(">BBH", 255, marker, len(content) + 2) + content + file[2:]


def resource(number, data):
    return b"8BIM" + struct.pack(">HHI", number, 0, len(data)) + data + bytes(len(data) % 2)


def with_iptc(source):
    if source == "jpeg":
        return with_segment(
            0xED, b"Photoshop 3.0\0" + resource(0x425, b"x") + resource(0x404, IPTC)
        )
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    if source == "tiff":
        tags[IPTC_TAG], tags.tagtype[IPTC_TAG] = IPTC, TiffTags.UNDEFINED
    else:
        tags[34377] = resource(0x404, IPTC)
    return encode(PHOTO, "TIFF", tiffinfo=tags)


@pytest.mark.stand_in
@pytest.mark.parametrize("format", ["jpeg", "png", "tiff"])
@pytest.mark.parametrize("source", ["JPEG", "PNG", "TIFF", "BMP"])
def test_the_density_is_kept_only_if_asked(rasterd, source, format):
    file = encode(PHOTO, source, dpi=(300, 300))
    reply = keep(rasterd, file, format=format)
    assert reply.image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert reply.meta["warnings"] == []
    assert rasterd.post("info", file).json["dpi"] == 300
    assert rasterd.post("info", rasterd.post("copy", file, format=format).body).json["dpi"] is None


def test_the_density_turns_with_the_picture(server):
    exif = Image.Exif()
    exif[0x112] = 6
    assert keep(server, encode(PHOTO, "JPEG", dpi=(300, 200), exif=exif)).image.info["dpi"] == (
        200,
        300,
    )


@pytest.mark.parametrize("source", ["jpeg", "tiff", "photoshop's tiff"])
def test_iptc_is_kept_only_if_asked(server, source):
    file = with_iptc(source)
    for format in ["jpeg", "tiff"]:
        reply = keep(server, file, format=format)
        assert IptcImagePlugin.getiptcinfo(reply.image) == {(2, 116): b"(c) Example Co"}
        assert reply.meta["warnings"] == []
        assert b"Example" not in server.post("copy", file, format=format).body
    text = keep(server, file, format="png").image.text["Raw profile type iptc"]
    assert text.split() == ["iptc", str(len(IPTC)), IPTC.hex()]


def test_text_and_comments_are_kept_only_if_asked(server):
    text = PngImagePlugin.PngInfo()
    text.add_text("Title", "plain")
    text.add_text("Description", "packed " * 9, zip=True)
    text.add_itxt("Author", "Zoë 山田")
    file = encode(PHOTO, pnginfo=text)
    assert keep(server, file).image.text == Image.open(io.BytesIO(file)).text
    assert server.post("copy", file).image.text == {}
    assert keep(server, file, format="jpeg").meta["warnings"] == [
        "not carried over to jpeg: PNG text"
    ]

    for image in [Image.fromarray(PHOTO), Image.fromarray(PHOTO).convert("CMYK")]:
        file = encode(image, "JPEG", comment="Zoë".encode())
        assert keep(server, file).image.info["comment"] == "Zoë".encode()
        assert keep(server, file, format="png").image.text == {"Comment": "Zoë"}


@pytest.mark.parametrize("endian", "<>")
def test_a_tiff_holds_exif_beside_its_pages(server, endian):
    exif = Image.Exif()
    exif.endian = endian
    exif.update({0x13B: "An artist", DETAILS: {TAKEN: "2020:02:02 20:20:20"}})
    frames = [Image.fromarray(scene(48, 32, seed=seed)) for seed in range(2)]
    file = encode(
        frames[0], "WEBP", save_all=True, append_images=frames[1:], lossless=True, exif=exif
    )
    image = keep(server, keep(server, file, format="tiff", depth=16).body, depth=8).image
    assert image.getexif()[0x13B] == "An artist"
    assert image.getexif().get_ifd(DETAILS)[TAKEN] == "2020:02:02 20:20:20"
    for index, frame in enumerate(frames):
        image.seek(index)
        assert np.array_equal(image.convert("RGB"), frame)


@pytest.mark.parametrize(
    ("attributes", "elements"),
    [
        ('hdrgm:Version="1.0"', "<Container:Directory><Item>GainMap</Item></Container:Directory>"),
        ("hdrgm:Version = '1.0'", "<Container:Directory Semantic='GainMap'/>"),
        ("", "<hdrgm:Version>1.0</hdrgm:Version>"),
    ],
)
def test_xmp_lists_no_gain_map_that_is_gone(server, attributes, elements):
    names = " ".join(f'xmlns:{name}="urn:{name}"' for name in ["hdrgm", "Container", "dc"])
    xmp = f"<Description {names} {attributes} dc:a='b'>{elements}<dc:c>d</dc:c></Description>"
    reply = keep(server, encode(PHOTO, "JPEG", xmp=xmp.encode()))
    kept = reply.image.info["xmp"]
    assert b"hdrgm" not in kept and b"GainMap" not in kept
    root = minidom.parseString(kept).documentElement
    assert root.getAttribute("dc:a") == "b" and [n.tagName for n in root.childNodes] == ["dc:c"]
    assert "gain map" in reply.meta["warnings"][0]


def test_each_loss_is_named(server):
    turned = Image.Exif()
    turned.update({0x112: 6, DETAILS: {0x927C: b"a maker's notes"}})
    for file, params, name in [
        (with_iptc("jpeg"), {"format": "webp"}, "IPTC"),
        (encode(PHOTO, dpi=(300, 300)), {"format": "webp"}, "density"),
        (encode(PHOTO, "GIF", comment="text"), {}, "comment"),
        (encode(PHOTO, "JPEG", exif=turned), {}, "maker notes"),
        (encode(PHOTO, "JPEG", exif=turned), {"autorotate": False}, "orientation"),
        (with_segment(0xE1, b"http://ns.adobe.com/xmp/extension/\0more"), {}, "extended XMP"),
        (with_segment(0xED, b"Photoshop 3.0\0" + resource(0x7D0, b"a path")), {}, "Photoshop"),
        (with_segment(0xEB, b"JP credentials"), {}, "other tags"),
    ]:
        (warning,) = keep(server, file, **params).meta["warnings"]
        assert name in warning
        assert server.post("copy", file, **params).meta["warnings"] == []


@pytest.mark.parametrize("source", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIC"])
def test_info_gives_the_time(server, source):
    for details, expected in [
        ({TAKEN: "2020:02:29 20:21:22"}, "2020-02-29T20:21:22"),
        ({TAKEN: "2020:02:29 20:21:22", ZONE: "-03:30"}, "2020-02-29T20:21:22-03:30"),
        ({TAKEN: "0000:00:00 00:00:00"}, None),
        ({TAKEN: "    :  :     :  :  "}, None),
        ({ZONE: "+01:00"}, None),
    ]:
        exif = Image.Exif()
        exif[DETAILS] = details
        save = heic if source == "HEIC" else partial(encode, format=source)
        file = save(Image.fromarray(PHOTO), exif=exif.tobytes())
        assert server.post("info", file).json["taken_at"] == expected
