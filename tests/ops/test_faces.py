"""gravity=smart on faces, and focus."""

import numpy as np
import pytest
from deep_files import deep_file
from harness import CORPUS, Daemon, encode, needs_corpus, scene
from PIL import Image
from portraits import FACE_DATA, holds, kept_part, needs_face_data, portrait
from wire import wait_until

BANNER = {"width": 600, "height": 200, "fit": "cover", "gravity": "smart"}
ONE = portrait((900, 1200), (150, 130, 150))
ITS_HEAD = (150, 130, 300, 330)


@pytest.fixture(scope="module")
def faceless():
    with Daemon("cpu", "--face-data", "none") as daemon:
        yield daemon


@needs_face_data
@pytest.mark.parametrize(
    "file",
    [
        lambda: encode(ONE, "JPEG"),
        lambda: encode(ONE.convert("LA"), compress_level=1),
        lambda: deep_file(np.asarray(ONE).astype(np.uint16) * 257),
    ],
    ids=["jpeg", "gray and alpha", "16 bits"],
)
def test_a_banner_keeps_the_head(rasterd, file):
    assert holds(kept_part(rasterd.post("resize", file(), **BANNER)), ITS_HEAD)


@needs_face_data
@pytest.mark.parametrize("width", [36, 43, 52, 62, 75, 90, 108, 130])
def test_a_face_of_any_size_is_found_in_each_corner(server, width):
    height = width * 4 // 3
    for left in 3, 317 - width:
        for top in 2, 248 - height:
            file = encode(portrait((320, 250), (left, top, width)), "JPEG")
            reply = server.post("crop", file, width=width + 8, height=height + 8, gravity="smart")
            face = np.add([left, top] * 2, np.multiply(width, [0.25, 0.45, 0.75, 1.1]))
            assert holds(kept_part(reply), face)


@needs_face_data
def test_a_crop_that_is_lower_than_the_face_keeps_the_eyes_and_the_mouth(server):
    file = encode(portrait((600, 600), (180, 100, 240)), "JPEG")
    part = kept_part(server.post("crop", file, width=600, height=160, gravity="smart"))
    assert holds(part, (180, 100 + 2 * 70, 420, 100 + 2 * 130))


@needs_face_data
def test_a_photo_is_searched_upright(rasterd):
    exif = Image.Exif()
    exif[0x112] = 6
    file = encode(ONE.transpose(Image.ROTATE_90), "JPEG", exif=exif)
    small = rasterd.post("resize", file, **BANNER | {"width": 90, "height": 30})
    assert holds(kept_part(small), ITS_HEAD)


@needs_face_data
def test_faces_are_kept_together_or_else_the_largest(rasterd):
    file = encode(portrait((1200, 500), (60, 80, 130), (400, 120, 180)), "JPEG")
    wide, narrow = (
        kept_part(rasterd.post("crop", file, width=width, height=400, gravity="smart"))
        for width in (560, 260)
    )
    assert holds(wide, (60, 80, 580, 360)) and holds(narrow, (400, 120, 580, 360))


@needs_corpus
@needs_face_data
@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("duncan.jpg", (0.52, 0.06, 0.66, 0.19)),
        ("expo_67.png", (0.40, 0.10, 0.65, 0.45)),
        ("vezina.jpg", (0.47, 0.13, 0.57, 0.25)),
    ],
)
def test_real_portraits(rasterd, name, head):
    reply = rasterd.post(
        "resize", (CORPUS / "faces" / name).read_bytes(), **BANNER | {"height": 250}
    )
    size = [reply.meta["input"][side] for side in ["width", "height"]]
    assert holds(kept_part(reply), np.multiply(head, size * 2))


@needs_corpus
@needs_face_data
@pytest.mark.parametrize("name", ["canon450d_red_car", "kodak_az521_roses", "oppo_r7_cairn"])
def test_a_photo_without_faces_is_cropped_as_without_the_data(server, faceless, name):
    file = (CORPUS / "photos" / f"{name}.jpg").read_bytes()
    ours, plain = (kept_part(each.post("resize", file, **BANNER)) for each in (server, faceless))
    assert ours == plain


@pytest.mark.parametrize("size", [(1, 1), (23, 500), (24, 24), (9000, 30), (30, 9000), (700, 700)])
def test_any_shape_can_be_searched(rasterd, size):
    ops = "resize:width=20:height=9:fit=cover:gravity=smart"
    for chain in [ops, f"trim,{ops}"]:
        assert rasterd.post("pipeline", scene(*size), ops=chain).image.size == (20, 9)


def test_without_the_data_the_daemon_says_so_and_crops_by_the_other_rule(tmp_path, faceless):
    file = encode(ONE, "JPEG")
    with Daemon("cpu", "--face-data", tmp_path) as daemon:
        part = kept_part(daemon.post("resize", file, **BANNER))
        wait_until(lambda: "find no faces" in daemon.log)
    assert part == kept_part(faceless.post("resize", file, **BANNER)) and not holds(part, ITS_HEAD)
    wait_until(lambda: "listening" in faceless.log)
    assert "find no faces" not in faceless.log


@needs_face_data
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0 -1 46 ", "0 -1 9946 "),
        ("0 -1 46 ", "5 -1 46 "),
        ("18 0 2 2<", "19 0 2 2<"),
        ("</stages>", ""),
    ],
)
def test_damaged_data_is_not_used(tmp_path, old, new):
    name = "lbpcascades/lbpcascade_frontalface.xml"
    (tmp_path / "haarcascades").symlink_to(FACE_DATA / "haarcascades")
    (tmp_path / "lbpcascades").mkdir()
    (tmp_path / name).write_text((FACE_DATA / name).read_text().replace(old, new))
    with Daemon("cpu", "--face-data", tmp_path) as daemon:
        assert daemon.post("resize", encode(ONE, "JPEG"), **BANNER).status == 200
        wait_until(lambda: "is not the cascade" in daemon.log)


@pytest.mark.parametrize(
    ("focus", "left", "top"),
    [("0.5,0.5", 80, 35), ("0.3,0.6", 40, 45), ("0,1", 0, 70), ("0.95,0", 160, 0)],
)
def test_focus(rasterd, focus, left, top):
    image = scene(200, 100)
    cropped = rasterd.post("crop", image, width=40, height=30, focus=focus)
    assert np.array_equal(cropped.pixels, image[top : top + 30, left : left + 40])
    covered = rasterd.post("resize", image, width=20, height=50, fit="cover", focus=focus)
    assert kept_part(covered) == pytest.approx((left, 0, left + 40, 100), abs=0.01)


@pytest.mark.parametrize(
    "ops",
    [
        "crop:width=4:height=4:focus=0.5",
        "crop:width=4:height=4:focus=0.5,1.1",
        "crop:width=4:height=4:focus=0,0:x=1",
        "resize:width=4:height=4:focus=0,0",
        "resize:width=4:height=4:fit=cover:gravity=smart:focus=0,0",
    ],
)
def test_focus_that_cannot_hold_is_refused(server, ops):
    assert "focus" in server.post("pipeline", scene(9, 9), ops=ops).problem(400, "bad_request")
