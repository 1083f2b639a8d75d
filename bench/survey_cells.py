"""The survey's cells: every input format, output format, operation, size, and way in and out."""

import base64
import io
import json
import urllib.parse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cv2
import numpy as np
import pyvips
from cv2.typing import MatLike

from bench import inputs, peers, quality
from bench.inputs import Case
from bench.rig import Transport
from bench.traffic import Exchange
from bench.workloads import WORKLOADS, fit_path, fit_route
from tests.batches import tar_of
from tests.harness import form


@dataclass(frozen=True)
class Cell:
    input: str  # One of inputs.KINDS.
    route: str
    peers: Mapping[str, Callable[..., list[bytes]]]
    # None where each library draws its own picture, so that only the files' sizes compare.
    reference: quality.Reference | None = quality.decoded
    # Turns the plain request into another way to ask for the same picture.
    rephrase: Callable[[Exchange], Exchange] = lambda exchange: exchange
    # The PSNR between the results that shows that both did the same work. None compares nothing.
    least_db: float | None = 20
    overlay: str | None = None  # Another of inputs.KINDS.
    transport: Transport = Transport.TCP
    takes_device: bool = True
    matches_quality: bool = False

    @property
    def kinds(self) -> list[str]:
        return [self.input, self.overlay] if self.overlay else [self.input]


def thumbnail(kind: str, side: int = 512, format: str = "jpeg") -> Cell:
    return Cell(kind, fit_route(side, format), peers.fitters(side, format))


def by_vips(kind: str, side: int, format: str, query: str = "", **options: Any) -> Cell:
    """`query` asks rasterd for what `options` ask of peers.vips_fit."""
    return Cell(kind, fit_route(side, format + query), peers.vips_fitters(side, format, **options))


def by_pillow(kind: str, side: int, format: str, query: str = "", **options: object) -> Cell:
    rivals = peers.pillow_fitters(side, {"pnm": "ppm"}.get(format, format), **options)
    return Cell(kind, fit_route(side, format + query), rivals)


def at_our_quality(cell: Cell) -> Cell:
    """For formats in which the same `quality` means something else to each library and version."""
    return replace(cell, matches_quality=True)


def to_png(kind: str, route: str, vips: Callable[[pyvips.Image], pyvips.Image]) -> Cell:
    def peer(files: Sequence[bytes], **saving: Any) -> list[bytes]:
        return [peers.vips_save(vips(peers.vips_open(files[0])), "png", **saving)]

    return Cell(kind, route, peers.at_each_effort("libvips", "png", peer))


def drawn(kind: str, side: int, format: str) -> Cell:
    return replace(by_vips(kind, side, format, loading={"size": "both"}), reference=None)


def from_pdf(kind: str) -> Cell:
    """Each library has its own stand-in for a font. Only some builds of libvips know PDF."""
    cell = drawn(kind, 1024, "jpeg")
    rivals: dict[str, peers.Peer] = {**cell.peers, "PDFium": partial(peers.pdfium_fit, side=1024)}
    return replace(cell, peers=rivals, least_db=12)


def from_raw(kind: str, preview: bool) -> Cell:
    """libvips would take the preview for the picture, however small."""
    peer = partial(peers.rawpy_fit, side=512, preview=preview)
    return Cell(kind, fit_route(512, "jpeg"), {"rawpy": peer}, reference=None)


def pillow_array(files: Sequence[bytes]) -> list[bytes]:
    file = io.BytesIO()
    np.save(file, np.asarray(peers.pillow_shrink(files[0], 512)))
    return [file.getvalue()]


def placeholder(format: str) -> Cell:
    """The peer only shrinks the image, as it would before hashing it."""

    def shrink(files: Sequence[bytes]) -> list[bytes]:
        return [pyvips.Image.thumbnail_buffer(files[0], 100).write_to_memory()]

    return Cell("medium", f"/v1/copy?format={format}", {"libvips": shrink}, None, least_db=None)


def operation(
    query: str,
    opencv: Callable[[MatLike], MatLike] | None = None,
    vips: Callable[[pyvips.Image], pyvips.Image] | None = None,
    mode: int = cv2.IMREAD_COLOR,
) -> Cell:
    """From `medium` to JPEG. The reference is the first peer's own result, before it is encoded."""

    def reference(case: Case) -> quality.Pixels:
        file = case[0].read_bytes()
        if opencv:
            return quality.as_pixels(opencv(peers.opencv_open(file, mode)))[..., ::-1]
        assert vips
        return quality.as_pixels(vips(peers.vips_open(file)).numpy())

    rivals: dict[str, peers.Peer] = {}
    if opencv:
        rivals["OpenCV"] = lambda f: peers.opencv_save(opencv(peers.opencv_open(f[0], mode)))
    if vips:
        rivals["libvips"] = lambda f: [peers.vips_save(vips(peers.vips_open(f[0])))]
    return Cell("medium", f"/v1/pipeline?format=jpeg&ops={query}", rivals, reference)


def own_picture(cell: Cell) -> Cell:
    """For fonts, and for canvases that each library places in its own way."""
    return replace(cell, reference=None)


def like_workload(name: str, overlay: str | None = None) -> Cell:
    workload = WORKLOADS[name]
    return Cell(workload.input, workload.route, workload.peers, workload.reference, overlay=overlay)


def blur_to_png(kind: str) -> Cell:
    def blur(image: pyvips.Image) -> pyvips.Image:
        if not image.hasalpha():
            return image.gaussblur(peers.BLUR_SIGMA)
        return image.premultiply().gaussblur(peers.BLUR_SIGMA).unpremultiply().cast("uchar")

    return replace(to_png(kind, WORKLOADS["blur"].route, blur), reference=quality.blurred)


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
    cell = by_vips("medium", 512, "jpeg", "&fit=cover&gravity=smart", loading={"crop": "attention"})
    return replace(cell, reference=None, least_db=None)


def vips_round(image: pyvips.Image) -> pyvips.Image:
    """With an SVG mask, as sharp's documentation does it."""
    width, height = image.width, image.height
    size = f'width="{width}" height="{height}"'
    mask = pyvips.Image.svgload_buffer(f'<svg {size}><rect {size} rx="200"/></svg>'.encode())
    return image.bandjoin(mask[3]).flatten(background=255)


def vips_mask(files: Sequence[bytes]) -> list[bytes]:
    image, mask = map(peers.vips_open, files)
    return [peers.vips_save(image.bandjoin(mask.colourspace("b-w")).flatten(background=255))]


def masked(case: Case) -> quality.Pixels:
    return quality.as_pixels(255 + (quality.decoded(case) - 255) * quality.gray(case[1:]) / 255)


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


def as_batch(plain: Exchange) -> Exchange:
    route = "/v1/batch?ops=resize:width=512:height=512&format=jpeg"
    return replace(plain, route=route, body=tar_of({"photo": plain.body}), whole=False)


def as_url(plain: Exchange) -> Exchange:
    """The input's name is filled in when the URL is signed."""
    return Exchange(fit_path(512, "jpeg", "local:///{}"), b"", plain.expected, method="GET")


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
ALL_FRAMES = {"option_string": "n=-1"}
BOX = {"width": 512, "height": 512}
IMAGINARY_FIT = [{"operation": "fit", "params": BOX | {"type": "jpeg"}}]

INPUTS = {
    **{kind: thumbnail(kind) for kind in ["progressive", "jpeg-100", "jpeg-gray", "jpeg-cmyk"]},
    **{kind: thumbnail(kind) for kind in ["noise", "scan", "line-art", "screenshot", "palette"]},
    **{kind: thumbnail(kind) for kind in ["gif", "webp", "webp-lossless", "avif", "tiff"]},
    **{kind: thumbnail(kind) for kind in ["bmp", "tga", "pnm"]},
    **{kind: thumbnail(kind) for kind in ["png", "png-interlaced", "fax", "jxl"]},
    "png-16": by_vips("png-16", 512, "jpeg"),
    "p3": like_workload("p3"),
    "heic": by_pillow("heic", 512, "jpeg"),
    **{kind: drawn(kind, 512, "png") for kind in ["svg-logo", "svg-chart"]},
    **{kind: from_pdf(kind) for kind in ["pdf", "pdf-scan"]},
    "raw": from_raw("raw", preview=False),
    "raw-preview": from_raw("raw-preview", preview=True),
    "ico": thumbnail("ico", 64, "png"),
    "alpha": thumbnail("alpha", format="png"),
    "animation": by_vips("animation", 256, "webp", loading=ALL_FRAMES),
}

OUTPUTS = {
    "progressive": like_workload("to-progressive"),
    "jpeg-100": by_vips("medium", 1024, "jpeg", "&quality=100&subsampling=444", quality=100),
    **{format: by_vips("medium", 1024, format) for format in ["png", "webp", "gif"]},
    "png-16": to_png("png-16", fit_route(1024, "png"), lambda i: i.resize(1024 / i.width)),
    "png-palette": by_vips("medium", 1024, "png", "&colors=256", palette=True),
    "png-screenshot": by_vips("screenshot", 1600, "png"),
    "webp-alpha": by_vips("alpha", 1024, "webp"),
    "webp-lossless": by_vips("medium", 1024, "webp", "&lossless=true", lossless=True),
    "avif": at_our_quality(by_pillow("medium", 1024, "avif")),
    "jxl": at_our_quality(thumbnail("medium", 1024, "jxl")),
    "gif-animation": by_vips("animation", 256, "gif", loading=ALL_FRAMES),
    "tiff": by_vips("medium", 1024, "tiff", compression="deflate"),
    **{format: by_pillow("medium", 1024, format) for format in ["bmp", "tga", "pnm"]},
    "npy": Cell("medium", fit_route(512, "npy"), {"Pillow": pillow_array}),
    **{format: placeholder(format) for format in ["blurhash", "thumbhash"]},
}

OPERATIONS = {
    "copy": operation("copy", lambda i: i, lambda i: i),
    "crop": operation(
        "crop:width=800:height=600:x=100:y=100",
        lambda i: i[100:700, 100:900],
        lambda i: i.crop(100, 100, 800, 600),
    ),
    "smart-crop": smart_crop(),
    "resize-alpha": by_vips("alpha", 1600, "png"),
    "enlarge": replace(
        operation(
            "resize:width=3840:enlarge=true",
            lambda i: cv2.resize(i, None, fx=2, fy=2, interpolation=cv2.INTER_LANCZOS4),
            lambda i: i.resize(2),
        ),
        reference=quality.decoded,
    ),
    "turn": operation("rotate:angle=90", lambda i: cv2.rotate(i, cv2.ROTATE_90_CLOCKWISE)),
    "rotate": own_picture(
        operation("rotate:angle=30", vips=lambda i: i.copy_memory().rotate(30, background=255))
    ),
    "flip": operation("flip", lambda i: cv2.flip(i, 1), lambda i: i.fliphor()),
    "pad": operation("pad:left=80", vips=lambda i: i.embed(80, 0, 2000, 1280, extend="white")),
    "round": operation("round:radius=200", vips=vips_round),
    "mask": Cell(
        "medium",
        "/v1/blend?mode=mask&format=jpeg",
        {"libvips": vips_mask},
        masked,
        overlay="mirrored",
    ),
    "trim": operation("trim", vips=trim),
    "warp": operation(
        f"warp:matrix={listed(TILT)}",
        lambda i: cv2.warpPerspective(i, TILT, inputs.MEDIUM, borderValue=(255, 255, 255)),
    ),
    "text": own_picture(operation("text:text=rasterd", write_on)),
    "title": own_picture(
        operation(
            f"text:text={urllib.parse.quote(TITLE)}:size=64:font=Bold:width=1000:box=000000:padding=20",
            vips=vips_title,
        )
    ),
    "fps": replace(operation("fps", write_on), reference=None, rephrase=any_whole_jpeg),
    "gray": like_workload("gray"),
    "blend": like_workload("blend", overlay="mirrored"),
    "flatten": replace(
        operation("flatten", vips=lambda i: i.flatten(background=255)),
        input="alpha",
        reference=quality.decoded,
    ),
    "blur": like_workload("blur"),
    "blur-alpha": blur_to_png("alpha"),
    "blur-16": blur_to_png("png-16"),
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
    "heic-64": by_pillow("heic-64", 32, "jpeg"),
    **{f"64-to-{name}": thumbnail("jpeg-64", 32, name) for name in ["webp", "gif", "bmp"]},
    "64-to-avif": at_our_quality(by_pillow("jpeg-64", 32, "avif")),
    "jpeg-128": thumbnail("jpeg-128", 64),
    "jpeg-256": thumbnail("jpeg-256", 128),
    "png-256": thumbnail("png-256", 128, "png"),
    "heic-to-1024": by_pillow("heic", 1024, "jpeg"),
    "jpeg-12mp": thumbnail("large", 1024),
    "png-12mp": thumbnail("png-12mp", 1024),
    "jpeg-100mp": thumbnail("panorama", 2048),
    # Its reference would take gigabytes, and `op copy` has scored the same work.
    "copy-100mp": replace(OPERATIONS["copy"], input="panorama", reference=None),
}

WAYS = {
    "raw": thumbnail("medium"),
    "form": way(as_form),
    "spec": with_json("/v1/pipeline?spec=", {"ops": [{"op": "resize"} | BOX]}),
    "nextcloud": replace(with_json("/pipeline?operations=", IMAGINARY_FIT), takes_device=False),
    "json": replying("json", base64.b64encode),
    "multipart": replying("multipart"),
    "tar": replying("tar"),
    "outputs": like_workload("sizes"),
    "batch": way(as_batch),
    "url": replace(way(as_url), transport=Transport.URL, takes_device=False),
    "unix": replace(thumbnail("medium"), transport=Transport.UNIX),
    "tls": replace(thumbnail("medium"), transport=Transport.TLS),
    "tls-icon": replace(SIZES["jpeg-64"], transport=Transport.TLS),
}

GROUPS = {"from": INPUTS, "to": OUTPUTS, "op": OPERATIONS, "size": SIZES, "via": WAYS}
CELLS = {f"{group} {name}": cell for group, cells in GROUPS.items() for name, cell in cells.items()}
