"""Makes the workloads' input files from a folder of camera photos."""

import io
import struct
from collections.abc import Callable
from pathlib import Path

import pyvips
from PIL import Image

# The files of one request: the image, and the overlay if there is one.
Case = tuple[Path, ...]


def saved(image: Image.Image, format: str, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def resized_jpeg(photo: Path, size: tuple[int, int], progressive: bool = False) -> bytes:
    image = Image.open(photo).convert("RGB").resize(size, Image.Resampling.LANCZOS)
    return saved(image, "JPEG", quality=90, subsampling="4:2:0", progressive=progressive)


def medium(photo: Path, progressive: bool = False) -> bytes:
    return resized_jpeg(photo, (1920, 1280), progressive)


def tagged_display_p3(photo: Path) -> bytes:
    """The same compressed picture, with libvips's Display P3 profile spliced in."""
    pixel = pyvips.Image.black(1, 1, bands=3).copy(interpretation="srgb")
    segment = b"ICC_PROFILE\0\1\1" + bytes(pixel.icc_transform("p3").get("icc-profile-data"))
    file = photo.read_bytes().replace(b"ICC_PROFILE\0", b"OLD_PROFILE\0")
    return file[:2] + struct.pack(">HH", 0xFFE2, 2 + len(segment)) + segment + file[2:]


KINDS: dict[str, Callable[[Path], bytes]] = {
    "large": Path.read_bytes,
    "medium": medium,
    "small": lambda photo: resized_jpeg(photo, (500, 375)),
    "thumbnail": lambda photo: resized_jpeg(photo, (512, 341)),
    "png": lambda photo: saved(Image.open(io.BytesIO(medium(photo))), "PNG"),
    "progressive": lambda photo: medium(photo, progressive=True),
    "p3": tagged_display_p3,
}


def find_photos(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix.lower() in (".jpg", ".jpeg"))


def make(kind: str, folder: Path, photo: Path) -> Path:
    path = folder / f"{kind}-{photo.name}"
    path.write_bytes(KINDS[kind](photo))
    return path
