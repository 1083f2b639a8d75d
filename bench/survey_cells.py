"""The survey's cells: every input format, output format, operation, size, and way in and out."""

import base64
import json
import urllib.parse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
import pyvips
from cv2.typing import MatLike

from bench import inputs, peers
from bench.rig import Transport
from bench.traffic import Exchange
from bench.workloads import WORKLOADS, fit_route
from tests.harness import form


@dataclass(frozen=True)
class Cell:
    input: str  # One of inputs.KINDS.
    route: str
    peers: Mapping[str, peers.Peer]
    # Turns the plain request into another way to ask for the same picture.
    rephrase: Callable[[Exchange], Exchange] = lambda exchange: exchange
    # Libraries differ in kernels and dither, so this only shows that both did the same work.
    least_db: float = 20
    overlay: str | None = None  # Another of inputs.KINDS.
    transport: Transport = Transport.TCP
    takes_device: bool = True

    @property
    def kinds(self) -> list[str]:
        return [self.input, self.overlay] if self.overlay else [self.input]


def thumbnail(kind: str, side: int = 512, format: str = "jpeg") -> Cell:
    return Cell(kind, fit_route(side, format), peers.fitters(side, format))


def from_heic(kind: str, side: int) -> Cell:
    peer = partial(peers.pillow_fit_heic, side=side)
    return Cell(kind, fit_route(side, "jpeg"), {"Pillow": peer})


def also(name: str, peer: peers.Peer, cell: Cell) -> Cell:
    """For a format that only some builds of libvips know."""
    return replace(cell, peers={**cell.peers, name: peer})


def from_pdf(kind: str) -> Cell:
    """Each library has its own stand-in for a font."""
    cell = replace(beside_vips(kind, fit_route(1024, "jpeg"), 1024, ".jpg[Q=80]"), least_db=12)
    return also("PDFium", partial(peers.pdfium_fit, side=1024), cell)


def from_raw(kind: str, preview: bool) -> Cell:
    """libvips would take the preview for the picture, however small."""
    peer = partial(peers.rawpy_fit, side=512, preview=preview)
    return Cell(kind, fit_route(512, "jpeg"), {"rawpy": peer})


def beside_vips(kind: str, route: str, side: int, suffix: str, **options: str) -> Cell:
    def vips(files: Sequence[bytes]) -> list[bytes]:
        image = pyvips.Image.thumbnail_buffer(files[0], side, **options)
        return [image.write_to_buffer(suffix, keep="none")]

    return Cell(kind, route, {"libvips": vips})


def written_by_vips(format: str, suffix: str) -> Cell:
    return beside_vips("medium", fit_route(1024, format), 1024, suffix)


def written_by_pillow(format: str, pillow_name: str) -> Cell:
    return Cell("medium", fit_route(1024, format), peers.fitters(1024, pillow_name))


def operation(
    query: str,
    opencv: Callable[[MatLike], MatLike] | None = None,
    vips: Callable[[pyvips.Image], pyvips.Image] | None = None,
    mode: int = cv2.IMREAD_COLOR,
) -> Cell:
    """From `medium` to JPEG."""
    rivals: dict[str, peers.Peer] = {}
    if opencv:
        rivals["OpenCV"] = lambda f: peers.opencv_save(opencv(peers.opencv_open(f[0], mode)))
    if vips:
        rivals["libvips"] = lambda f: [peers.vips_save(vips(peers.vips_open(f[0])))]
    return Cell("medium", f"/v1/pipeline?format=jpeg&ops={query}", rivals)


def like_workload(name: str, overlay: str | None = None) -> Cell:
    return Cell("medium", WORKLOADS[name].route, WORKLOADS[name].peers, overlay=overlay)


def blur_with_alpha(files: Sequence[bytes]) -> list[bytes]:
    image = peers.vips_open(files[0]).premultiply().gaussblur(peers.BLUR_SIGMA)
    return [peers.vips_save(image.unpremultiply().cast("uchar"), "png")]


def write_on(image: MatLike) -> MatLike:
    return cv2.putText(image, "rasterd", (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255))


def any_whole_jpeg(plain: Exchange) -> Exchange:
    """For a picture that differs from one reply to the next."""
    file = plain.expected[0]
    return replace(plain, expected=[file[:100], file[-2:]], whole=False)


def on_luma(query: str, opencv: Callable[[MatLike], MatLike]) -> Cell:
    return operation(query, opencv, mode=cv2.IMREAD_GRAYSCALE)


def sobel(gray: MatLike) -> MatLike:
    across, down = (cv2.Sobel(gray, cv2.CV_32F, dx, 1 - dx) for dx in (1, 0))
    return cv2.convertScaleAbs(cv2.magnitude(across, down))


def equalize(image: MatLike) -> MatLike:
    luma, *chroma = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    return cv2.cvtColor(cv2.merge([cv2.equalizeHist(luma), *chroma]), cv2.COLOR_YCrCb2BGR)


def pixelate(image: MatLike) -> MatLike:
    means = cv2.resize(image, None, fx=1 / 16, fy=1 / 16, interpolation=cv2.INTER_AREA)
    return cv2.resize(means, inputs.MEDIUM, interpolation=cv2.INTER_NEAREST)


def trim(image: pyvips.Image) -> pyvips.Image:
    image = image.copy_memory()
    return image.crop(*image.find_trim(background=image(0, 0), line_art=True))


def smart_crop() -> Cell:
    """Each library picks its own window."""
    route = fit_route(512, "jpeg&fit=cover&gravity=smart")
    return replace(beside_vips("medium", route, 512, ".jpg[Q=80]", crop="attention"), least_db=0)


def vips_round(image: pyvips.Image) -> pyvips.Image:
    """With an SVG mask, as sharp's documentation does it."""
    width, height = image.width, image.height
    size = f'width="{width}" height="{height}"'
    mask = pyvips.Image.svgload_buffer(f'<svg {size}><rect {size} rx="200"/></svg>'.encode())
    return image.bandjoin(mask[3]).flatten(background=255)


def vips_mask(files: Sequence[bytes]) -> list[bytes]:
    image, mask = map(peers.vips_open, files)
    return [peers.vips_save(image.bandjoin(mask.colourspace("b-w")).flatten(background=255))]


def vips_title(image: pyvips.Image) -> pyvips.Image:
    text = pyvips.Image.text(TITLE, font="DejaVu Sans Bold 64", width=1000, dpi=72)
    left, top = 20 + text.xoffset, 20 + text.yoffset
    box = text.embed(left, top, left + text.width + 20, top + text.height + 20)
    return image.insert(box.bandjoin([box, box]), 10, 10)


def listed(matrix: MatLike) -> str:
    return ",".join(map(str, matrix.flat))


def way(rephrase: Callable[[Exchange], Exchange]) -> Cell:
    return replace(thumbnail("medium"), rephrase=rephrase)


def as_form(plain: Exchange) -> Exchange:
    body, headers = form(image=plain.body)
    return replace(plain, body=body, headers=headers)


def with_json(route: str, value: object) -> Cell:
    return way(lambda plain: replace(plain, route=route + urllib.parse.quote(json.dumps(value))))


def replying(reply: str, encode: Callable[[bytes], bytes] = bytes) -> Cell:
    def rephrase(plain: Exchange) -> Exchange:
        route = f"{plain.route}&reply={reply}"
        return replace(plain, route=route, expected=[encode(plain.expected[0])], whole=False)

    return way(rephrase)


SQUARE = np.ones((7, 7), np.uint8)
SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32)
TILT = np.array([[0.9, 0.1, 20], [-0.1, 0.9, 90], [0.0001, 0, 1]])
TITLE = "A title that is long enough to wrap into a second line and a third"
BOX = {"width": 512, "height": 512}
IMAGINARY_FIT = [{"operation": "fit", "params": BOX | {"type": "jpeg"}}]

INPUTS = {
    **{kind: thumbnail(kind) for kind in ["progressive", "jpeg-100", "jpeg-gray", "jpeg-cmyk"]},
    **{kind: thumbnail(kind) for kind in ["noise", "scan", "line-art", "screenshot", "palette"]},
    **{kind: thumbnail(kind) for kind in ["gif", "webp", "webp-lossless", "avif", "tiff"]},
    **{kind: thumbnail(kind) for kind in ["bmp", "tga", "pnm"]},
    "heic": from_heic("heic", 512),
    **{
        kind: beside_vips(kind, fit_route(512, "png"), 512, ".png")
        for kind in ["svg-logo", "svg-chart"]
    },
    **{kind: from_pdf(kind) for kind in ["pdf", "pdf-scan"]},
    "jxl": also("Pillow", partial(peers.pillow_fit_jxl, side=512, format="jpeg"), thumbnail("jxl")),
    "raw": from_raw("raw", preview=False),
    "raw-preview": from_raw("raw-preview", preview=True),
    "ico": thumbnail("ico", 64, "png"),
    "png": thumbnail("png"),
    "alpha": thumbnail("alpha", format="png"),
    "animation": beside_vips(
        "animation", fit_route(256, "webp"), 256, ".webp[Q=80]", option_string="n=-1"
    ),
}

OUTPUTS = {
    "progressive": written_by_vips("jpeg&progressive=true", ".jpg[Q=80,interlace]"),
    "jpeg-100": written_by_vips("jpeg&quality=100&subsampling=444", ".jpg[Q=100]"),
    "png": written_by_vips("png", ".png"),
    "webp": written_by_vips("webp", ".webp[Q=80]"),
    "webp-lossless": written_by_vips("webp&lossless=true", ".webp[lossless]"),
    "avif": written_by_pillow("avif", "avif"),
    "jxl": also(
        "Pillow",
        partial(peers.pillow_fit_jxl, side=1024, format="jxl"),
        written_by_vips("jxl", ".jxl[Q=80]"),
    ),
    "gif": written_by_vips("gif", ".gif"),
    "tiff": written_by_vips("tiff", ".tif[compression=deflate]"),
    "bmp": written_by_pillow("bmp", "bmp"),
    "tga": written_by_pillow("tga", "tga"),
    "pnm": written_by_pillow("pnm", "ppm"),
}

OPERATIONS = {
    "copy": operation("copy", lambda i: i, lambda i: i),
    "crop": operation(
        "crop:width=800:height=600:x=100:y=100",
        lambda i: i[100:700, 100:900],
        lambda i: i.crop(100, 100, 800, 600),
    ),
    "smart-crop": smart_crop(),
    "resize-alpha": beside_vips("alpha", fit_route(1600, "png"), 1600, ".png"),
    "enlarge": operation(
        "resize:width=3840:enlarge=true",
        lambda i: cv2.resize(i, None, fx=2, fy=2, interpolation=cv2.INTER_LANCZOS4),
        lambda i: i.resize(2),
    ),
    "turn": operation("rotate:angle=90", lambda i: cv2.rotate(i, cv2.ROTATE_90_CLOCKWISE)),
    "rotate": operation(
        "rotate:angle=30", vips=lambda i: i.copy_memory().rotate(30, background=255)
    ),
    "flip": operation("flip", lambda i: cv2.flip(i, 1), lambda i: i.fliphor()),
    "pad": operation("pad:left=80", vips=lambda i: i.embed(80, 0, 2000, 1280, extend="white")),
    "round": operation("round:radius=200", vips=vips_round),
    "mask": Cell(
        "medium", "/v1/blend?mode=mask&format=jpeg", {"libvips": vips_mask}, overlay="mirrored"
    ),
    "trim": operation("trim", vips=trim),
    "warp": operation(
        f"warp:matrix={listed(TILT)}",
        lambda i: cv2.warpPerspective(i, TILT, inputs.MEDIUM, borderValue=(255, 255, 255)),
    ),
    "text": operation("text:text=rasterd", write_on),
    "title": operation(
        f"text:text={urllib.parse.quote(TITLE)}:size=64:font=Bold:width=1000:box=000000:padding=20",
        vips=vips_title,
    ),
    "fps": replace(operation("fps", write_on), rephrase=any_whole_jpeg),
    "gray": like_workload("gray"),
    "blend": like_workload("blend", overlay="mirrored"),
    "flatten": replace(
        operation("flatten", vips=lambda i: i.flatten(background=255)), input="alpha"
    ),
    "blur": like_workload("blur"),
    "blur-alpha": Cell("alpha", WORKLOADS["blur"].route, {"libvips": blur_with_alpha}),
    "wide-blur": operation(
        "blur:sigma=40", lambda i: cv2.GaussianBlur(i, (0, 0), 40), lambda i: i.gaussblur(40)
    ),
    "sharpen": operation(
        "sharpen", lambda i: cv2.addWeighted(i, 2, cv2.GaussianBlur(i, (0, 0), 1), -1, 0)
    ),
    "bilateral": operation("bilateral", lambda i: cv2.bilateralFilter(i, 0, 50, 7)),
    "median": operation("median", lambda i: cv2.medianBlur(i, 3)),
    "wide-median": operation("median:radius=10", lambda i: cv2.medianBlur(i, 21)),
    "erode": operation("erode:radius=3", lambda i: cv2.erode(i, SQUARE)),
    "dilate": operation("dilate:radius=3", lambda i: cv2.dilate(i, SQUARE)),
    "convolve": operation(
        f"convolve:kernel={listed(SHARPEN)}",
        lambda i: cv2.filter2D(i, -1, SHARPEN),
    ),
    "pixelate": operation("pixelate", pixelate),
    "equalize": operation("equalize", equalize),
    "normalize": operation("normalize", lambda i: cv2.normalize(i, i, 0, 255, cv2.NORM_MINMAX)),
    "adjust": operation("adjust:brightness=1.2", lambda i: cv2.convertScaleAbs(i, alpha=1.2)),
    "invert": operation("invert", cv2.bitwise_not, lambda i: i.invert()),
    "sobel": on_luma("sobel", sobel),
    "canny": on_luma("canny", lambda i: cv2.Canny(i, 35, 200)),
    "threshold": on_luma("threshold", lambda i: cv2.threshold(i, 0, 255, cv2.THRESH_OTSU)[1]),
}

SIZES = {
    "png-64": thumbnail("icon", 32, "png"),
    **{
        f"{name}-64": thumbnail(f"{name}-64", 32)
        for name in ["jpeg", "webp", "avif", "gif", "tiff", "bmp", "tga", "pnm"]
    },
    "heic-64": from_heic("heic-64", 32),
    **{f"64-to-{name}": thumbnail("jpeg-64", 32, name) for name in ["webp", "avif", "gif", "bmp"]},
    "jpeg-128": thumbnail("jpeg-128", 64),
    "jpeg-256": thumbnail("jpeg-256", 128),
    "png-256": thumbnail("png-256", 128, "png"),
    "heic-to-1024": from_heic("heic", 1024),
    "jpeg-12mp": thumbnail("large", 1024),
    "png-12mp": thumbnail("png-12mp", 1024),
    "jpeg-100mp": thumbnail("panorama", 2048),
    "copy-100mp": replace(OPERATIONS["copy"], input="panorama"),
}

WAYS = {
    "raw": thumbnail("medium"),
    "form": way(as_form),
    "spec": with_json("/v1/pipeline?spec=", {"ops": [{"op": "resize"} | BOX]}),
    "nextcloud": replace(with_json("/pipeline?operations=", IMAGINARY_FIT), takes_device=False),
    "json": replying("json", base64.b64encode),
    "multipart": replying("multipart"),
    "tar": replying("tar"),
    "unix": replace(thumbnail("medium"), transport=Transport.UNIX),
    "tls": replace(thumbnail("medium"), transport=Transport.TLS),
    "tls-icon": replace(SIZES["jpeg-64"], transport=Transport.TLS),
}

GROUPS = {"from": INPUTS, "to": OUTPUTS, "op": OPERATIONS, "size": SIZES, "via": WAYS}
CELLS = {f"{group} {name}": cell for group, cells in GROUPS.items() for name, cell in cells.items()}
