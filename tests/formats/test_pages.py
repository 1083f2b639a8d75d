"""`page` takes one page or frame of any format."""

import io

import pytest
from harness import Daemon, encode, largest_difference, scene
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
