import itertools
import struct

import numpy as np
import pytest
from harness import encode, largest_difference, psnr, scene
from image_files import decoded, frames_of, opened
from PIL import Image, ImageSequence

DELAYS = [50, 100, 200]
FRAMES = [Image.fromarray(scene(40, 30, seed=i)).quantize(32).convert("RGB") for i in range(3)]


def animation(format, frames=FRAMES, **options):
    options |= {"save_all": True, "append_images": frames[1:], "duration": DELAYS}
    return encode(frames[0], format, lossless=True, **options)


def delays_of(image):
    return [frame.load() and frame.info["duration"] for frame in ImageSequence.Iterator(image)]


@pytest.mark.parametrize("loop", [0, 3])
@pytest.mark.parametrize(("format", "result"), [("GIF", "GIF"), ("WEBP", "WEBP"), ("PNG", "WEBP")])
def test_frames_delays_and_loop_count_are_kept(rasterd, format, result, loop):
    image = rasterd.post("flip", animation(format, loop=loop)).image
    assert (image.format, image.info["loop"], delays_of(image)) == (result, loop, DELAYS)
    expected = [np.asarray(frame.convert("RGBA"))[:, ::-1] for frame in FRAMES]
    assert largest_difference(frames_of(image), expected) == 0


@pytest.mark.parametrize(("params", "result"), [({}, "AVIF"), ({"format": "webp"}, "WEBP")])
def test_avif_sequences_keep_their_frames(rasterd, params, result):
    file = animation("AVIF")
    image = rasterd.post("copy", file, lossless=True, **params).image
    assert (image.format, delays_of(image)) == (result, DELAYS)
    assert psnr(frames_of(image), frames_of(opened(file))) > 40


@pytest.mark.parametrize(("repeats", "rounds", "plays"), [(1, None, 0), (0, 1, 1), (1, 3, 3)])
def test_an_avif_plays_as_often_as_its_edit_list_says(server, repeats, rounds, plays):
    file = bytearray(animation("AVIF"))
    edits, head = file.index(b"elst\1"), file.index(b"tkhd\1")
    file[edits + 7] = repeats
    (once,) = struct.unpack_from(">Q", file, edits + 12)
    struct.pack_into(">Q", file, head + 32, rounds * once if rounds else 2**64 - 1)
    assert server.post("copy", bytes(file), format="webp").image.info["loop"] == plays


def test_gif_counts_repeats_where_webp_counts_plays(rasterd):
    assert "loop" not in rasterd.post("copy", animation("GIF")).image.info
    assert rasterd.post("copy", animation("GIF"), format="webp").image.info["loop"] == 1
    assert rasterd.post("copy", animation("WEBP", loop=3), format="gif").image.info["loop"] == 2


def moving_square():
    frames = [Image.new("RGBA", (24, 8)) for _ in DELAYS]
    for i, frame in enumerate(frames):
        frame.paste((255, 80 * i, 0, 255), (8 * i, 2, 8 * i + 4, 6))
    return frames


@pytest.mark.parametrize("blend", [0, 1])
@pytest.mark.parametrize("disposal", [0, 1, 2])
def test_apng_frames_are_composed(rasterd, disposal, blend):
    file = animation("PNG", moving_square(), disposal=disposal, blend=blend)
    expected = moving_square()
    if blend and not disposal:
        expected = list(itertools.accumulate(expected, Image.alpha_composite))
    assert largest_difference(frames_of(decoded(rasterd, file).image), expected) == 0


def test_an_apng_poster_is_no_frame(rasterd):
    file = animation("PNG", [Image.new("RGB", (40, 30)), *FRAMES], default_image=True)
    expected = [frame.convert("RGBA") for frame in FRAMES]
    assert largest_difference(frames_of(decoded(rasterd, file).image), expected) == 0


@pytest.mark.parametrize("format", ["gif", "webp"])
def test_transparent_frames_leave_no_trail(rasterd, format):
    reply = rasterd.post("copy", animation("WEBP", moving_square()), format=format, lossless=True)
    assert largest_difference(frames_of(reply.image), moving_square()) == 0


def test_other_formats_take_the_first_frame_with_a_warning(rasterd):
    reply = rasterd.post("copy", animation("GIF"), format="png")
    assert largest_difference(reply.pixels, FRAMES[0]) == 0
    assert "first" in reply.meta["warnings"][0]


def test_only_decoded_frames_count_towards_the_limit(server):
    canvas = bytearray(animation("GIF"))
    canvas[6:10] = (10_000).to_bytes(2, "little") * 2
    assert "frames=first" in server.post("copy", bytes(canvas)).problem(413, "too_large")
    reply = server.post("copy", animation("GIF"), frames="first")
    assert reply.image.n_frames == 1 and not reply.meta["warnings"]


def test_tiff_pages_may_differ(rasterd):
    pages = [Image.fromarray(scene(30, 20)), Image.fromarray(scene(11, 50, 1))]
    file = encode(pages[0], "TIFF", save_all=True, append_images=pages[1:])
    results = ImageSequence.Iterator(rasterd.post("invert", file).image)
    for result, page in zip(results, pages, strict=True):
        assert largest_difference(result, 255 - np.asarray(page)) == 0
    assert "differ in size" in rasterd.post("copy", file, format="gif").problem(422, "format_limit")
