import struct

import pytest
from harness import encode, scene
from image_files import ORIENTATION, chunk, heic
from PIL import Image, PngImagePlugin

ARTIST, DETAILS, GPS, MAKER_NOTE, TAKEN, MAP_DATUM = 0x013B, 0x8769, 0x8825, 0x927C, 0x9003, 0x12
XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description exif:GPSLatitude="SECRET-XMP" '
    b'tiff:Orientation="6"><xmp:Thumbnails>SECRET-PREVIEW</xmp:Thumbnails></rdf:Description>'
    b"</x:xmpmeta>"
)
PHOTO = scene(96, 64)


def tags():
    result = Image.Exif()
    result.endian = "<"
    result.update({ORIENTATION: 6, ARTIST: "SECRET-ARTIST", GPS: {MAP_DATUM: "SECRET-PLACE"}})
    result[DETAILS] = {TAKEN: "2020:02:02 20:20:20", MAKER_NOTE: b"SECRET-PREVIEW"}
    return result


def with_thumbnail(exif):
    """Links a second directory, with a thumbnail, to the first."""
    data = bytearray(exif[6:])
    struct.pack_into("<I", data, 10 + 12 * data[8], len(data))
    thumbnail = encode(PHOTO[:8, :8], "JPEG", comment="SECRET-PREVIEW")
    entries = struct.pack("<HHIIHHII", 0x201, 4, 1, len(data) + 30, 0x202, 4, 1, len(thumbnail))
    return exif[:6] + data + b"\2\0" + entries + bytes(4) + thumbnail


def tagged(format):
    exif = with_thumbnail(tags().tobytes())
    if format == "HEIC":
        return heic(Image.fromarray(PHOTO), exif=exif, xmp=XMP)
    if format == "TIFF":
        directory = tags()
        directory[700] = XMP
        return encode(PHOTO, format, exif=directory.tobytes())
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=True)
    return encode(PHOTO, format, exif=exif, xmp=XMP, pnginfo=text, comment="SECRET-COMMENT")


@pytest.mark.parametrize(
    "format", ["jpeg", "png", "webp", "avif", "tiff", "bmp", "tga", "pnm", "gif"]
)
def test_nothing_is_kept_by_default(rasterd, format):
    reply = rasterd.post("copy", tagged("JPEG"), format=format)
    assert reply.image.size == (64, 96) and b"SECRET" not in reply.body


@pytest.mark.parametrize(
    ("source", "format"),
    [("JPEG", format) for format in ("jpeg", "png", "webp", "avif")]
    + [(source, "jpeg") for source in ("PNG", "WEBP", "AVIF", "TIFF", "HEIC")],
)
def test_keep_carries_tags_but_no_turn_and_no_thumbnail(rasterd, source, format):
    reply = rasterd.post("copy", tagged(source), format=format, metadata="keep")
    image = reply.image
    exif = image.getexif()
    assert image.size == (64, 96) and exif.get(ORIENTATION, 1) == 1
    assert exif[ARTIST] == "SECRET-ARTIST"
    assert exif.get_ifd(GPS)[MAP_DATUM] == "SECRET-PLACE"
    assert exif.get_ifd(DETAILS)[TAKEN] == "2020:02:02 20:20:20"
    assert b"SECRET-XMP" in image.info["xmp"] and image.info["xmp"].endswith(b"</x:xmpmeta>")
    assert b'Orientation="6"' not in reply.body and b"SECRET-PREVIEW" not in reply.body


def test_a_format_that_cannot_keep_it_says_so(server):
    warnings = server.post("copy", tagged("JPEG"), format="bmp", metadata="keep").meta["warnings"]
    assert any("EXIF" in text for text in warnings) and any("XMP" in text for text in warnings)


def test_more_than_jpeg_holds_is_an_error(rasterd):
    file = encode(PHOTO)
    file = file[:33] + chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + b"x" * 70_000) + file[33:]
    reply = rasterd.post("copy", file, format="jpeg", metadata="keep")
    assert "XMP" in reply.problem(422, "format_limit")
