"""`page` takes one page or frame of any format, and a TIFF's pages may differ."""

import io

import pytest
from harness import Daemon, encode, largest_difference, needs_helper, scene
from PIL import Image

FIRST = scene(40, 30)


def pages():
    """Each changes a part of the one before, so that an animation stores only that."""
    pixels = FIRST.copy()
    for step in range(4):
        pixels[: 5 * step, : 5 * step] = 60 * step
        yield Image.fromarray(pixels.copy())


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("page", [1, 3, 4])
def test_one_page_is_taken(rasterd, format, page):
    first, *rest = pages()
    file = encode(first, format, save_all=True, append_images=rest, lossless=True, duration=50)
    expected = Image.open(io.BytesIO(file))
    expected.seek(page - 1)
    reply = rasterd.post("copy", file, page=page, format="tiff")
    assert reply.image.n_frames == 1 and not reply.meta.get("warnings")
    assert largest_difference(reply.image.convert("RGB"), expected.convert("RGB")) == 0
    assert "only 4" in rasterd.post("copy", file, page=5).problem(400, "bad_request")


def test_a_still_has_one_page(rasterd):
    file = encode(FIRST, "JPEG")
    assert rasterd.post("copy", file, page=1).body == rasterd.post("copy", file).body
    assert "only 1" in rasterd.post("copy", file, page=2).problem(400, "bad_request")


def test_the_earlier_pages_of_a_tiff_do_not_count():
    file = encode(FIRST, "TIFF", save_all=True, append_images=[Image.new("L", (30, 20), 7)])
    with Daemon("cpu", "--max-pixels", 1000) as daemon:
        assert daemon.post("copy", file, page=2).pixels.tolist() == [[7] * 30] * 20


@pytest.mark.parametrize(
    "format", ["avif", "gif", "webp", pytest.param("jxl", marks=needs_helper("rasterd-jxl"))]
)
@pytest.mark.parametrize("modes", [("L", "RGB"), ("RGB", "RGBA"), ("LA", "I;16", "RGB")], ids=str)
def test_pages_of_unlike_channels_make_one_animation(rasterd, format, modes):
    colors = {"L": 70, "LA": (140, 0), "I;16": 200 * 257, "RGB": (250, 0, 9), "RGBA": (0, 9, 0, 0)}
    first, *rest = (Image.new(mode, (40, 30), colors[mode]) for mode in modes)
    file = encode(first, "TIFF", save_all=True, append_images=rest)
    animation = rasterd.post("copy", file, format=format, lossless=True)
    assert animation.meta["outputs"][0]["frames"] == len(modes)

    on_white = {"L": [70] * 3, "I;16": [200] * 3, "RGB": [250, 0, 9]}
    for page, mode in enumerate(modes, 1):
        frame = rasterd.post("flatten", animation.body, page=page, format="bmp").image
        assert (
            largest_difference(frame.convert("RGB").getpixel((9, 9)), on_white.get(mode, [255] * 3))
            <= 1
        )
