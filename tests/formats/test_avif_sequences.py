"""AV1 that holds more than one picture: the tracks of a sequence, and the layers of a still."""

import struct
from dataclasses import replace

import numpy as np
import pytest
from harness import encode, largest_difference, scene
from heif_files import (
    ALPHA,
    DEPTH,
    Item,
    Track,
    auxiliary,
    box,
    coded,
    find_box,
    heif,
    irot,
    item_of,
    nclx,
    numbers,
    sequence,
)
from image_files import decoded, exif, frames_of, rgba
from PIL import Image, ImageSequence

PICTURES = [scene(64, 48, seed=seed) for seed in range(5)]
MASKS = [scene(64, 48, 1, seed) | 1 for seed in range(5, 10)]
SOUND = Track([replace(coded("avif", MASKS[0]), kind=b"mp4a")] * 3, b"soun")


def frames(pictures, *properties):
    return [coded("avif", picture).plus(*properties) for picture in pictures]


def assert_plays(server, file, expected, within=0):
    shown = frames_of(decoded(server, file).image)
    assert largest_difference(shown, [rgba(picture) for picture in expected]) <= within


@pytest.mark.parametrize("per_chunk", [1, 2, 5])
def test_frames_and_delays_beside_sound(server, per_chunk):
    track = Track(frames(PICTURES), delays=(30, 60, 60, 600, 24), per_chunk=per_chunk)
    file = sequence(SOUND, track)
    assert_plays(server, file, PICTURES)
    image = server.post("copy", file, format="webp").image
    delays = [frame.load() and frame.info["duration"] for frame in ImageSequence.Iterator(image)]
    assert (delays, image.info["loop"]) == ([50, 100, 100, 1000, 40], 0)
    assert decoded(server, file, frames="first").image.n_frames == 1
    assert server.request("POST", "/v1/info", file).json["frames"] == 5


@pytest.mark.parametrize(("urn", "is_alpha"), [(ALPHA, True), (None, True), (DEPTH, False)])
def test_auxiliary_tracks(server, urn, is_alpha):
    kind = [auxiliary(urn, b"auxi")] if urn else []
    other = Track(frames(MASKS, *kind), b"auxv", refers={"auxl": 2})
    expected = map(np.dstack, zip(PICTURES, MASKS, strict=True)) if is_alpha else PICTURES
    file = sequence(other, Track(frames(PICTURES, irot(1))))
    assert_plays(server, file, [np.rot90(picture) for picture in expected])


def test_a_track_has_metadata_of_its_own(server):
    tags = heif("avif", Item(b"Exif", numbers("I", 6) + exif(3)), in_idat=True)
    file = sequence(Track(frames(PICTURES), meta=find_box(tags, b"meta")))
    assert 0x0112 in server.post("copy", file, metadata="keep").image.getexif()


def test_video_that_says_nothing_of_its_colours_has_limited_range(server):
    """OpenCV's gray is flagged as full range, with no description of its colours."""
    item = coded("avif", np.full((16, 16), 16, np.uint8))
    assert decoded(server, sequence(Track([item] * 2))).pixels.max() == 0
    assert decoded(server, sequence(Track([item.plus(nclx(6))] * 2))).pixels.max() == 16
    assert decoded(server, heif("avif", item)).pixels.max() == 16


def test_a_sequence_that_is_cut_off(server):
    file = sequence(Track([*frames(PICTURES[:2]), replace(frames(PICTURES[:1])[0], data=b"")]))
    assert "cut off" in server.post("copy", file).problem(422, "damaged_image")


def test_a_later_frame_cannot_outgrow_the_header(server):
    file = sequence(Track(frames([PICTURES[0], np.zeros((512, 512, 3), np.uint8)])))
    assert "differ in size" in server.post("copy", file).problem(422, "damaged_image")


def test_a_hevc_sequence_needs_a_still(server):
    item = coded("heic", scene(64, 64))
    moving = sequence(Track([item] * 2), brand=b"hevc")
    assert "HEVC sequence" in server.post("copy", moving).problem(415, "unsupported_format")
    still = find_box(heif("heic", item, in_idat=True), b"meta")
    assert_plays(server, moving + still, [scene(64, 64)])


def with_layer(sample, layer):
    """Puts a sample's frames in a spatial layer, and makes its sequence header announce two."""
    units = b""
    while sample:
        kind, size, start = sample[0] >> 3, 0, 1
        while True:
            size |= (sample[start] & 127) << 7 * (start - 1)
            start += 1
            if sample[start - 1] < 128:
                break
        unit, sample = bytearray(sample[: start + size]), sample[start + size :]
        if kind == 1:  # Its operating_point_idc follows 12 bits.
            unit[start + 1 : start + 3] = b"\x03\x01"
        elif kind == 6:
            unit[:1] = unit[0] | 4, layer << 3
        units += unit if kind != 2 else b""
    return units


@pytest.mark.parametrize(("selected", "shown"), [(None, 1), (0xFFFF, 1), (0, 0), (1, 1)])
def test_layers(server, selected, shown):
    first, second = map(Image.fromarray, PICTURES[:2])
    options = {"quality": 100, "subsampling": "4:4:4", "speed": 10}
    file = encode(first, "AVIF", save_all=True, append_images=[second], **options)
    item, (size,) = item_of(file), struct.unpack_from(">I", find_box(file, b"stsz"), 20)
    item.data = with_layer(item.data[:size], 0) + with_layer(item.data[size:], 1)
    if selected is not None:
        item = item.plus(box(b"lsel", numbers("H", selected)), box(b"a1op", b"\0"))
    assert_plays(server, heif("avif", item, pieces=2), [PICTURES[shown]], within=3)
