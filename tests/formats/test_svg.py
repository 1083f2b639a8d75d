"""SVG, against Chromium and against arithmetic."""

import base64
import gzip
import io
import json
import socket

import numpy as np
import pytest
from chromium import launch, new_page, premultiplied
from document_files import data_url, svg
from harness import encode, largest_difference, needs_helper, needs_program, psnr, scene
from PIL import Image

pytestmark = needs_helper("rasterd-svg")

LOGO = svg("""
    <style>.ring { fill: none; stroke: teal; stroke-width: 6 }</style>
    <linearGradient id="g"><stop stop-color="gold"/><stop offset="1" stop-color="navy"/>
    </linearGradient>
    <filter id="soft" color-interpolation-filters="sRGB"><feGaussianBlur stdDeviation="1"/></filter>
    <rect x="4" y="4" width="70" height="50" rx="9" fill="url(#g)"/>
    <circle class="ring" cx="80" cy="45" r="25"/>
    <path d="M10 75Q40 20 70 75z" fill="red" opacity=".5" filter="url(#soft)"/>""")
HALVES = '<rect width="3" height="2" fill="red"/><rect x="3" width="3" height="2" fill="blue"/>'
ICON = svg(HALVES, 'viewBox="0 0 6 2"')
RED, BLUE = [255, 0, 0, 255], [0, 0, 255, 255]


def assert_sharp_halves(pixels, width, height):
    assert pixels.shape[:2] == (height, width)
    channels = pixels.shape[2]
    assert (pixels[:, : width // 2] == RED[:channels]).all()
    assert (pixels[:, width // 2 :] == BLUE[:channels]).all()


@needs_program("chromium")
def test_it_looks_as_in_chromium(rasterd):
    with launch() as browser:
        page = new_page(browser)
        page.set_content(f'<img width=480 src="{data_url("image/svg+xml", LOGO)}">')
        shown = Image.open(io.BytesIO(page.locator("img").screenshot(omit_background=True)))
    ours = rasterd.post("resize", LOGO, width=480).pixels
    assert psnr(premultiplied(ours), premultiplied(shown)) > 38


def test_it_becomes_a_png_with_straight_alpha(rasterd):
    reply = rasterd.post("copy", svg('<rect width="60" height="80" fill="#f80" opacity=".5"/>'))
    assert (reply.image.format, reply.meta["input"]["format"]) == ("PNG", "svg")
    assert largest_difference(reply.pixels[0, [0, 119]], [[255, 136, 0, 128], [0] * 4]) <= 1


@pytest.mark.parametrize(
    ("attributes", "size"),
    [
        ('width="1in" height="36pt"', (96, 48)),
        ('viewBox="5 5 30 20"', (30, 20)),
        ('width="60" viewBox="0 0 3 2"', (60, 40)),
        ('width="100%" height="100%" viewBox="0 0 30 20"', (30, 20)),
        ('id="a>b" width="7" height="5"', (7, 5)),
        ("", (6, 2)),
    ],
)
def test_its_own_size(rasterd, attributes, size):
    file = svg(HALVES, attributes)
    assert rasterd.post("copy", file).image.size == size
    info = rasterd.request("POST", "/v1/info", file).json
    assert (info["width"], info["height"]) == size


@pytest.mark.parametrize(
    ("params", "size"),
    [
        ({"width": 600}, (600, 200)),
        ({"width": 900, "height": 100}, (300, 100)),
        ({"width": 100, "height": 100, "fit": "cover"}, (100, 100)),
        ({"width": 600, "enlarge": False}, (6, 2)),
        ({"width": 600, "enlarge": False, "dpi": 960}, (60, 20)),
    ],
)
def test_it_is_drawn_at_the_size_asked_for(rasterd, params, size):
    assert_sharp_halves(rasterd.post("resize", ICON, **params).pixels, *size)


def test_the_largest_output_sets_the_size(rasterd):
    outputs = [{"name": f"w{w}", "ops": [{"op": "resize", "width": w}]} for w in (30, 600)]
    reply = rasterd.post("pipeline", ICON, spec=json.dumps({"outputs": outputs}), reply="json")
    small, large = (
        Image.open(io.BytesIO(base64.b64decode(each["data"]))) for each in reply.json["outputs"]
    )
    assert small.size == (30, 10)
    assert_sharp_halves(np.asarray(large.convert("RGBA")), 600, 200)


def test_a_placeholder_does_not_keep_other_outputs_small(rasterd):
    outputs = [{"ops": [{"op": "resize", "width": 600}]}, {"format": "thumbhash"}]
    reply = rasterd.post("pipeline", ICON, spec=json.dumps({"outputs": outputs}), reply="json")
    assert [each["width"] for each in reply.json["outputs"]] == [600, 100]


def test_the_limit_on_pixels_is_for_the_size_drawn(rasterd):
    vast = svg(f'<g transform="scale(1e6)">{HALVES}</g>', 'width="6e6" height="2e6"')
    assert "max_pixels" in rasterd.post("copy", vast).problem(413, "too_large")
    assert_sharp_halves(rasterd.post("resize", vast, width=60).pixels, 60, 20)
    assert "max_pixels" in rasterd.post("resize", ICON, width=900000).problem(413, "too_large")
    thin = svg("", 'width="40000" height="1"')
    assert rasterd.post("copy", thin).problem(413, "too_large").endswith("32767")


def test_an_overlay_is_drawn_at_its_scale(rasterd):
    white = np.full((200, 600, 3), 255, np.uint8)
    reply = rasterd.post("blend", white, overlay=ICON, opacity=1, scale=0.5, gravity="northwest")
    assert_sharp_halves(reply.pixels[:100, :300], 300, 100)
    assert (reply.pixels[100:] == 255).all()


@pytest.mark.parametrize(
    "prolog",
    [
        "\ufeff\n",
        '<?xml version="1.0"?>\n<!-- <html> isn\'t it -->',
        '<!DOCTYPE svg PUBLIC "a" "b" [\n<!ENTITY unused "<a>]">\n]>\n',
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_what_may_come_before_the_root(rasterd, prolog, pack):
    file = pack(svg(HALVES, 'viewBox="0 0 6 2"', prolog))
    assert_sharp_halves(rasterd.post("copy", file).pixels, 6, 2)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_file_in_utf16(rasterd, encoding):
    prolog = '\ufeff<?xml version="1.0" encoding="UTF-16"?>\n<!-- \u012d\u012d\u013e -->\n'
    file = svg(HALVES, 'viewBox="0 0 6 2"', prolog).decode().encode(encoding)
    assert_sharp_halves(rasterd.post("resize", file, width=60).pixels, 60, 20)


def test_a_long_root_tag_in_a_gzipped_file(rasterd):
    file = gzip.compress(svg(HALVES, f'content="{"x" * 100000}" viewBox="0 0 6 2"'))
    assert_sharp_halves(rasterd.post("copy", file).pixels, 6, 2)


def test_text_is_drawn_in_an_installed_font(rasterd):
    def ink(family):
        text = f'<text y="60" font-size="40" font-family="{family}">iiii</text>'
        return rasterd.post("copy", svg(text)).image.getbbox()[2]

    assert ink("DejaVu Sans Mono") == pytest.approx(94, abs=3)
    assert ink("DejaVu Serif") == pytest.approx(50, abs=3)


@pytest.mark.parametrize("format", ["png", "jpeg", "gif"])
def test_an_embedded_image(rasterd, format):
    file = encode(scene(120, 80), format)
    image = f'<image width="120" height="80" xlink:href="{data_url(f"image/{format}", file)}"/>'
    expected = Image.open(io.BytesIO(file)).convert("RGBA")
    assert psnr(rasterd.post("copy", svg(image)).pixels, expected) > 45


def test_nothing_is_loaded_from_outside(rasterd, tmp_path):
    (tmp_path / "a.png").write_bytes(encode(scene(120, 80)))
    (tmp_path / "a.svg").write_bytes(svg('<rect id="a" width="120" height="80"/>'))
    (tmp_path / "a.css").write_text("rect { fill: red !important }")
    (tmp_path / "a.txt").write_text("secret")
    include = 'xi:include xmlns:xi="http://www.w3.org/2001/XInclude"'
    with socket.create_server(("127.0.0.1", 0)) as server:
        for at in tmp_path, tmp_path.as_uri(), f"http://127.0.0.1:{server.getsockname()[1]}":
            hidden = '<rect width="9" height="9" fill="none"/>'
            for file in [
                svg(f'<image width="120" height="80" xlink:href="{at}/a.png"/>'),
                svg(f'<use xlink:href="{at}/a.svg#a"/>'),
                svg(f'<style>@import url("{at}/a.css");</style>{hidden}'),
                svg(hidden, prolog=f'<?xml-stylesheet type="text/css" href="{at}/a.css"?>'),
                svg(f'<text y="20"><{include} parse="text" href="{at}/a.txt"/></text>'),
                svg(
                    '<text y="20">&e;</text>',
                    prolog=f'<!DOCTYPE svg [<!ENTITY e SYSTEM "{at}/a.txt">]>',
                ),
            ]:
                reply = rasterd.post("copy", file)
                assert reply.status == 422 or not reply.pixels.any(), file
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_damaged_files(rasterd):
    for file in LOGO[:-30], gzip.compress(LOGO)[:-30], svg("", 'width="-1" height="2"')[:-3]:
        assert "svg" in rasterd.post("copy", file).problem(422, "damaged_image")
    detail = rasterd.post("copy", gzip.compress(b"text")).problem(415, "unsupported_format")
    assert "gzip" in detail
