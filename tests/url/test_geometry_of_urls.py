"""What each option of an image URL does to the picture."""

import csv

import numpy as np
import pytest
from harness import CORPUS, encode, largest_difference, psnr, scene
from PIL import Image
from shop import PIXELS, Shop, base64url, running_origin

SIZES = CORPUS.parent / "cases" / "imgproxy-sizes.tsv"
RED = (255, 0, 0)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    Image.new("RGB", (20, 10), RED).save(folder / "mark.png")
    with Shop(folder, "--watermark", folder / "mark.png") as daemon:
        yield daemon


@pytest.mark.skipif(not SIZES.exists(), reason=f"{SIZES} is missing")
def test_the_sizes_that_imgproxys_tests_expect(shop):
    rows = list(csv.DictReader(SIZES.open(), delimiter="\t"))
    expected = {row["options"]: (int(row["width"]), int(row["height"])) for row in rows}
    assert len(expected) > 80
    assert {options: shop.get(options).image.size for options in expected} == expected


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ("", (200, 100)),
        ("w:50", (50, 25)),
        ("w:20/h:20/rt:fill", (20, 20)),
        ("w:20/rs:fill::30/w:40", (40, 30)),
        ("s:300:300:1", (300, 150)),
        ("rs:force:30:70", (30, 70)),
        ("rs:force:0:70", (200, 70)),
        ("rs:force:400:50", (200, 25)),
        ("rs:auto:60:40", (60, 40)),
        ("rs:auto:40:60", (40, 20)),
        ("rs:fill:300:50", (200, 50)),
        ("rs:fill-down:300:125", (200, 83)),
        ("rs:fit:300:125/exar:t", (240, 100)),
        ("rs:fit:50:50:0:True", (50, 50)),
        ("mw:400", (400, 200)),
        ("w:50/mh:50", (50, 50)),
        ("w:50/z:2", (100, 50)),
        ("z:0.5:0.25", (100, 25)),
        ("w:50/dpr:2/pd:5", (120, 70)),
        ("w:100/dpr:3/pd:5", (220, 120)),
        ("w:100/dpr:3/el:1", (300, 150)),
        ("w:400/dpr:0.25", (100, 50)),
        ("pd:1:2", (204, 102)),
        ("pd:1:2:3:4", (206, 104)),
        ("pd::7", (214, 100)),
        ("c:0.5:0", (100, 100)),
        ("c:500:30", (200, 30)),
        ("c:100:100/w:50", (50, 50)),
        ("rot:90/w:50", (50, 100)),
        ("rot:-90/c:30:150", (30, 150)),
        ("mrd:50/pd:50", (49, 33)),
    ],
)
def test_sizes(shop, options, size):
    assert shop.get(options).image.size == size


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("c:40:20", PIXELS[40:60, 80:120]),
        ("c:40:20:nowe:3:5", PIXELS[5:25, 3:43]),
        ("g:soea:10:0.1/c:40:20", PIXELS[70:90, 150:190]),
        ("c:40:20:we:900", PIXELS[40:60, 160:]),
        ("c:40:20:fp:0.25:0.3", PIXELS[20:40, 30:70]),
        ("rs:fill:50:100/g:ea", PIXELS[:, 150:]),
        ("rs:fill:50:100/g:fp:0:0", PIXELS[:, :50]),
        ("rot:90", np.rot90(PIXELS, -1)),
        ("fl:1", PIXELS[:, ::-1]),
        ("fl:0:1/rot:270", np.rot90(PIXELS)[::-1]),
        ("rot:90/c:30:50:nowe", np.rot90(PIXELS, -1)[:50, :30]),
        (f"ops:{base64url('invert,flip')}", 255 - PIXELS[:, ::-1]),
    ],
)
def test_exact_results(shop, options, expected):
    assert np.array_equal(shop.get(options).pixels, expected)


@pytest.mark.parametrize(
    ("options", "size", "box"),
    [
        ("w:100", (100, 50), None),
        ("rs:fill:50:50", (50, 50), (50, 0, 150, 100)),
        ("rs:fill:50:50/g:we:10", (50, 50), (20, 0, 120, 100)),
        ("rs:fill:25:25/g:we:10/dpr:2", (50, 50), (40, 0, 140, 100)),
        ("rs:fill:400:100:1/g:so", (400, 100), (0, 50, 200, 100)),
    ],
)
def test_scaling_matches_pillow(shop, options, size, box):
    expected = Image.fromarray(PIXELS).resize(size, Image.LANCZOS, box)
    assert largest_difference(shop.get(options).pixels, expected) <= 2


@pytest.mark.parametrize(
    ("options", "ops"),
    [
        ("rs:fit:120:120", "resize:width=120:height=120"),
        ("pix:4/sh:1/bl:2/w:100", "resize:width=100,blur:sigma=2,sharpen,pixelate:size=4"),
        ("rs:fill:100:100/g:sm", "resize:width=100:height=100:fit=cover:gravity=smart"),
        ("c:200:200:sm", "crop:width=200:height=200:gravity=smart"),
    ],
)
def test_a_url_gives_what_an_upload_gives(shop, options, ops):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = encode(scene(1200, 800), "JPEG", exif=exif)
    by_url = shop.get(options, shop.add("large.jpg", photo))
    assert by_url.body == shop.post("pipeline", photo, ops=ops).body
    assert shop.get("ar:0", "local:///large.jpg").image.size == (1200, 800)


@pytest.mark.stand_in
def test_each_device_takes_files_and_downloads(backend, tmp_path):
    with (
        running_origin() as origin,
        Shop(tmp_path, "--sources", origin.url, device=backend) as shop,
    ):
        origin.photo = encode(scene(1200, 800), "JPEG")
        ops = "resize:width=300,pad:top=8:right=8:bottom=8:left=8"
        upload = shop.post("pipeline", origin.photo, ops=ops, background="ff0000")
        for source in [shop.add("large.jpg", origin.photo), f"{origin.url}/large.jpg"]:
            reply = shop.get("w:300/pd:8/bg:f00", source)
            assert (reply.meta["device"], reply.body) == (shop.device, upload.body)


def test_new_area_is_transparent_white_or_the_background(shop):
    padded = shop.get("rs:fit:300:100/ex:1:we:10/pd:4").pixels
    assert np.array_equal(padded[4:104, 14:214, :3], PIXELS)
    assert padded.shape == (108, 308, 4) and (padded[..., 3] > 0).sum() == 200 * 100

    jpeg = shop.get("pd:16", "local:///photo.jpg").image
    assert jpeg.format == "JPEG" and jpeg.getpixel((0, 0)) == (255, 255, 255)
    for color in ["255:0:0", "ff0000", "f00"]:
        assert shop.get(f"pd:4/bg:{color}").image.getpixel((0, 0)) == RED
    clear = shop.add("clear.png", encode(Image.new("RGBA", (8, 8))))
    assert shop.get("bg:f00", clear).image.getpixel((0, 0)) == RED
    assert shop.get("bg:f00/bg:", clear).image.mode == "RGBA"


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ("t:10", (200, 100)),
        ("t:10::1", (260, 100)),
        ("t:10::0:1", (200, 400)),
        ("t:10:000000", (300, 500)),
        ("t:10/w:100", (100, 50)),
        ("t:10/h:400/el:1", (800, 400)),
        ("t:10/mh:600", (1200, 600)),
        ("t:10/rs:fill:60:60/g:sm", (60, 60)),
        ("t:10/rs:fill-down:400:400/g:sm", (100, 100)),
        ("t:10/rs:fit:250:500/exar:1/pd:1/bl:2/wm:1:re", (202, 402)),
        ("t:10/rs:fit:100:100/ex:1/dpr:2/c:0.5:0", (100, 100)),
        ("t:10/mrd:100", (100, 50)),
    ],
)
def test_geometry_follows_what_trim_leaves(shop, options, size):
    framed = np.pad(PIXELS // 2, [(50, 350), (20, 80), (0, 0)], constant_values=255)
    assert shop.get(options, shop.add("framed.png", encode(framed))).image.size == size


@pytest.mark.parametrize(
    ("options", "box"),
    [
        ("wm:1", (90, 45, 110, 55)),
        ("wm:1:soea:5:0.1", (175, 80, 195, 90)),
        ("wm:1:nowe:-15:0", (0, 0, 5, 10)),
        ("wm:1:nowe:0:0:0.5", (0, 0, 100, 50)),
        ("wm:1:nowe/pd:10/bg:000", (0, 0, 20, 10)),
        ("wm:1:nowe:5:5/w:50/dpr:2", (10, 10, 30, 20)),
        ("wm:0", None),
    ],
)
def test_where_the_watermark_goes(shop, options, box):
    assert shop.get(options, shop.add("black.png", encode(PIXELS * 0))).image.getbbox() == box


def test_a_tiled_watermark_has_gaps_and_opacity(shop):
    red = shop.get("wm:0.5:re:20:10", shop.add("black.png", encode(PIXELS * 0))).pixels[..., 0]
    assert set(np.unique(red)) == {0, 128} and (red > 0).mean() == 0.25 and red[50, 100]
    assert np.array_equal(red[20:, 40:], red[:-20, :-40])


def test_a_reduced_decode_keeps_the_picture(shop):
    photo = scene(1601, 1203)
    reply = shop.get(
        "rs:fill:100:100/g:no/rot:90/f:png", shop.add("odd.jpg", encode(photo, "JPEG"))
    )
    expected = Image.fromarray(np.rot90(photo, -1)).resize((100, 100), box=(0, 0, 1203, 1203))
    assert psnr(reply.pixels, expected) > 26


@pytest.mark.parametrize(
    "options",
    [
        "w:1000000/z:100/dpr:100/el:1",
        "rs:fill:1000000:1/el:1/z:100/dpr:100",
        "pd:1000000/dpr:100/el:1/w:1",
        "rs:fit:1000000:1000000:0:1",
        "wm:1:re:1000000:1000000",
        "t:1/mw:1000000",
    ],
)
def test_huge_results_are_refused(shop, options):
    shop.get(options).problem(413, "too_large")
