"""Colour that a file states without a profile, and profile=keep."""

import io
import struct

import numpy as np
import pytest
from deep_files import samples_of
from harness import encode, largest_difference, scene
from image_files import ADOBE_RGB, DISPLAY_P3, chunk, matrix_profile, png16
from PIL import Image, ImageCms

pytestmark = pytest.mark.stand_in

SRGB_POINTS = [31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000]
ADOBE_POINTS = [31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000]
RED, ADOBE_RED = (200, 40, 40), (233, 35, 35)
P3 = matrix_profile("P3", DISPLAY_P3)


def with_chunks(file, **chunks):
    return file[:33] + b"".join(chunk(k.encode(), v) for k, v in chunks.items()) + file[33:]


def flat(color, mode="RGB"):
    return Image.new(mode, (16, 16), color)


def numbers(*values):
    return struct.pack(f">{len(values)}I", *values)


def as_srgb(image):
    """By the profile that it embeds, with Pillow's lcms2."""
    own = io.BytesIO(image.info["icc_profile"])
    return np.asarray(
        ImageCms.profileToProfile(image.convert("RGB"), own, ImageCms.createProfile("sRGB"))
    )


def marked_as_adobe_rgb(format="JPEG", space=0xFFFF, index="R03", **options):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: space, 0xA005: {1: index}}
    return encode(flat(RED), format, exif=exif.tobytes(), quality=100, **options)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "P"])
def test_a_pngs_gamma_is_followed(rasterd, mode):
    file = with_chunks(encode(flat(128, "L").convert(mode)), gAMA=numbers(100000))
    assert rasterd.post("copy", file).image.convert("RGB").getpixel((0, 0)) == (188,) * 3
    assert rasterd.post("copy", file, profile="ignore").image.convert("L").getpixel((0, 0)) == 128


def test_a_pngs_primaries_are_followed(rasterd):
    file = with_chunks(encode(flat(RED)), gAMA=numbers(45455), cHRM=numbers(*ADOBE_POINTS))
    assert largest_difference(rasterd.post("copy", file).pixels[0, 0], ADOBE_RED) <= 1


@pytest.mark.parametrize(
    "chunks",
    [
        {"gAMA": numbers(45455)},
        {"gAMA": numbers(45000), "cHRM": numbers(*SRGB_POINTS)},
        {"gAMA": numbers(100000), "sRGB": b"\0"},
        {"gAMA": numbers(100000), "cICP": bytes([1, 13, 0, 1])},
        {"gAMA": numbers(0), "cHRM": bytes(32)},
    ],
)
def test_what_means_srgb_stays_as_it_is(rasterd, chunks):
    picture = scene(40, 30) // 2
    assert np.array_equal(
        rasterd.post("copy", with_chunks(encode(picture), **chunks)).pixels, picture
    )


def test_the_narrow_range_is_expanded(rasterd):
    narrow = {"cICP": bytes([1, 13, 0, 0])}
    ramp = np.arange(256, dtype=np.uint8).repeat(3).reshape(1, 256, 3)
    expected = ((ramp - 16.0) / 219).clip(0, 1)
    shallow = rasterd.post("copy", with_chunks(encode(ramp), **narrow)).pixels
    assert largest_difference(shallow, expected * 255) <= 0.7
    deep = samples_of(rasterd.post("copy", with_chunks(png16(ramp * np.uint16(256)), **narrow)))
    assert largest_difference(deep, expected * 65535) <= 65535 / 1000


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"space": 2, "index": "R98"}])
def test_a_cameras_mark_means_adobe_rgb(rasterd, options):
    file = marked_as_adobe_rgb(**options)
    assert largest_difference(rasterd.post("copy", file, format="png").pixels[0, 0], ADOBE_RED) <= 2
    assert rasterd.post("info", file).json["profile"] == "Adobe RGB"


def test_a_profile_or_srgbs_mark_outranks_it(rasterd):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for options in [{"icc_profile": srgb}, {"space": 1}, {"index": "R98"}]:
        reply = rasterd.post("copy", marked_as_adobe_rgb(**options), format="png")
        assert largest_difference(reply.pixels[0, 0], RED) <= 1


@pytest.mark.parametrize("format", ["jpeg", "png", "webp", "avif", "tiff"])
def test_keep_leaves_the_samples_and_embeds_the_profile(rasterd, format):
    file = encode(Image.new("RGB", (640, 480), (250, 10, 20)), "JPEG", icc_profile=P3, quality=95)
    reply = rasterd.post("resize", file, width=300, format=format, profile="keep")
    assert reply.image.info["icc_profile"] == P3 and reply.meta["warnings"] == []
    assert largest_difference(reply.image.convert("RGB").getpixel((9, 9)), (250, 10, 20)) <= 3
    if rasterd.device == "gpu" and format == "jpeg":
        assert reply.meta["input"]["decoder"] == reply.meta["outputs"][0]["encoder"] == "cuda"


def test_keep_makes_a_profile_of_tags(rasterd):
    for file in [
        marked_as_adobe_rgb(),
        with_chunks(encode(flat(RED)), gAMA=numbers(70000)),
        with_chunks(encode(flat(RED)), cICP=bytes([12, 13, 0, 1])),
    ]:
        kept = rasterd.post("copy", file, format="png", profile="keep", metadata="keep").image
        assert largest_difference(kept.convert("RGB").getpixel((0, 0)), RED) <= 1
        assert (
            largest_difference(as_srgb(kept), rasterd.post("copy", file, format="bmp").pixels) <= 1
        )
        assert kept.getexif().get_ifd(0x8769).get(0xA001) != 1


@pytest.mark.parametrize(("ops", "format"), [("copy", "bmp"), ("copy", "gif"), ("gray", "png")])
def test_what_cannot_embed_it_is_converted_as_usual(rasterd, ops, format):
    file = encode(scene(40, 30), icc_profile=P3)
    kept = rasterd.post(ops, file, format=format, profile="keep")
    assert kept.body == rasterd.post(ops, file, format=format).body
    assert "profile=keep" in kept.meta["warnings"][0]


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_an_overlay_is_taken_into_the_kept_space(rasterd, mode):
    image = with_chunks(encode(flat(RED)), gAMA=numbers(55555), cHRM=numbers(*ADOBE_POINTS))
    overlay = flat((60, 180, 90)).convert(mode)
    kept = rasterd.post("blend", image, overlay=encode(overlay), opacity=1, profile="keep").image
    assert largest_difference(as_srgb(kept), overlay.convert("RGB")) <= 2


@pytest.mark.parametrize("order", [(0, 1, 2, 1), (1, 2, 1), (1, 0), (2, 0, 1)])
def test_each_page_of_a_tiff_has_its_own_profile(rasterd, order):
    profiles = [None, P3, matrix_profile("Adobe RGB", ADOBE_RGB)]
    pages = [flat(RED) for _ in order]
    for page, index in zip(pages, order, strict=True):
        page.info["icc_profile"] = profiles[index]
    image = rasterd.post(
        "copy", encode(pages[0], "TIFF", save_all=True, append_images=pages[1:])
    ).image
    for index, page in enumerate(pages):
        image.seek(index)
        assert largest_difference(image, as_srgb(page) if order[index] else page) <= 1
