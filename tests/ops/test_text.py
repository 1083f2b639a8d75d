import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from deep_files import deep_file, samples_of
from harness import Daemon, encode, form, largest_difference
from PIL import Image, ImageDraw, ImageFont
from portraits import needs_fonts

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


def assert_drawn_in(pixels, text, file):
    expected = Image.fromarray(BLACK)
    ImageDraw.Draw(expected).text((10, 10), text, 255, ImageFont.truetype(file, 60))
    ours, theirs = ink(pixels), ink(np.asarray(expected))
    assert largest_difference(ours.shape, theirs.shape) <= 3
    assert likeness(cv2.resize(ours, theirs.shape[::-1]), theirs) > 0.95


@needs_fonts("DejaVu Serif")
@pytest.mark.parametrize(
    ("font", "file"),
    [
        ("DejaVu Serif Bold", "DejaVuSerif-Bold"),
        ("dejavu sans mono", "DejaVuSansMono"),
        ("Bold", "DejaVuSans-Bold"),
    ],
)
def test_a_font_by_its_name(rasterd, font, file):
    assert_drawn_in(draw(rasterd, "Wig 12", size=60, font=font), "Wig 12", FONT.with_stem(file))


@pytest.mark.parametrize("font", ["No Such Family", FONT, "DejaVu Sans 900", "Bold @wght=200", ","])
def test_a_font_is_only_a_family_and_a_style(server, font):
    detail = server.post("text", BLACK, text="a", font=font).problem(400, "bad_request")
    assert "installed family" in detail and f"not '{font}'" in detail


@pytest.mark.parametrize("configured", [True, False])
def test_the_daemons_own_font_is_any_file(tmp_path, configured):
    """Pillow's own font is installed nowhere. The second daemon lacks fontconfig's settings."""
    file = tmp_path / "own.otf"
    file.write_bytes(ImageFont.load_default(10).font_bytes)
    env = {} if configured else {"FONTCONFIG_FILE": str(tmp_path / "none.conf")}
    with Daemon("cpu", "--font", file, env=env) as daemon:
        assert_drawn_in(draw(daemon, "Wig 12", size=60), "Wig 12", file)
        assert "ontconfig" not in daemon.log


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("नमस्ते", marks=needs_fonts("Noto Sans Devanagari")),
        pytest.param("สวัสดี", marks=needs_fonts("Noto Sans Thai")),
        pytest.param("漢字かな", marks=needs_fonts("Noto Sans CJK")),
    ],
)
def test_other_scripts_come_from_other_fonts(rasterd, text):
    reply = rasterd.post("text", BLACK, text=text, size=50)
    assert reply.meta["warnings"] == [] and ink(reply.pixels).shape[1] > 80
    boxes = draw(rasterd, "\U0010fff0" * len(text), size=50)
    assert likeness(reply.pixels, boxes) < 0.8


@needs_fonts("Noto Color Emoji")
@pytest.mark.parametrize("size", [20, 80])
def test_emoji_have_their_own_colours_and_the_texts_opacity(rasterd, size):
    square = "\U0001f7e9"
    solid, faint = (draw(rasterd, square, size=size, color=each) for each in ["ff0000", "ff000080"])
    red, green, blue = solid[10 + size // 2, 10 + size // 2].tolist()
    assert green > 150 and green > red + 30 and green > blue + 30
    assert 0.9 * size < len(ink(solid[..., 1])) < 1.3 * size
    assert largest_difference(faint, solid / 2) <= 2


def test_lines_wrap_between_words_or_else_anywhere(rasterd):
    for gravity in ["northwest", "center", "southeast"]:
        wrapped = draw(rasterd, "one two three four", width=110, gravity=gravity)
        assert np.array_equal(wrapped, draw(rasterd, "one two\nthree\nfour", gravity=gravity))
    assert np.array_equal(draw(rasterd, "0" * 9, width=80), draw(rasterd, "00000\n0000"))


def test_a_line_that_breaks_at_a_soft_hyphen_shows_it(rasterd):
    wrapped = draw(rasterd, "00\u00ad00\u00ad00000000", width=80)
    assert np.array_equal(wrapped, draw(rasterd, "0000\u2010\n00000\n000"))


def test_a_box_surrounds_the_text_by_its_padding(rasterd):
    tight = draw(rasterd, "Hg", box="404040")
    left, top, right, bottom = ink_box(tight)
    assert (left, top) == (10, 10) and np.array_equal(tight > 100, draw(rasterd, "Hg") > 48)
    padded = draw(rasterd, "Hg", box="404040", padding=7)
    assert ink_box(padded) == (10, 10, right + 14, bottom + 14)
    assert np.array_equal(ink(padded), np.pad(ink(tight), 7, constant_values=64))
    clear = draw(rasterd, "Hg", box="ff000080", padding=7, gravity="southeast")
    assert clear[109, 389].tolist() == [128, 0, 0] and not clear[110:].any()


def test_text_across_tiles_and_on_a_deep_image(rasterd):
    params = {"text": "Wide " * 12, "size": 150, "box": "203040", "padding": 5}
    wide = np.zeros((300, 5000, 3), np.uint8)
    whole = rasterd.post("text", wide, x=0, y=0, **params).pixels
    shifted = rasterd.post("text", wide, x=-700, y=-50, **params).pixels
    assert largest_difference(shifted[:250, :4300], whole[50:, 700:]) <= 16
    deep = samples_of(rasterd.post("text", deep_file(wide.astype(np.uint16)), x=0, y=0, **params))
    assert deep.dtype == np.uint16 and largest_difference(deep / 257, whole) <= 1


@pytest.mark.parametrize(
    "text",
    [
        "\n" * 4096,
        "\u202e\u2067" * 600 + "a",
        "\ufdfd" * 1365,
        "a\u00ad" * 1365,
        "\U0001f468\u200d" * 580,
        "".join(map(chr, range(1, 0x2000, 6))),
        "".join(map(chr, range(0x10000, 0x1FB00, 64))),
    ],
    ids=["lines", "nested directions", "widest", "soft", "joined", "many scripts", "rare scripts"],
)
def test_odd_text_is_drawn_or_refused_and_stays_out_of_the_log(server, text):
    for params in [{}, {"size": 2000}, {"width": 300, "size": 9}, {"width": 1}]:
        body, headers = form(
            image=encode(BLACK), spec=json.dumps({"ops": [{"op": "text", "text": text} | params]})
        )
        reply = server.request("POST", "/v1/pipeline", body, headers)
        assert reply.status == 200 or reply.problem(422, "too_expensive")
    assert "Pango" not in server.log and "GLib" not in server.log


def test_endless_wrapping_is_refused(server):
    reply = server.post("text", BLACK, text="a" * 4000, width=1)
    assert "too many lines" in reply.problem(422, "too_expensive")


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
    assert "U+10FFF0" in rasterd.post("text", BLACK, text="a\U0010fff0").meta["warnings"][0]
    assert "some of it" in rasterd.post("text", BLACK, text="a" * 40).meta["warnings"][0]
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


def test_fps_stamps_the_daemons_rate(backend):
    with Daemon(backend) as idle:
        stamp = idle.post("fps", BLACK, gravity="northeast").pixels
        assert np.array_equal(stamp, draw(idle, "0.0 fps", gravity="northeast"))
