"""The public test images that Chromium shows come out as they do there."""

import mimetypes

import pytest
from chromium import LARGEST_SIDE, premultiplied, viewer
from harness import CORPUS, needs_corpus, needs_program, psnr
from image_files import decoded, frames_of

pytestmark = [needs_corpus, needs_program("chromium")]

SUFFIXES = {".avif", ".avifs", ".bmp", ".gif", ".jpeg", ".jpg", ".png", ".webp"}

# test_corpus.py compares these with other decoders, or with their suite's own results.
MEANT_TO_DIFFER = {
    "kimono.crop.avif": "Chromium ignores a crop that does not start in the corner",
    "libavif_color_grid_alpha_nogrid.avif": "Chromium takes this full-range alpha as limited",
    "libavif_cosmos1650_yuv444_10bpc_p3pq.avif": "no standard says how to tone-map",
    "jpegn_cmyk.jpg": "Chromium makes dark inks lighter than lcms2 does",
    **dict.fromkeys(
        [
            "animation-multi-image.gif",
            "dispose-restore-previous.gif",
            "high-color.gif",
            "images-combine.gif",
            "images-overlap.gif",
        ],
        "Chromium plays each of the images that make up one frame",
    ),
}
PATHS = sorted(
    path
    for path in CORPUS.rglob("*")
    if path.suffix in SUFFIXES and path.name not in MEANT_TO_DIFFER
)


@pytest.fixture(scope="module")
def show(server):
    with viewer(server) as function:
        yield function


@pytest.mark.parametrize("path", PATHS, ids=lambda path: str(path.relative_to(CORPUS)))
def test_file(server, show, path):
    file = path.read_bytes()
    shown = show(file, "image/avif" if "avif" in path.suffix else mimetypes.guess_type(path)[0])
    if not shown:
        pytest.skip("Chromium does not show it")
    size, expected = shown
    image = decoded(server, file).image
    assert image.size == size
    frames = [frame[:LARGEST_SIDE, :LARGEST_SIDE] for frame in frames_of(image)]
    assert len(frames) == len(expected)
    assert psnr(premultiplied(frames), premultiplied(expected)) > 40
