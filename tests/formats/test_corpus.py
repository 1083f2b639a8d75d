"""Every public test image, against a decoder that is not rasterd's."""

import configparser

import cv2
import numpy as np
import pytest
from harness import CORPUS, largest_difference, needs_corpus, psnr
from image_files import decoded, frames_of, rgba, rounded, through_lcms
from jpeg_library import READS_EVERY_PRECISION
from PIL import Image, ImageOps

pytestmark = needs_corpus


def each(*patterns):
    paths = sorted(path for pattern in patterns for path in CORPUS.glob(pattern))
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(CORPUS)))


def result(rasterd, path, **params):
    return decoded(rasterd, path.read_bytes(), **params)


def as_shown(image):
    """Upright, and in sRGB."""
    image = ImageOps.exif_transpose(image)
    profile = image.info.get("icc_profile")
    return through_lcms(image, profile) if profile else image


def through_opencv(path):
    """For 16 bits, which Pillow clips or truncates."""
    samples = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return rounded(samples if samples.ndim == 2 else samples[..., [2, 1, 0, 3][: samples.shape[2]]])


@each("pngsuite/*.png")
def test_png(rasterd, path):
    reply = result(rasterd, path, profile="ignore")  # Pillow does not follow gAMA.
    if path.name == "xcsn0g01.png":  # Only its IDAT's CRC is wrong, so no pixel is lost.
        path = path.with_name("basn0g01.png")
    if path.name.startswith("x"):
        assert reply.status in (415, 422)
        return
    depth, color_type = path.read_bytes()[24:26]
    image = Image.open(path)
    expected = rgba(through_opencv(path) if depth == 16 else image)
    if color_type == 0 and "transparency" in image.info:  # Neither scales a gray key rightly.
        scale = 255 // (2**depth - 1) if depth < 8 else 1
        expected[np.asarray(image) == image.info["transparency"] * scale] = 0
    assert largest_difference(rgba(reply.image), expected) == 0


@each("jpeg/*", "jpegsuite/*/*.jpg", "exif-orientation/*.jpg")
def test_jpeg(rasterd, path):
    reply = result(rasterd, path, profile="ignore")
    if "x12_" in path.name or "monkey12" in path.name:
        sibling = path.with_name(path.name.replace("x12_", "x8_"))  # Pillow reads 8 bits only.
        if not READS_EVERY_PRECISION:
            assert "12-bit" in reply.problem(415, "unsupported_format")
        elif sibling != path:
            assert psnr(rgba(reply.image), rgba(Image.open(sibling))) > 40
        else:
            assert reply.image.size == (149, 227)
    elif "dnl" in path.name:
        assert "DNL" in reply.problem(415, "unsupported_format")
    else:
        image = ImageOps.exif_transpose(Image.open(path))
        if image.mode == "CMYK":
            assert largest_difference(reply.pixels, image.convert("RGB")) <= 1
        else:
            assert np.array_equal(reply.pixels, image)


@each("photos/*")
def test_photo(rasterd, path):
    expected = ImageOps.exif_transpose(Image.open(path))
    assert np.array_equal(result(rasterd, path).pixels, expected)


@each("icc/*", "bmpsuite/q/rgb24prof.bmp")
def test_profile(rasterd, path):
    image = Image.open(path)
    inks = image.mode == "CMYK"  # lcms2's own optimised tables stray from its exact result.
    pixels, expected = rgba(result(rasterd, path).image), rgba(as_shown(image))
    assert psnr(pixels, expected) > 50
    assert largest_difference(pixels, expected) <= (12 if inks else 2)


@each("bmpsuite/g/*", "tga/*.tga", "pnm/*", "webp/*.webp", "gif/*.gif", "tiff/*.tif*")
def test_as_pillow_reads_it(rasterd, path):
    frames = frames_of(result(rasterd, path, profile="ignore").image)
    if path.name == "pillow_dispose_bgnd.gif":  # Pillow paints a background where browsers clear.
        background = Image.new("RGBA", (100, 100), "black")
        frames = [Image.alpha_composite(background, Image.fromarray(frame)) for frame in frames]
        expected = frames_of(Image.open(path))
    elif path.name == "pillow_tiff_16bit_RGBa.tiff":  # Pillow divides by alpha after truncating.
        frames, expected = [Image.fromarray(frames[0]).convert("RGBa")], [through_opencv(path)]
    elif path.name == "rgb32bf.bmp":  # Pillow does not know its masks.
        expected = frames_of(Image.open(path.with_name("rgb24.bmp")))
    elif path.name == "pal4rle.bmp":  # Pillow 12 misreads its runs.
        expected = frames_of(Image.open(path.with_name("pal4.bmp")))
    elif Image.open(path).mode.startswith("I"):
        expected = [rgba(through_opencv(path))]
    else:
        expected = frames_of(Image.open(path))
    for frame, reference in zip(frames, expected, strict=True):
        assert largest_difference(frame, reference) <= ("16" in path.name or "cmyk" in path.name)


def test_questionable_bmp(rasterd):
    """Pillow reads neither 2 bits nor 4 bits of alpha; each has a sibling with the same picture."""

    def read(name):
        return rgba(result(rasterd, CORPUS / "bmpsuite" / name).image)

    assert (
        largest_difference(read("q/rgba32.bmp"), rgba(Image.open(CORPUS / "bmpsuite/q/rgba32.bmp")))
        == 0
    )
    shallow, deep = read("q/rgba16-4444.bmp"), read("q/rgba32.bmp")
    assert largest_difference(shallow[..., 3], deep[..., 3]) <= 9
    assert largest_difference(shallow[shallow[..., 3] > 0], deep[shallow[..., 3] > 0]) <= 9
    blurred = [cv2.blur(read(name)[..., 0], (9, 9)) for name in ("q/pal2.bmp", "g/pal8gs.bmp")]
    assert psnr(*blurred) > 30


@each("gif/pygif/*.conf")
def test_gif_suite(rasterd, path):
    conf = configparser.ConfigParser()
    conf.read(path)
    size = conf.getint("config", "width"), conf.getint("config", "height")
    expected = [
        rgba(Image.frombytes("RGBA", size, (path.parent / conf[name]["pixels"]).read_bytes()))
        for name in conf["config"]["frames"].split(",")
    ]
    reply = result(rasterd, path.parent / conf["config"]["input"])
    assert largest_difference(frames_of(reply.image), expected) == 0


@each("avif/*")
def test_avif(rasterd, path):
    reply = result(rasterd, path, profile="ignore")
    if "animated" in path.name:
        expected = frames_of(Image.open(path))
    elif "plum" in path.name or "crop" in path.name:  # Pillow refuses the one, and never crops.
        image = pytest.importorskip("pyvips").Image.new_from_file(str(path)).numpy()
        expected = [rgba(rounded(image) if image.dtype == np.uint16 else image)]
    else:
        expected = [rgba(ImageOps.exif_transpose(Image.open(path)))]
    assert psnr(frames_of(reply.image), expected) > 40


@each("heic/*")
def test_heic(rasterd, path):
    image = pytest.importorskip("pillow_heif").open_heif(path).to_pillow()
    pixels, expected = result(rasterd, path, profile="ignore").pixels, np.asarray(image)
    step = 1 + image.width // 500
    assert psnr(rgba(pixels[::step, ::step]), rgba(expected[::step, ::step])) > 40
