import zlib

import numpy as np
import pytest
from harness import encode, largest_difference, psnr, scene
from image_files import (
    ADOBE_RGB,
    DISPLAY_P3,
    SRGB,
    chunk,
    decoded,
    gray_profile,
    heic,
    jpeg_segments,
    matrix_profile,
    opened,
    png16,
    rounded,
    table_profile,
    through_lcms,
    tiff,
)
from PIL import Image, ImageCms

PHOTO = scene(64, 48)
PROFILES = {
    "p3": matrix_profile("Display P3", DISPLAY_P3),
    "adobe": matrix_profile("Adobe RGB", ADOBE_RGB),
    "table": table_profile(b"RGB "),
}
INKS = Image.frombytes("CMYK", (64, 48), scene(64, 48, 4).tobytes())
RAMP = np.arange(65536).reshape(256, 256, 1)


def test_a_lossless_file_is_converted_before_it_is_shrunk(rasterd):
    noise = np.random.default_rng(0).integers(0, 256, (90, 120, 3), np.uint8)
    file = encode(noise, icc_profile=PROFILES["adobe"])
    expected = decoded(rasterd, file).image.resize((40, 30), Image.LANCZOS)
    assert psnr(rasterd.post("resize", file, width=40).pixels, expected) > 45


@pytest.mark.parametrize("name", PROFILES)
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_profiles_are_converted_as_lcms_does(rasterd, format, name):
    file = encode(PHOTO, format, icc_profile=PROFILES[name])
    samples = decoded(rasterd, file, profile="ignore").image
    assert psnr(samples, opened(file)) > 40
    expected = through_lcms(samples, PROFILES[name])
    assert largest_difference(samples, expected) > 10
    reply = decoded(rasterd, file)
    assert largest_difference(reply.pixels, expected) <= 2
    assert "icc_profile" not in reply.image.info


@pytest.mark.parametrize("name", PROFILES)
def test_conversion_keeps_alpha_at_both_depths(rasterd, name):
    pixels = scene(64, 48, 4)
    expected = np.asarray(through_lcms(Image.fromarray(pixels), PROFILES[name]))
    profile = chunk(b"iCCP", b"name\0\0" + zlib.compress(PROFILES[name]))
    for file in encode(pixels, icc_profile=PROFILES[name]), png16(pixels * np.uint16(257), profile):
        result = decoded(rasterd, file).pixels
        assert largest_difference(result, expected) <= 2
        assert largest_difference(result[..., 3], pixels[..., 3]) == 0


def test_gray_is_taken_after_the_conversion(rasterd):
    file = encode(PHOTO, "JPEG", icc_profile=PROFILES["adobe"])
    expected = through_lcms(opened(file), PROFILES["adobe"]).convert("L")
    assert largest_difference(rasterd.post("gray", file, format="png").pixels, expected) <= 2


def test_an_srgb_profile_changes_nothing(rasterd):
    file = encode(PHOTO, icc_profile=ImageCms.ImageCmsProfile(SRGB).tobytes())
    assert largest_difference(decoded(rasterd, file).pixels, PHOTO) == 0


def test_a_profile_split_over_several_segments_is_joined(server):
    file = encode(PHOTO, "JPEG", icc_profile=PROFILES["p3"] + bytes(150_000))
    assert server.request("POST", "/v1/info", file).json["profile"] == "Display P3"


def test_more_profiles_than_the_cache_holds_stay_apart(server):
    gray = np.full((1, 1), 100, np.uint8)
    for gamma in [*np.linspace(1, 3, 24)] * 2:
        profile = gray_profile(gamma)
        expected = through_lcms(Image.fromarray(gray), profile).convert("L")
        result = decoded(server, encode(gray, icc_profile=profile)).pixels
        assert largest_difference(result, expected) <= 1


def as_ycck(inks):
    """Codes the inks as YCCK, by having Pillow store those samples and changing the flag."""
    samples = np.asarray(inks)
    ycc = np.asarray(Image.fromarray(samples[..., :3]).convert("YCbCr"))
    disguised = np.dstack([255 - ycc, samples[..., 3]]).tobytes()
    file = bytearray(encode(Image.frombytes("CMYK", inks.size, disguised), "JPEG", quality=100))
    end = next(end for marker, _, end in jpeg_segments(file) if marker == 0xEE)
    file[end - 1] = 2
    return bytes(file)


def with_profile(file, profile):
    content = b"ICC_PROFILE\0\1\1" + profile
    return file[:2] + b"\xff\xe2" + (len(content) + 2).to_bytes(2, "big") + content + file[2:]


@pytest.mark.parametrize(
    "file", [encode(INKS, "JPEG", quality=100), as_ycck(INKS)], ids=["cmyk", "ycck"]
)
def test_inks_give_the_right_colours(rasterd, file):
    assert psnr(decoded(rasterd, file).pixels, INKS.convert("RGB")) > 42
    profile = table_profile(b"CMYK")
    result = decoded(rasterd, with_profile(file, profile)).pixels
    assert psnr(result, through_lcms(INKS, profile)) > 42


def test_cmyk_tiff_uses_its_profile(rasterd):
    profile = table_profile(b"CMYK")
    result = decoded(rasterd, encode(INKS, "TIFF", icc_profile=profile)).pixels
    assert largest_difference(result, through_lcms(INKS, profile)) <= 2


@pytest.mark.parametrize(
    "profile",
    [table_profile(b"CMYK"), gray_profile(1), b"no profile", b"\x0c\x0d", PROFILES["p3"][:300]],
    ids=["cmyk", "gray", "junk", "tiny", "cut"],
)
@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_a_wrong_or_broken_profile_is_ignored_with_a_warning(rasterd, format, profile):
    pixels = scene(20, 10, 4)
    reply = decoded(rasterd, encode(pixels, format, icc_profile=profile))
    assert largest_difference(reply.pixels, pixels) == 0
    assert "profile" in reply.meta["warnings"][0]


@pytest.mark.parametrize("gamma", [1.8, 2.2])
def test_white_with_a_gray_profile_stays_white(rasterd, gamma):
    file = encode(Image.new("L", (40, 40), 255), "JPEG", icc_profile=gray_profile(gamma))
    pixels = rasterd.post("resize", file, width=10).pixels
    assert pixels.shape == (10, 10) and pixels.min() == 255


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_depth_8_rounds_16_bits(rasterd, channels):
    samples = np.dstack([np.roll(RAMP, 1000 * i) for i in range(channels)])
    reply = decoded(rasterd, png16(samples))
    assert largest_difference(reply.pixels, rounded(samples).squeeze()) == 0


@pytest.mark.parametrize(
    "file",
    [
        b"P5 256 256 65535\n" + RAMP.astype(">u2").tobytes(),
        tiff(256, 256, RAMP.astype("<u2").tobytes(), _258=16, _262=1),
        tiff(256, 256, (65535 - RAMP).astype("<u2").tobytes(), _258=16, _262=0),
        tiff(256, 256, (RAMP / 65535).astype("<f4").tobytes(), _258=32, _262=1, _339=3),
    ],
    ids=["pgm", "tiff", "white is zero", "float"],
)
def test_other_deep_formats_are_rounded_too(rasterd, file):
    assert largest_difference(decoded(rasterd, file).pixels, rounded(RAMP[..., 0])) == 0


def test_half_floats(server):
    samples = np.linspace(-0.05, 1.05, 999).astype("<f2")
    file = tiff(999, 1, samples.tobytes(), _258=16, _262=1, _339=3)
    assert (
        largest_difference(decoded(server, file).pixels[0], samples.astype(float).clip(0, 1) * 255)
        < 0.51
    )


def code_points(primaries, transfer):
    return chunk(b"cICP", bytes([primaries, transfer, 0, 1]))


def test_code_points_convert_like_a_profile(rasterd):
    expected = through_lcms(Image.fromarray(PHOTO), PROFILES["p3"])
    assert psnr(PHOTO, expected) < 35
    files = [
        png16(PHOTO * np.uint16(257), code_points(12, 4)),
        heic(
            Image.fromarray(PHOTO),
            quality=-1,
            chroma=444,
            color_primaries=12,
            transfer_characteristics=4,
            matrix_coefficients=6,
            full_range_flag=1,
        ),
    ]
    for file in files:
        assert psnr(decoded(rasterd, file).pixels, expected) > 42


# Signals for black, 18% gray, diffuse white and 1000 cd/m², from ITU-R BT.2408.
@pytest.mark.parametrize(
    ("transfer", "signals"), [(16, [0, 0.38, 0.58, 0.75]), (18, [0, 0.38, 0.75, 1])]
)
def test_hdr_keeps_midtones_and_highlights(rasterd, transfer, signals):
    samples = np.repeat(np.rint(np.array(signals) * 65535).reshape(1, 4, 1), 3, axis=2)
    pixels = decoded(rasterd, png16(samples, code_points(9, transfer))).pixels[0].astype(int)
    assert np.ptp(pixels, axis=1).max() <= 1
    black, gray, white, peak = pixels[:, 1]
    assert black == 0 and 95 <= gray <= 125 and 215 <= white <= 240 and peak >= 254
