from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

FONT = Path("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf")
BLACK = np.zeros((120, 400), np.uint8)


def draw(rasterd, text, **params):
    return rasterd.post("text", BLACK, text=text, **params).pixels


def ink_box(pixels):
    return Image.fromarray(pixels).getbbox()


def ink(pixels):
    left, top, right, bottom = ink_box(pixels)
    return pixels[top:bottom, left:right]


def likeness(a, b):
    """Hinting moves strokes by up to a pixel, so this compares softened shapes."""
    a, b = (cv2.GaussianBlur(np.asarray(p, np.float32), (0, 0), 2).ravel() for p in (a, b))
    return np.corrcoef(a, b)[0, 1]


@pytest.mark.skipif(not FONT.exists(), reason=f"no {FONT} for the reference")
@pytest.mark.parametrize("text", ["Hello 12:30", "Größe é Ωж", "<b>%s%n&amp;"])
def test_looks_as_pillow_draws_it(rasterd, text):
    expected = Image.fromarray(BLACK)
    ImageDraw.Draw(expected).text((10, 10), text, 255, ImageFont.truetype(FONT, 40))
    assert likeness(draw(rasterd, text, size=40), expected) > 0.95


def test_gravity_and_offsets(rasterd):
    left, top, _, _ = ink_box(draw(rasterd, "H"))
    assert ink_box(draw(rasterd, "H", x=50, y=30))[:2] == (left + 40, top + 20)
    _, _, right, bottom = ink_box(draw(rasterd, "H", gravity="southeast"))
    assert 385 <= right <= 390 and 100 <= bottom <= 110
    left, top, right, bottom = ink_box(draw(rasterd, "H", gravity="center"))
    assert abs(left + right - 400) <= 2 and abs(top + bottom - 120) <= 3


def test_lines(rasterd):
    two = draw(rasterd, "one\ntwo")
    assert len(ink(two)) > 2 * len(ink(draw(rasterd, "one")))
    assert np.array_equal(draw(rasterd, "one\r\ntwo\r\n"), two)


def test_composed_and_decomposed_accents_look_alike(rasterd):
    assert np.array_equal(draw(rasterd, "caf\u00e9"), draw(rasterd, "cafe\u0301"))


def test_right_to_left_words_in_a_line_of_latin(rasterd):
    left_to_right_override = "\u202d"
    seen = draw(rasterd, left_to_right_override + "ab \u05d5\u05dc\u05e9 cd")
    assert np.array_equal(draw(rasterd, "ab \u05e9\u05dc\u05d5 cd"), seen)


def test_colour(rasterd):
    assert draw(rasterd, "H", size=60, color="ff8000").max((0, 1)).tolist() == [255, 128, 0]
    assert draw(rasterd, "H", size=60, color="ffffff80").max() == 128
    clear = np.zeros((80, 80, 4), np.uint8)
    result = rasterd.post("text", clear, text="H", size=60).pixels
    assert result[..., 3].max() == 255 and result[result[..., 3] > 0][:, :3].min() == 255


def test_warnings(rasterd):
    assert rasterd.post("text", BLACK, text="a\tb ").meta["warnings"] == []
    assert "U+6F22" in rasterd.post("text", BLACK, text="a\u6f22").meta["warnings"][0]
    outside = rasterd.post("text", BLACK, text="a", x=500)
    assert "outside" in outside.meta["warnings"][0] and not outside.pixels.any()


def test_huge_text_is_clipped_or_refused(rasterd):
    assert draw(rasterd, "W" * 4000, size=2000, x=-200, y=-500).any()
    stacked = "a" + "\u0336" * 2000
    reply = rasterd.post("text", BLACK, text=stacked, size=2000, x=-200, y=-1200)
    assert "smaller size" in reply.problem(422, "too_expensive")


def test_many_sizes_at_once(rasterd):
    sizes = list(range(10, 50))
    alone = [draw(rasterd, "Rasterd", size=size) for size in sizes]
    with ThreadPoolExecutor(8) as pool:
        together = pool.map(lambda size: draw(rasterd, "Rasterd", size=size), sizes)
    assert np.array_equal(list(together), alone)


def test_fps_stamps_a_figure_and_its_unit(rasterd):
    stamp = rasterd.post("fps", BLACK, gravity="northeast").pixels
    unit = draw(rasterd, " fps", gravity="northeast")
    start = ink_box(unit)[0] - 2
    assert likeness(stamp[:, start:], unit[:, start:]) > 0.95
    assert stamp[:, :start].any()
