"""Files that are odd but good, and files that are bad."""

import struct

import cv2
import numpy as np
import pytest
from harness import Daemon, encode, largest_difference, psnr, scene
from image_files import (
    chunk,
    decoded,
    flat_jpeg,
    frames_of,
    heic,
    jpeg_segments,
    opened,
    png_of_rows,
    rounded,
    tiff,
)
from PIL import Image

PHOTO = scene(96, 80)
JPEG = encode(PHOTO, "JPEG")
PROGRESSIVE = encode(PHOTO, "JPEG", progressive=True)
PNG = encode(PHOTO)
SCAN_END = list(jpeg_segments(JPEG))[-1][2]
WITHOUT_TABLES = b"".join(JPEG[a:b] for marker, a, b in jpeg_segments(JPEG) if marker != 0xC4)

QUIRKS = {
    "wrong spectral range": (JPEG[: SCAN_END - 3] + bytes(3) + JPEG[SCAN_END:], JPEG),
    "no end marker": (JPEG[:-2], JPEG),
    "progressive, no end marker": (PROGRESSIVE[:-2], PROGRESSIVE),
    "video after it": (JPEG + b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 9, JPEG),
    "second picture": (JPEG + encode(scene(30, 30), "JPEG"), JPEG),
    "no Huffman tables": (JPEG[:2] + WITHOUT_TABLES + JPEG[SCAN_END:], JPEG),
    "bytes between segments": (JPEG[:20] + b"junk" + JPEG[20:], JPEG),
    "no IEND": (PNG[:-12], PNG),
    "bytes after IEND": (PNG + b"junk" * 9, PNG),
    "a chunk for each byte": (
        PNG[:33] + b"".join(chunk(b"IDAT", bytes([b])) for b in PNG[41:-16]) + PNG[-12:],
        PNG,
    ),
    "bad text checksum": (PNG[:33] + chunk(b"tEXt", b"a\0b")[:-1] + b"?" + PNG[33:], PNG),
    "no GIF trailer": (encode(PHOTO, "GIF")[:-1], encode(PHOTO, "GIF")),
    "PPM with CRLF": (b"P6\r\n# made by hand\r\n96 80\r\n255\r\n" + PHOTO.tobytes(), PNG),
}


@pytest.mark.parametrize("name", QUIRKS)
def test_a_quirk_changes_no_pixel(rasterd, name):
    odd, clean = QUIRKS[name]
    reply = decoded(rasterd, odd)
    assert largest_difference(reply.pixels, opened(clean).convert("RGB")) == 0
    assert not reply.meta["warnings"]


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("width", "height"), [(1, 1), (1, 9), (2, 6), (3, 4), (67, 131), (701, 403)]
)
def test_any_mix_of_png_filters(server, width, height, channels):
    random = np.random.default_rng(width)
    rows = random.choice([0, 1, 2, 3, 127, 128, 254, 255], (height, 1 + width * channels))
    rows[:, 0] = random.integers(0, 5, height)
    file = png_of_rows(
        width, height, 8, [0, 4, 2, 6][channels - 1], rows.astype(np.uint8).tobytes()
    )
    reply = decoded(server, file)
    assert reply.meta["input"]["decoder"] == "isa-l"
    assert largest_difference(reply.pixels, opened(file)) == 0


@pytest.mark.parametrize(("depth", "color_type"), [(1, 0), (4, 0), (8, 2), (16, 2), (16, 6)])
@pytest.mark.parametrize(("width", "height"), [(1, 1), (2, 9), (5, 3), (67, 131)])
def test_interlaced_png_of_any_depth(server, width, height, depth, color_type):
    random, rows = np.random.default_rng(width), b""
    bits = depth * {0: 1, 2: 3, 6: 4}[color_type]
    passes = [
        (0, 0, 8, 8),
        (4, 0, 8, 8),
        (0, 4, 4, 8),
        (2, 0, 4, 4),
        (0, 2, 2, 4),
        (1, 0, 2, 2),
        (0, 1, 1, 2),
    ]
    for left, top, across, down in passes:
        size = -(-len(range(left, width, across)) * bits // 8)
        for _ in range(top, height if size else 0, down):
            rows += bytes([random.integers(5)]) + random.bytes(size)
    file = png_of_rows(width, height, depth, color_type, rows, interlaced=True)
    expected = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED)
    if color_type:
        expected[..., :3] = expected[..., 2::-1]
    reply = decoded(server, file)
    assert reply.meta["input"]["decoder"] == "isa-l"
    assert largest_difference(reply.pixels, rounded(expected) if depth == 16 else expected) == 0


@pytest.mark.parametrize(
    ("format", "mode", "options"),
    [("BMP", mode, {}) for mode in ("1", "L", "P", "RGB")]
    + [("TGA", mode, {"rle": rle}) for mode in ("L", "P", "RGBA") for rle in (False, True)]
    + [("PPM", mode, {}) for mode in ("1", "L", "RGB")]
    + [("GIF", "P", {"interlace": interlace}) for interlace in (False, True)]
    + [("TIFF", mode, {"compression": "tiff_lzw"}) for mode in ("1", "LA", "P", "RGBA", "CMYK")]
    + [("TIFF", "1", {"compression": "group4"}), ("TIFF", "YCbCr", {"compression": "jpeg"})],
    ids=str,
)
def test_simple_formats_read_as_in_pillow(rasterd, format, mode, options):
    file = encode(Image.fromarray(scene(37, 29, 4)).convert("RGB").convert(mode), format, **options)
    result = decoded(rasterd, file).image
    assert largest_difference(result.convert("RGBA"), opened(file).convert("RGBA")) <= 1


def test_gif_with_long_strings_and_a_full_table(server):
    pixels = scene(400, 300, 1)
    pixels[:150] = 9
    assert largest_difference(decoded(server, encode(pixels, "GIF")).pixels[..., 0], pixels) == 0


@pytest.mark.parametrize("format", ["BMP", "GIF", "TIFF"])
def test_more_than_the_shared_memory_holds(server, format):
    pixels = np.tile(np.asarray(Image.fromarray(PHOTO).quantize(9)), (43, 36))
    image = Image.fromarray(pixels).convert("P")
    image.putpalette(range(27))
    image = image if format == "GIF" else image.convert("RGB")
    pages = (
        {"save_all": True, "append_images": [Image.fromarray(PHOTO)]} if format == "TIFF" else {}
    )
    file = encode(image, format, **pages)
    reply = server.post("crop", file, width=96, height=80, gravity="southeast", format="tiff")
    assert largest_difference(reply.pixels, np.asarray(image.convert("RGB"))[-80:, -96:]) == 0
    if pages:
        assert largest_difference(frames_of(reply.image)[1][..., :3], PHOTO) == 0


def test_info_on_an_icon_reads_no_further_than_its_header(server):
    cut = encode(PHOTO, "BMP")[:1000]
    assert server.request("POST", "/v1/info", cut).json["width"] == 96
    server.post("copy", cut).problem(422, "damaged_image")


@pytest.mark.parametrize("rle", [False, True])
def test_a_tga_palette_may_start_at_any_index(server, rle):
    indices = scene(20, 10, 1) // 4
    palette = np.random.default_rng(0).integers(0, 256, (64, 3), np.uint8)
    pixels = encode(indices + 100, "TGA", rle=rle)[12:]
    header = struct.pack("<3BHHB4x", 2, 1, 9 if rle else 1, 100, 64, 24) + pixels[:6] + b"id"
    file = header + palette[:, ::-1].tobytes() + pixels[6:]
    assert np.array_equal(decoded(server, file).pixels, palette[indices])


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_tga_palette_may_be_unused(server, mode):
    image = Image.fromarray(PHOTO).convert(mode)
    plain = encode(image, "TGA")
    file = struct.pack("<3BHHB", 0, 1, plain[2], 0, 5, 15) + plain[8:18] + bytes(10) + plain[18:]
    assert np.array_equal(decoded(server, file).pixels, image)


def test_tga_stored_right_to_left(server):
    file = bytearray(encode(PHOTO, "TGA"))
    file[17] |= 16
    assert largest_difference(decoded(server, bytes(file)).pixels, PHOTO[:, ::-1]) == 0


def saved(pixels, format):
    if format == "TIFF":  # Pillow's has one strip and its directory at a place that a cut may lose.
        return encode(pixels, format, tiffinfo={278: 8})
    return encode(pixels, format.split()[0], progressive="progressive" in format, quality=95)


@pytest.mark.parametrize(
    "format", ["JPEG", "JPEG progressive", "PNG", "WEBP", "GIF", "TIFF", "BMP", "TGA", "PPM"]
)
def test_a_cut_file_is_refused_or_shows_nothing_of_the_one_before(rasterd, format):
    red = saved(np.full((200, 160, 3), (255, 0, 0), np.uint8), format)
    whole = saved(np.dstack([scene(160, 200, 1)] * 3), format)
    cut = whole[: len(whole) * 6 // 10]
    assert "partial=true" in rasterd.post("copy", cut).problem(422, "damaged_image")

    for _ in range(3):
        assert decoded(rasterd, red).status == 200
    reply = decoded(rasterd, cut, partial=True)
    pixels, expected = (np.asarray(x.convert("RGB"), int) for x in (reply.image, opened(whole)))
    assert "partial" in reply.meta["warnings"][0]
    assert np.count_nonzero(np.ptp(pixels, axis=2) > 4) <= 1  # The cut may split one pixel.
    first_stored = slice(-40, None) if format in ("BMP", "TGA") else slice(40)
    if format != "GIF":  # Pillow interlaces it.
        assert psnr(pixels[first_stored], expected[first_stored]) > 30


@pytest.mark.parametrize("format", ["AVIF", "HEIC"])
def test_a_cut_video_frame_is_always_refused(server, format):
    whole = heic(Image.fromarray(PHOTO)) if format == "HEIC" else encode(PHOTO, format)
    server.post("copy", whole[: len(whole) * 6 // 10], partial=True).problem(422, "damaged_image")


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG", "TIFF"])
def test_a_cut_animation_is_refused_or_keeps_its_first_frames(server, format):
    frames = [Image.fromarray(scene(40, 30, 1, seed)) for seed in range(5)]
    whole = encode(frames[0], format, save_all=True, append_images=frames[1:], lossless=True)
    cut = whole[: len(whole) // 2]
    server.post("copy", cut).problem(422, "damaged_image")
    reply = decoded(server, cut, partial=True)
    assert 2 <= reply.image.n_frames <= 3 and "partial" in reply.meta["warnings"][0]
    assert largest_difference(reply.image.convert("L"), frames[0]) == 0


def test_a_progressive_jpeg_cut_between_scans_is_refused(rasterd):
    rasterd.post("copy", PROGRESSIVE[: PROGRESSIVE.rindex(b"\xff\xc4")]).problem(
        422, "damaged_image"
    )


@pytest.mark.parametrize(
    "format", ["JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP", "TGA", "PPM"]
)
def test_damage_anywhere_gets_an_answer_and_crashes_nothing(server, format):
    whole = encode(scene(24, 16), format)
    random = np.random.default_rng(1)
    for _ in range(40):
        file = bytearray(whole[: random.integers(3, 2 * len(whole))])
        file[random.integers(2, min(len(file), 300))] = random.integers(0, 4)
        reply = server.post("resize", bytes(file), width=8, format="png")
        assert reply.status in (200, 413, 415, 422) and b"crash" not in reply.body, reply.body


def resized_jpeg(width, height):
    start = next(start for marker, start, _ in jpeg_segments(JPEG) if marker == 0xC0)
    return JPEG[: start + 5] + struct.pack(">HH", height, width) + JPEG[start + 9 :]


def resized(format, offset, layout, *size, **options):
    file = bytearray(encode(PHOTO, format, **options))
    struct.pack_into(layout, file, offset(file) if callable(offset) else offset, *size)
    return bytes(file)


BOMBS = {
    "jpeg": resized_jpeg(60_000, 60_000),
    "png": png_of_rows(2**31 - 1, 2**31 - 1, 16, 6, bytes(100)),
    "gif": resized("GIF", 6, "<HH", 65_535, 65_535),
    "bmp": resized("BMP", 18, "<ii", 100_000, -(2**31)),
    "tga": resized("TGA", 12, "<HH", 65_535, 65_535),
    "webp": resized("WEBP", 26, "<HH", 16_383, 16_383),
    "avif": resized("AVIF", lambda file: file.index(b"ispe") + 8, ">II", 30_000, 30_000),
    "tiff": tiff(100_000, 100_000, bytes(100), _258=8, _262=1),
    "pnm": b"P5 99999999999 99999999999 255\n\0",
}


@pytest.mark.parametrize("format", BOMBS)
def test_a_small_file_that_claims_a_huge_image(server, format):
    assert "max_pixels" in server.post("resize", BOMBS[format], width=9).problem(413, "too_large")


@pytest.mark.parametrize(("width", "height"), [(16_320, 12_240), (30_000, 2_000)])
def test_huge_photos_work_by_default(rasterd, width, height):
    pixels = rasterd.post("resize", flat_jpeg(width, height, (40, 90, 200)), width=600).pixels
    assert pixels.shape == (600 * height // width, 600, 3)
    assert np.abs(pixels.astype(int) - (40, 90, 200)).max() <= 3


def test_endless_scans_are_refused(server):
    last_scan = PROGRESSIVE[PROGRESSIVE.rindex(b"\xff\xda") : -2]
    file = PROGRESSIVE[:-2] + last_scan * 200 + b"\xff\xd9"
    assert "scans" in server.post("copy", file, partial=True).problem(422, "too_expensive")


@pytest.mark.parametrize(
    ("body", "name"),
    [
        (b"%!PS-Adobe-3.0\n", "PostScript"),
        (b"\0\0\0\x14ftypisom\0\0\0\0isom", "video"),
        (b"<!doctype html>\n<html><svg/></html>", "HTML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_foreign_formats_are_named(server, body, name):
    detail = server.post("copy", body).problem(415, "unsupported_format")
    assert name in detail and "curl" not in detail


@pytest.mark.parametrize("format", ["name", "JPEG", "PNG", "GIF", "WEBP"])
def test_what_curl_d_sends_gets_a_hint(server, format):
    body = b"x.jpg" if format == "name" else encode(PHOTO, format).translate(None, b"\0\r\n")
    reply = server.post("copy", body)
    assert reply.status in (413, 415, 422) and "--data-binary @" in reply.json["detail"]


def test_input_formats_limits_what_is_read():
    with Daemon("cpu", "--input-formats", "jpeg") as daemon:
        assert "input_formats" in daemon.post("copy", PNG).problem(415, "unsupported_format")
        assert daemon.post("copy", JPEG).status == 200
