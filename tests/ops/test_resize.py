import io

import numpy as np
import pytest
from harness import encode, largest_difference, psnr, scene
from pictures import each_channels, noise, planes, scenes, squeeze, weighed_by_alpha, white_disc
from PIL import Image, ImageOps

FILTERS = {
    "lanczos3": Image.LANCZOS,
    "bicubic": Image.BICUBIC,
    "bilinear": Image.BILINEAR,
    "box": Image.BOX,
    "nearest": Image.NEAREST,
}


def pillow(pixels, size, filter="lanczos3"):
    return np.asarray(Image.fromarray(pixels).resize(size, FILTERS[filter]))


def stretch(rasterd, image, size, **params):
    return rasterd.post("resize", image, width=size[0], height=size[1], fit="fill", **params).pixels


@pytest.mark.parametrize("filter", FILTERS)
@pytest.mark.parametrize("channels", [1, 3])
def test_filters_agree_with_pillow(rasterd, channels, filter):
    for picture in [*scenes(channels), noise(1801, 97, channels)]:
        for size in [(1, 1), (19, 11), (611, 40), (7, 150)]:
            result = stretch(rasterd, picture, size, filter=filter)
            assert psnr(result, pillow(picture, size, filter)) > 50
            # Newer versions of Pillow may go down first, and so clip other overshoots.
            across = pillow(picture, (size[0], len(picture)), filter)
            limit = 0 if filter == "nearest" else 2
            assert largest_difference(result, pillow(across, size, filter)) <= limit


def in_floats(pixels, size):
    return squeeze(
        np.dstack([pillow(plane.copy(), size) for plane in np.moveaxis(planes(pixels), 2, 0)])
    )


@each_channels
def test_thousands_of_pixels_shrink_to_one(rasterd, channels):
    for shape, size in [((9000, 9), (7, 5)), ((530, 4500), (520, 1))]:
        picture = scene(*shape, channels)
        expected = weighed_by_alpha(picture, lambda pixels, size=size: in_floats(pixels, size))
        assert largest_difference(stretch(rasterd, picture, size), expected) <= 1.5


@pytest.mark.parametrize("channels", [2, 4])
def test_colour_is_weighed_by_alpha(rasterd, channels):
    picture = scene(587, 171, channels)
    for size in [(101, 33), (700, 190)]:
        expected = weighed_by_alpha(picture, lambda pixels, size=size: in_floats(pixels, size))
        shown = expected[..., -1] >= 32
        assert psnr(stretch(rasterd, picture, size)[shown], expected[shown]) > 52


@pytest.mark.parametrize("alpha", [255, 5, 1])
@pytest.mark.parametrize("channels", [2, 4])
def test_white_on_transparent_black_stays_white(rasterd, channels, alpha):
    for ops in [
        "resize:width=37",
        "resize:width=300:enlarge=true",
        "blur:sigma=6",
        "sharpen",
        "rotate:angle=20",
        "pixelate:size=7",
        "bilateral:sigma_color=900",
        "convolve:kernel=1,1,1,1,1,1,1,1,1",
        "median:radius=2",
    ]:
        result = rasterd.post("pipeline", white_disc(alpha, channels), ops=ops).pixels
        assert result[result[..., -1] > 0][:, :-1].min() == 255, ops


@pytest.mark.parametrize(
    ("size", "params", "expected"),
    [
        ((400, 300), {"width": 100}, (100, 75)),
        ((400, 300), {"height": 100}, (133, 100)),
        ((400, 300), {"width": 90, "height": 90}, (90, 68)),
        ((300, 400), {"width": 90, "height": 90}, (68, 90)),
        ((40, 30), {"width": 100}, (40, 30)),
        ((40, 30), {"width": 100, "enlarge": "true"}, (100, 75)),
        ((40, 30), {"width": 100, "height": 100, "fit": "cover"}, (100, 100)),
        ((40, 30), {"width": 100, "height": 100, "fit": "contain"}, (100, 100)),
        ((2000, 4), {"width": 100}, (100, 1)),
        ((1, 1), {"width": 100}, (1, 1)),
        ((30000, 2), {"width": 3}, (3, 1)),
    ],
)
def test_sizes(rasterd, size, params, expected):
    assert rasterd.post("resize", scene(*size), **params).image.size == expected


@pytest.mark.parametrize(
    ("gravity", "centering"), [("center", (0.5, 0.5)), ("northeast", (1, 0)), ("south", (0.5, 1))]
)
def test_cover_and_contain(rasterd, gravity, centering):
    picture = scene(301, 200)
    for width, height in [(60, 60), (120, 20)]:
        box = {"width": width, "height": height, "gravity": gravity}
        arguments = Image.fromarray(picture), (width, height), Image.LANCZOS
        covered = rasterd.post("resize", picture, fit="cover", **box).pixels
        assert psnr(covered, ImageOps.fit(*arguments, centering=centering)) > 55
        contained = rasterd.post("resize", picture, fit="contain", background="ff0000", **box)
        assert psnr(contained.pixels, ImageOps.pad(*arguments, "red", centering)) > 55


def test_contain_pads_what_it_may_not_enlarge(rasterd):
    picture, box = scene(40, 30), {"width": 100, "height": 50, "fit": "contain"}
    padded = np.pad(picture, ((10, 10), (30, 30), (0, 0)), constant_values=255)
    assert np.array_equal(rasterd.post("resize", picture, enlarge="false", **box).pixels, padded)
    enlarged = ImageOps.pad(Image.fromarray(picture), (100, 50), Image.LANCZOS, "white")
    for params in [{}, {"enlarge": "true"}]:
        assert psnr(rasterd.post("resize", picture, **box, **params).pixels, enlarged) > 45


@each_channels
def test_same_size_changes_nothing(rasterd, channels):
    picture = scene(37, 23, channels)
    assert np.array_equal(rasterd.post("resize", picture, width=37).pixels, picture)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_jpeg_shrunk_in_the_decoder_and_turned_afterwards(rasterd, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    file = encode(scene(803, 597), "JPEG", quality=95, subsampling=0, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    for size in [(40, 30), (90, 120)]:
        box = {"width": size[0], "height": size[1], "fit": "cover", "gravity": "southeast"}
        expected = ImageOps.fit(upright, size, Image.LANCZOS, centering=(1, 1))
        assert psnr(rasterd.post("resize", file, format="png", **box).pixels, expected) > 45
    ops = "gray,resize:width=40:height=30:fit=fill"
    gray = rasterd.post("pipeline", file, ops=ops, format="png").pixels
    assert psnr(gray, upright.convert("L").resize((40, 30), Image.LANCZOS)) > 45


@pytest.mark.parametrize(("left", "top"), [(20, 30), (300, 100), (500, 10)])
def test_smart_gravity_keeps_the_subject(rasterd, left, top):
    picture = (scene(600, 200) // 8 + np.array([60, 110, 70])).astype(np.uint8)
    picture[top : top + 70, left : left + 70] = scene(70, 70, seed=1) // 4 + np.array([190, 20, 20])

    def subject(reply):
        return np.count_nonzero(reply.pixels[..., 0] > 150)

    cropped = rasterd.post("crop", picture, width=130, height=130, gravity="smart")
    assert subject(cropped) == 70 * 70
    covered = rasterd.post("resize", picture, width=100, height=100, fit="cover", gravity="smart")
    assert subject(covered) >= 34 * 34


def test_smart_gravity_sees_the_colours_that_a_later_step_drops(rasterd):
    picture = np.full((100, 400, 3), (40, 128, 40), np.uint8)
    picture[30:70, 310:370] = (255, 20, 36)  # As light as the green.
    picture[45:55, 335:345] = (255, 60, 76)
    picture[40:60, 60:80] = (70, 158, 70)
    file = encode(picture, "JPEG", quality=95)
    ops = "resize:width=50:height=50:fit=cover:gravity=smart"
    in_color = rasterd.post("pipeline", file, ops=ops, format="png").image
    in_gray = rasterd.post("pipeline", file, ops=ops + ",gray", format="png").pixels
    assert largest_difference(in_gray, in_color.convert("L")) <= 1


def test_smart_gravity_takes_the_middle_of_a_picture_without_a_subject(rasterd):
    ramp = np.zeros((50, 200, 2), np.uint8)
    ramp[..., 0] = np.arange(200)
    result = rasterd.post("crop", ramp, width=50, height=50, gravity="smart").pixels
    assert np.array_equal(result, ramp[:, 75:125])
