"""PNG through the GPU's coders. tests/unit/test_png_kernels.c covers the kinds of stream."""

import io
import random
import struct
import zlib

import cv2
import numpy as np
import pytest
from harness import encode, largest_difference, scene
from image_files import chunk
from PIL import Image, ImageDraw, ImageFont

SIZE = (641, 579)  # Large enough for both coders, even in gray.
MODES = {"L": 1, "LA": 2, "RGB": 3, "RGBA": 4}


def decode(daemon, file, mode):
    """Checks the pixels against Pillow's, and returns the decoder's name."""
    reply = daemon.post("copy", file, format="tiff")
    assert largest_difference(reply.pixels, Image.open(io.BytesIO(file)).convert(mode)) == 0
    return reply.meta["input"]["decoder"]


def with_stream(file, stream, chunk_size=8192):
    """The file's IHDR, with another zlib stream."""
    parts = [stream[i : i + chunk_size] for i in range(0, len(stream), chunk_size)]
    return file[:33] + b"".join(chunk(b"IDAT", part) for part in parts) + file[-12:]


def unfiltered_rows(pixels):
    return b"".join(b"\0" + row.tobytes() for row in pixels)


def screenshot(mode="RGB"):
    page, words = Image.new("RGB", (900, 600), (250, 250, 252)), random.Random(1)
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(14)
    draw.rectangle((0, 0, 180, 600), (40, 44, 52))
    for top in range(10, 590, 22):
        line = "".join(words.choices("etaoin shrdlu ", k=words.randint(10, 90)))
        draw.text((200, top), line, (20, 20, 90), font)
    page.paste(Image.fromarray(scene(160, 120)), (10, 40))
    return np.asarray(page.convert(mode))


@pytest.mark.parametrize("mode", MODES)
def test_every_colour_type_is_exact(any_gpu, mode):
    assert decode(any_gpu, encode(scene(*SIZE, MODES[mode])), mode) == "cuda"


@pytest.mark.parametrize(
    ("stored", "transparency", "decoded"),
    [
        ("P", None, "RGB"),
        ("P", bytes(range(200)), "RGBA"),
        ("L", 120, "LA"),
        ("RGB", (9, 8, 7), "RGBA"),
    ],
    ids=["palette", "palette-alpha", "gray-key", "colour-key"],
)
def test_palettes_and_colour_keys(any_gpu, stored, transparency, decoded):
    pixels = scene(*SIZE)
    pixels[100:120, 50:90] = (9, 8, 7)
    options = {} if transparency is None else {"transparency": transparency}
    file = encode(Image.fromarray(pixels).convert(stored), **options)
    assert decode(any_gpu, file, decoded) == "cuda"


@pytest.mark.parametrize("chunk_size", [7, 8192, 1 << 30])
@pytest.mark.parametrize(("level", "strategy"), [(0, 0), (6, zlib.Z_FIXED), (9, 0)])
def test_every_kind_of_block_and_split(any_gpu, level, strategy, chunk_size):
    pixels = scene(*SIZE, 1)
    deflater = zlib.compressobj(level, strategy=strategy)
    stream = deflater.compress(unfiltered_rows(pixels)) + deflater.flush()
    assert decode(any_gpu, with_stream(encode(pixels), stream, chunk_size), "L") == "cuda"


def test_an_image_and_its_overlay(any_gpu):
    files = encode(scene(*SIZE)), encode(scene(500, 400, 4, seed=1))
    ours = any_gpu.post("blend", *files, format="pnm")
    assert ours.meta["input"]["decoder"] == "cuda"
    assert ours.body == any_gpu.post("blend", *files, format="pnm", device="cpu").body


@pytest.mark.parametrize("size", [(64, 64), (30, 9000)], ids=["small", "narrow"])
def test_the_host_reads_what_it_reads_sooner(any_gpu, size):
    assert decode(any_gpu, encode(scene(*size)), "RGB") == "isa-l"


def test_the_host_reads_a_file_of_tiny_blocks(any_gpu):
    pixels, deflater = scene(*SIZE, 1), zlib.compressobj()
    rows = unfiltered_rows(pixels)
    blocks = [
        deflater.compress(rows[i : i + 200]) + deflater.flush(zlib.Z_SYNC_FLUSH)
        for i in range(0, len(rows), 200)
    ]
    file = with_stream(encode(pixels), b"".join(blocks) + deflater.flush())
    assert decode(any_gpu, file, "L") == "isa-l"


def test_the_host_reads_other_kinds(any_gpu):
    frames = [Image.fromarray(scene(*SIZE, seed=seed)) for seed in range(2)]
    for file in [
        encode(frames[0], save_all=True, append_images=frames[1:]),
        encode(frames[0].quantize(16), bits=4),
        cv2.imencode(".png", scene(*SIZE).astype(np.uint16) * 257)[1].tobytes(),
    ]:
        ours = any_gpu.post("copy", file, format="tiff")
        assert ours.meta["input"]["decoder"] != "cuda"
        assert ours.body == any_gpu.post("copy", file, format="tiff", device="cpu").body


def test_the_host_has_the_last_word_on_damaged_files(any_gpu):
    pixels, dice, statuses = scene(*SIZE, 1), random.Random(1), set()
    sound, stream = encode(pixels), zlib.compress(unfiltered_rows(pixels))
    for _ in range(30):
        # Damage to the stream keeps the chunks' checksums right, and damage to the file does not.
        in_stream = dice.random() < 0.5
        data = bytearray(stream if in_stream else sound)
        at = dice.randrange(50, len(data))
        data[at : at + dice.choice([1, 1, 2, 50, len(data)])] = dice.randbytes(1)
        file = with_stream(sound, bytes(data)) if in_stream else bytes(data)
        ours = any_gpu.post("copy", file, format="pnm")
        theirs = any_gpu.post("copy", file, format="pnm", device="cpu")
        assert ours.status == theirs.status
        assert ours.status == 422 or ours.body == theirs.body
        statuses.add(ours.status)
    assert statuses == {200, 422}


def write(daemon, route, pixels, **options):
    """Checks the GPU's file against the host's, and returns its pixels."""
    file = encode(pixels, "TIFF")
    ours = daemon.post(route, file, format="png", **options)
    theirs = daemon.post(route, file, format="png", device="cpu", **options)
    assert ours.meta["outputs"][0]["encoder"] == "cuda"
    Image.open(io.BytesIO(ours.body)).verify()  # The chunks' checksums.
    (size,) = struct.unpack_from(">I", ours.body, start := ours.body.index(b"IDAT") - 4)
    zlib.decompress(ours.body[start + 8 :][:size])  # The Adler sum.
    assert largest_difference(ours.pixels, theirs.pixels) == 0
    assert len(ours.body) <= 1.05 * len(theirs.body)
    return ours.pixels


@pytest.mark.parametrize("mode", MODES)
def test_photos_and_screenshots_are_written_exactly_and_small(any_gpu, mode):
    for pixels in [scene(*SIZE, MODES[mode]), screenshot(mode)]:
        assert largest_difference(write(any_gpu, "copy", pixels, depth=8), pixels) == 0


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_scaled_text_is_written_small(any_gpu, mode):
    page, dice = Image.new(mode, (1200, 800), "white"), random.Random(1)
    for top in range(0, page.height, 24):
        line = "".join(dice.choices("etaoin shrdlu ", k=200))
        ImageDraw.Draw(page).text((0, top), line, "black", ImageFont.load_default(16))
    write(any_gpu, "copy", np.asarray(page.resize((600, 400), Image.LANCZOS)), depth=8)


def test_an_edge_map_is_written_small(any_gpu):
    assert write(any_gpu, "canny", scene(*SIZE), depth=8).any()


def test_an_output_of_several_megabytes(any_gpu):
    noise = np.random.default_rng(0).integers(0, 256, (1100, 1500, 3), np.uint8)
    assert largest_difference(write(any_gpu, "copy", noise), noise) == 0


def test_metadata_is_kept(any_gpu):
    tags = Image.Exif()
    tags[0x013B] = "An artist"
    reply = any_gpu.post("copy", encode(scene(*SIZE), exif=tags), metadata="keep")
    assert reply.meta["outputs"][0]["encoder"] == "cuda"
    assert reply.image.getexif()[0x013B] == "An artist"


def test_the_host_writes_what_has_few_colours(any_gpu):
    def encoder(route, pixels):
        return any_gpu.post(route, pixels).meta["outputs"][0]["encoder"]

    pixels = scene(*SIZE, 1)[..., None] * np.uint8([1, 1, 0])
    pixels[0, :256, :2] = np.arange(256)[:, None]
    assert encoder("copy", pixels) != "cuda" and encoder("canny", pixels) != "cuda"
    pixels[-1, -1, 2] = 1
    assert encoder("copy", pixels) == "cuda"


def test_the_host_writes_small_images(any_gpu):
    assert any_gpu.post("copy", scene(200, 150)).meta["outputs"][0]["encoder"] != "cuda"
