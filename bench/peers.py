"""The workloads in libvips, Pillow and OpenCV, each written the fastest way that library offers."""

import io
import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import Pool
from typing import Any

import cv2
import numpy as np
import PIL
import pyvips
from PIL import Image, ImageOps

from bench import machine
from bench.inputs import Case, load_pillow_plugins
from tests.harness import encode

# Takes a request's files, and returns its outputs.
Peer = Callable[[Sequence[bytes]], list[bytes]]

QUALITY = 80
BLUR_SIGMA = 5
BLEND_OPACITY = 0.6

EFFORT_MARK = " at "
# Each encoder's efforts below its default, the fastest first.
LOWER_EFFORTS: dict[tuple[str, str], list[dict[str, object]]] = {
    ("libvips", "png"): [
        {"compression": level, "filter": filter} for level in (1, 3) for filter in ("none", "sub")
    ],
    ("libvips", "webp"): [{"effort": effort} for effort in range(4)],
    ("libvips", "gif"): [{"effort": effort} for effort in (1, 4)],
    ("libvips", "jxl"): [{"effort": effort} for effort in (1, 3, 5)],
    ("libvips", "tiff"): [{"level": 1}],
    ("Pillow", "png"): [{"compress_level": level} for level in (1, 3)],
    ("Pillow", "webp"): [{"method": method} for method in range(4)],
    ("Pillow", "avif"): [{"speed": speed} for speed in (10, 9, 8, 7)],
    ("Pillow", "jxl"): [{"effort": effort} for effort in (1, 3, 5)],
}


def at_each_effort(library: str, format: str, peer: Callable[..., list[bytes]]) -> dict[str, Peer]:
    """The default under the library's name, and the others as in "libvips at effort=2"."""
    rivals: dict[str, Peer] = {library: peer}
    for options in LOWER_EFFORTS.get((library, format), []):
        listed = ", ".join(f"{name}={value}" for name, value in options.items())
        rivals[library + EFFORT_MARK + listed] = partial(peer, **options)
    return rivals


def versions() -> str:
    vips = ".".join(str(pyvips.version(part)) for part in range(3))
    return f"libvips {vips}, Pillow {PIL.__version__}, OpenCV {cv2.__version__}"


def prepare_process() -> None:
    """There is a process for each core, so each uses one thread; and nothing is cached."""
    pyvips.cache_set_max(0)
    pyvips.concurrency_set(1)
    cv2.setNumThreads(1)
    Image.MAX_IMAGE_PIXELS = None
    load_pillow_plugins()
    machine.keep_freed_memory()


def vips_open(file: bytes) -> pyvips.Image:
    return pyvips.Image.new_from_buffer(file, "", access="sequential")


def vips_save(
    image: pyvips.Image, format: str = "jpeg", quality: int = QUALITY, **options: object
) -> bytes:
    if format in ("jpeg", "webp", "jxl"):
        options["Q"] = quality
    return bytes(pyvips.Operation.call(f"{format}save_buffer", image, keep="none", **options))


def vips_fit(
    files: Sequence[bytes],
    sides: Sequence[int],
    format: str = "jpeg",
    loading: Mapping[str, str] | None = None,
    **saving: Any,
) -> list[bytes]:
    """Several sizes come from one decode, each made from the one before."""
    image = pyvips.Image.thumbnail_buffer(files[0], sides[0], **{"size": "down", **(loading or {})})
    outputs = []
    for side in sides[1:]:
        image = image.copy_memory()
        outputs.append(vips_save(image, format, **saving))
        image = image.thumbnail_image(side, size="down")
    return [*outputs, vips_save(image, format, **saving)]


def vips_blur(files: Sequence[bytes]) -> list[bytes]:
    return [vips_save(vips_open(files[0]).gaussblur(BLUR_SIGMA))]


def vips_gray(files: Sequence[bytes]) -> list[bytes]:
    return [vips_save(vips_open(files[0]).colourspace("b-w"))]


def vips_blend(files: Sequence[bytes]) -> list[bytes]:
    image, overlay = map(vips_open, files)
    opacity = pyvips.Image.black(image.width, image.height).linear(
        1, round(255 * BLEND_OPACITY), uchar=True
    )
    return [vips_save(opacity.ifthenelse(overlay, image, blend=True))]


def pillow_shrink(file: bytes, side: int) -> Image.Image:
    image = Image.open(io.BytesIO(file))
    # Given the exact size, it scales in the JPEG decoder as far as leaves a factor of two.
    scale = side / max(image.size)
    size = (round(image.width * scale), round(image.height * scale))
    draft = image.draft(None, (2 * size[0], 2 * size[1]))
    # Pillow would take the nearest pixel of a palette or bilevel image, and keep CMYK as it is.
    mode = {"1": "L", "P": "RGB", "CMYK": "RGB"}.get(image.mode)
    whole = image.convert(mode) if mode else image
    small = whole.resize(size, Image.Resampling.LANCZOS, draft[1] if draft else None, 2.0)
    ImageOps.exif_transpose(small, in_place=True)
    return small


def pillow_fit(
    files: Sequence[bytes], side: int, format: str = "jpeg", **saving: object
) -> list[bytes]:
    return [encode(pillow_shrink(files[0], side), format, **{"quality": QUALITY, **saving})]


def pdfium_fit(files: Sequence[bytes], side: int) -> list[bytes]:
    import pypdfium2

    page = pypdfium2.PdfDocument(files[0])[0]
    image = page.render(scale=side / max(page.get_size())).to_pil()
    return [encode(image, "jpeg", quality=QUALITY)]


def rawpy_fit(files: Sequence[bytes], side: int, preview: bool) -> list[bytes]:
    import rawpy

    with rawpy.imread(io.BytesIO(files[0])) as raw:
        if preview:
            return vips_fit([bytes(raw.extract_thumb().data)], [side])
        pixels = raw.postprocess(half_size=True, use_camera_wb=True, gamma=(2.4, 12.92))
    return [vips_save(pyvips.Image.new_from_array(pixels).thumbnail_image(side))]


def vips_fitters(side: int, format: str, **options: Any) -> dict[str, Peer]:
    peer = partial(vips_fit, sides=[side], format=format, **options)
    return at_each_effort("libvips", format, peer)


def pillow_fitters(side: int, format: str, **options: Any) -> dict[str, Peer]:
    peer = partial(pillow_fit, side=side, format=format, **options)
    return at_each_effort("Pillow", format, peer)


def fitters(side: int, format: str) -> dict[str, Peer]:
    return vips_fitters(side, format) | pillow_fitters(side, format)


def pillow_gray(files: Sequence[bytes]) -> list[bytes]:
    image = Image.open(io.BytesIO(files[0]))
    image.draft("L", image.size)
    return [encode(image, "jpeg", quality=QUALITY)]


def opencv_open(file: bytes, mode: int = cv2.IMREAD_COLOR) -> cv2.typing.MatLike:
    image = cv2.imdecode(np.frombuffer(file, np.uint8), mode)
    assert image is not None
    return image


def opencv_save(image: cv2.typing.MatLike) -> list[bytes]:
    return [cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()]


def opencv_blur(files: Sequence[bytes]) -> list[bytes]:
    return opencv_save(cv2.GaussianBlur(opencv_open(files[0]), (0, 0), BLUR_SIGMA))


def opencv_gray(files: Sequence[bytes]) -> list[bytes]:
    return opencv_save(opencv_open(files[0], cv2.IMREAD_GRAYSCALE))


def opencv_blend(files: Sequence[bytes]) -> list[bytes]:
    image, overlay = map(opencv_open, files)
    return opencv_save(cv2.addWeighted(image, 1 - BLEND_OPACITY, overlay, BLEND_OPACITY, 0, image))


def find_edges(gray: cv2.typing.MatLike) -> cv2.typing.MatLike:
    return cv2.Canny(cv2.bilateralFilter(gray, 0, 50, 7), 35, 200)


def opencv_edges(files: Sequence[bytes]) -> list[bytes]:
    edges = find_edges(opencv_open(files[0], cv2.IMREAD_GRAYSCALE))
    return [cv2.imencode(".png", edges)[1].tobytes()]


@dataclass
class Timing:
    rate: float
    latencies_ms: list[float]
    cpu_ms: float  # For each request.


def repeat(work: Callable[[], object], seconds: float, warm_up_calls: int = 1) -> Timing:
    """Times `work` in this process. Warming up ends early if it takes as long as the timing."""
    warm_at = time.monotonic() + seconds
    for _ in range(warm_up_calls):
        work()
        if time.monotonic() > warm_at:
            break
    cpu_before = time.process_time()
    times = [time.monotonic()]
    while times[-1] < times[0] + seconds:
        work()
        times.append(time.monotonic())
    count = len(times) - 1
    cpu_ms = 1e3 * (time.process_time() - cpu_before) / count
    return Timing(count / (times[-1] - times[0]), list(1e3 * np.diff(times)), cpu_ms)


def time_process(
    peer: Peer, cases: list[Case], seconds: float, cores: list[int], warm_up: bool
) -> Timing:
    turns = itertools.cycle([[path.read_bytes() for path in case] for case in cases])
    machine.confine_to(cores)
    timing = repeat(lambda: peer(next(turns)), seconds, len(cases) if warm_up else 0)
    machine.confine_to(machine.CORE_IDS)
    return timing


def measure(
    peer: Peer,
    cases: list[Case],
    pool: Pool,
    seconds: float,
    processes: int = machine.CORES,
    pinned: bool = False,
    warm_up: bool = True,
) -> Timing:
    """Runs the peer in several processes at once, each starting at another photo."""
    jobs = []
    for i, core in enumerate(machine.CORE_IDS[:processes]):
        start = i % len(cases)
        cores = [core] if pinned else machine.CORE_IDS
        jobs.append((peer, cases[start:] + cases[:start], seconds, cores, warm_up))
    timings = pool.starmap(time_process, jobs, chunksize=1)
    latencies_ms = [ms for timing in timings for ms in timing.latencies_ms]
    cpu_ms = sum(timing.cpu_ms * len(timing.latencies_ms) for timing in timings)
    return Timing(sum(timing.rate for timing in timings), latencies_ms, cpu_ms / len(latencies_ms))
