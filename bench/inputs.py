"""Makes the workloads' input files from a folder of camera photos."""

import contextlib
import io
import random
import struct
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyvips
from PIL import Image, ImageDraw, ImageFont, ImageOps

from tests.formats.document_files import pdf, svg
from tests.formats.raw_files import dng
from tests.harness import encode

# The files of one request: the image, and the overlay if there is one.
Case = tuple[Path, ...]

MEDIUM = (1920, 1280)


def resized_jpeg(photo: Path, size: tuple[int, int], progressive: bool = False) -> bytes:
    image = Image.open(photo).convert("RGB").resize(size, Image.Resampling.LANCZOS)
    return encode(image, "JPEG", quality=90, subsampling="4:2:0", progressive=progressive)


def medium(photo: Path, progressive: bool = False) -> bytes:
    return resized_jpeg(photo, MEDIUM, progressive)


def tagged_display_p3(photo: Path) -> bytes:
    """The same compressed picture, with libvips's Display P3 profile spliced in."""
    pixel = pyvips.Image.black(1, 1, bands=3).copy(interpretation="srgb")
    segment = b"ICC_PROFILE\0\1\1" + bytes(pixel.icc_transform("p3").get("icc-profile-data"))
    file = photo.read_bytes().replace(b"ICC_PROFILE\0", b"OLD_PROFILE\0")
    return file[:2] + struct.pack(">HH", 0xFFE2, 2 + len(segment)) + segment + file[2:]


def picture(photo: Path) -> Image.Image:
    """The pixels of `medium`."""
    return Image.open(io.BytesIO(medium(photo)))


def stored_as(format: str, mode: str = "RGB", **options: object) -> Callable[[Path], bytes]:
    return lambda photo: encode(picture(photo).convert(mode), format, **options)


def page_of_text(size: tuple[int, int], mode: str, letter_height: int) -> Image.Image:
    page, words = Image.new(mode, size, "white"), random.Random(1)
    font = ImageFont.load_default(letter_height)
    for top in range(0, size[1], 2 * letter_height):
        line = "".join(words.choices("etaoin shrdlu ", k=2 * size[0] // letter_height))
        ImageDraw.Draw(page).text((letter_height, top), line, "black", font)
    return page


def screenshot(photo: Path) -> bytes:
    page = page_of_text((2560, 1440), "RGB", 18)
    page.paste(picture(photo).reduce(3), (1800, 100))
    return encode(page, "PNG")


def drawing(photo: Path) -> bytes:
    """Flat shapes with outlines and labels. The photo's name seeds them."""
    dice, font = random.Random(photo.name), ImageFont.load_default(60)
    page = Image.new("RGB", (2 * MEDIUM[0], 2 * MEDIUM[1]), "ivory")
    pen = ImageDraw.Draw(page)
    for i in range(60):
        left, top = dice.randrange(page.width - 200), dice.randrange(page.height - 200)
        box = (left, top, left + dice.randrange(200, 900), top + dice.randrange(200, 900))
        (pen.ellipse if i % 2 else pen.rectangle)(box, tuple(dice.randbytes(3)), "black", 8)
        pen.text((left + 60, top + 80), f"Part {i}", "black", font)
    return encode(page.reduce(2), "PNG")


def with_alpha(photo: Path) -> bytes:
    image = picture(photo)
    image.putalpha(Image.radial_gradient("L").resize(image.size))
    return encode(image, "PNG")


def animation(photo: Path) -> bytes:
    scene = picture(photo).reduce(2)
    frames = [scene.crop((8 * i, 0, 8 * i + 640, 480)) for i in range(12)]
    return encode(frames[0], "GIF", save_all=True, append_images=frames[1:], duration=80, loop=0)


def noise(_: Path) -> bytes:
    image = Image.frombytes("RGB", MEDIUM, random.Random(1).randbytes(3 * MEDIUM[0] * MEDIUM[1]))
    return encode(image, "JPEG", quality=95)


def heic(image: Image.Image, **options: object) -> bytes:
    import pillow_heif

    file = io.BytesIO()
    pillow_heif.from_pillow(image).save(file, quality=50, enc_params={"preset": "fast"}, **options)
    return file.getvalue()


def square(side: int, format: str, mode: str = "RGB", **options: object) -> Callable[[Path], bytes]:
    return lambda photo: encode(
        picture(photo).resize((side, side)).convert(mode), format, **options
    )


def tiled(photo: Path, across: int, down: int) -> bytes:
    pixels = np.tile(np.asarray(picture(photo)), (down, across, 1))
    return encode(Image.fromarray(pixels), "JPEG", quality=90)


def logo(_: Path) -> bytes:
    petal = (
        '<path d="M32 32C12 22 22 2 32 4S52 22 32 32" fill="url(#g)" transform="rotate({} 32 32)"/>'
    )
    gradient = '<linearGradient id="g"><stop stop-color="gold"/><stop offset="1"/></linearGradient>'
    return svg(gradient + "".join(map(petal.format, range(0, 360, 60))), 'viewBox="0 0 64 64"')


def chart(_: Path) -> bytes:
    dice = random.Random(0)
    points = " ".join(f"{x},{dice.randrange(100, 400)}" for x in range(0, 800, 2))
    marks = (
        f'<text x="{x}" y="480" font-family="DejaVu Sans">{x}</text>'
        f'<rect x="{x}" y="{dice.randrange(400)}" width="30" height="60" fill="teal"/>'
        for x in range(0, 800, 40)
    )
    line = f'<polyline points="{points}" fill="none" stroke="red"/>'
    return svg(line + "".join(marks), 'width="800" height="500"')


def letter(_: Path) -> bytes:
    line = "(The quick brown fox jumps over the lazy dog, again and again and again.)'"
    return pdf(f"BT /F 12 Tf 15 TL 70 780 Td {line * 45} ET", size=(595, 842))


def load_pillow_plugins() -> None:
    """Where one is not installed, only the cells of its format fail."""
    with contextlib.suppress(ImportError):
        import pillow_jxl  # noqa: F401
    with contextlib.suppress(ImportError):
        import pillow_heif

        pillow_heif.register_heif_opener(decode_threads=1)


def deep_png(photo: Path) -> bytes:
    image = pyvips.Image.new_from_buffer(medium(photo), "").colourspace("rgb16").gaussblur(0.7)
    return bytes(image.pngsave_buffer(compression=1, filter="sub", keep="none"))


def interlaced_png(photo: Path) -> bytes:
    image = pyvips.Image.new_from_buffer(medium(photo), "")
    return bytes(image.pngsave_buffer(interlace=True, filter="all", keep="none"))


def camera_raw(photo: Path, preview_size: tuple[int, int]) -> bytes:
    shot = picture(photo).resize((3840, 2560))
    return dng(shot, (encode(shot.resize(preview_size), "JPEG", quality=90), preview_size))


KINDS: dict[str, Callable[[Path], bytes]] = {
    "large": Path.read_bytes,
    "medium": medium,
    "small": lambda photo: resized_jpeg(photo, (500, 375)),
    "thumbnail": lambda photo: resized_jpeg(photo, (512, 341)),
    "png": stored_as("PNG"),
    "progressive": lambda photo: medium(photo, progressive=True),
    "p3": tagged_display_p3,
    "mirrored": lambda photo: encode(ImageOps.mirror(picture(photo)), "JPEG", quality=90),
    "icon": square(64, "PNG", "RGBA"),
    "jpeg-64": square(64, "JPEG", quality=90),
    "webp-64": square(64, "WEBP", quality=90),
    "tiff-64": square(64, "TIFF", compression="tiff_lzw"),
    **{f"{name}-64": square(64, name.upper()) for name in ["avif", "bmp", "gif", "tga"]},
    "pnm-64": square(64, "PPM"),
    "heic-64": lambda photo: heic(picture(photo).resize((64, 64))),
    "jpeg-128": square(128, "JPEG", quality=90),
    "jpeg-256": square(256, "JPEG", quality=90),
    "png-256": square(256, "PNG"),
    "png-12mp": lambda photo: encode(
        Image.open(photo).resize((4000, 3000)), "PNG", compress_level=3
    ),
    "tenfold": lambda photo: tiled(photo, 2, 5),
    "panorama": lambda photo: tiled(photo, 14, 3),
    "jpeg-100": stored_as("JPEG", quality=100, subsampling="4:4:4"),
    "jpeg-gray": stored_as("JPEG", "L", quality=90),
    "jpeg-cmyk": stored_as("JPEG", "CMYK", quality=90),
    "noise": noise,
    "scan": lambda _: encode(page_of_text((2480, 3508), "L", 40), "JPEG", quality=85),
    "line-art": lambda _: encode(page_of_text((2480, 3508), "1", 40), "PNG"),
    "fax": lambda _: encode(page_of_text((2480, 3508), "1", 40), "TIFF", compression="group4"),
    "png-16": deep_png,
    "png-interlaced": interlaced_png,
    "screenshot": screenshot,
    "drawing": drawing,
    "alpha": with_alpha,
    "palette": stored_as("PNG", "P"),
    "animation": animation,
    "gif": stored_as("GIF"),
    "webp": stored_as("WEBP", quality=90),
    "webp-lossless": stored_as("WEBP", lossless=True, method=1),
    "avif": stored_as("AVIF", speed=10),
    "heic": lambda photo: heic(picture(photo)),
    "heic-grid": lambda photo: heic(Image.open(photo).resize((4032, 3024)), tile_size=512),
    "tiff": stored_as("TIFF", compression="tiff_lzw"),
    "bmp": stored_as("BMP"),
    "tga": stored_as("TGA"),
    "pnm": stored_as("PPM"),
    "svg-logo": logo,
    "svg-chart": chart,
    "pdf": letter,
    "pdf-scan": stored_as("PDF"),
    "jxl": stored_as("JXL", quality=90, effort=5),
    "raw": lambda photo: camera_raw(photo, (150, 100)),
    "raw-preview": lambda photo: camera_raw(photo, MEDIUM),
    "ico": square(256, "ICO", "RGBA"),
}


def find_photos(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix.lower() in (".jpg", ".jpeg"))


def make(kind: str, folder: Path, photo: Path) -> Path:
    path = folder / f"{kind}-{photo.name}"
    path.write_bytes(KINDS[kind](photo))
    return path
