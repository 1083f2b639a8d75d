"""Animated GIFs hold only what changes, and results with few colours stay small without loss."""

import numpy as np
import pytest
import pyvips
from harness import encode, largest_difference, psnr, scene
from image_files import decoded, frames_of, rgba
from PIL import Image, ImageDraw, ImageOps

pytestmark = pytest.mark.stand_in


def animation(frames, format="PNG", duration=50, **options):
    first, *rest = (Image.fromarray(frame) for frame in frames)
    return encode(first, format, save_all=True, append_images=rest, duration=duration, **options)


def sprite_on(background, count=12, step=9):
    sprite = scene(24, 24, background.shape[2], seed=1)
    sprite[..., 3:] = 255
    frames = [background.copy() for _ in range(count)]
    for i, frame in enumerate(frames):
        frame[30:54, step * i : step * i + 24] = sprite
    return frames


def libvips_frames(file):
    """An independent reader, since Pillow has quirks in disposing of frames."""
    strip = pyvips.Image.new_from_buffer(file, "", n=-1)
    pixels = rgba(strip.numpy())
    return pixels.reshape(strip.get("n-pages"), -1, *pixels.shape[1:])


def delays_of(file):
    return pyvips.Image.new_from_buffer(file, "", n=-1).get("delay")


def played(frames, file):
    """What is on the screen in each tenth of a second, for which a page of a TIFF is shown."""
    return np.repeat(frames, np.array(delays_of(file)) // 100, axis=0)


def test_what_stands_still_is_written_once_and_does_not_shimmer(rasterd):
    frames = sprite_on(scene(160, 120))
    reply = rasterd.post("copy", animation(frames), format="gif")
    shown = libvips_frames(reply.body)
    assert psnr(shown[..., :3], frames) > 29
    assert (shown[:, :30] == shown[0, :30]).all() and (shown[:, 54:] == shown[0, 54:]).all()
    assert len(reply.body) < 2 * len(rasterd.post("copy", frames[0], format="gif").body)
    assert rasterd.post("info", reply.body).json["alpha"] is False


def test_a_resized_gif_is_no_larger_than_libvipss(server):
    colors = Image.fromarray(scene(160, 120)).quantize(200)
    frames = [
        Image.fromarray(f).quantize(palette=colors, dither=0) for f in sprite_on(scene(160, 120))
    ]
    file = encode(frames[0], "GIF", save_all=True, append_images=frames[1:], duration=50)
    theirs = pyvips.Image.thumbnail_buffer(file, 120, option_string="n=-1").gifsave_buffer()
    assert len(server.post("resize", file, width=120).body) <= 1.1 * len(theirs)
    flipped = server.post("flip", file).body
    assert len(flipped) <= 1.2 * len(file)
    assert np.array_equal(libvips_frames(flipped), libvips_frames(file)[:, :, ::-1])


def test_small_changes_share_the_palette(server):
    frames = []
    for i in range(12):
        spinner = Image.new("RGB", (600, 600), "white")
        pen = ImageDraw.Draw(spinner)
        pen.arc((60, 60, 540, 540), 30 * i, 30 * i + 250, (20, 110, 230), 60)
        pen.text((200, 280), "Loading", "black", font_size=60)
        frames.append(np.asarray(spinner.reduce(2)))
    scaled = server.post("resize", animation(frames, "GIF"), width=225, format="tiff").image
    frames = np.array(frames_of(scaled))[..., :3]
    theirs = pyvips.Image.new_from_array(np.vstack(frames)).gifsave_buffer(page_height=225)
    ours = server.post("copy", pages(frames), format="gif").body
    assert len(ours) <= 1.1 * len(theirs) and psnr(libvips_frames(ours)[..., :3], frames) > 55


def test_a_new_scene_gets_a_palette_of_its_own(server):
    frames = [
        scene(120, 90, seed=seed) // 2 + 127 * np.uint8([seed & 1, seed >> 1 & 1, seed >> 2])
        for seed in range(8)
    ]
    shown = libvips_frames(server.post("copy", animation(frames), format="gif").body)
    for ours, frame in zip(shown, frames, strict=True):
        alone = server.post("copy", frame, format="gif").image.convert("RGB")
        assert psnr(ours[..., :3], frame) > psnr(alone, frame) - 0.5


def random_frames(dice, colors):
    """Patches that come, stay, go and turn transparent, in colours that change or do not."""
    height, width = dice.integers(1, 40, 2)
    table = dice.integers(0, 256, (colors, 4), np.uint8)
    table[:, 3] = 255
    table[0] *= dice.choice([np.uint8(0), np.uint8(1)])
    frames = [table[dice.integers(0, colors, (height, width))]]
    for _ in range(dice.integers(1, 7)):
        frame = frames[dice.choice([-1, 0])].copy()
        top, left = dice.integers(0, [height, width])
        patch = frame[top : top + dice.integers(0, 30), left : left + dice.integers(0, 30)]
        patch[:] = table[dice.integers(0, dice.choice([1, colors]), patch.shape[:2])]
        frames.append(frame)
    return frames


def pages(frames):
    return animation(frames, "TIFF")


@pytest.mark.parametrize("colors", [2, 4, 17, 255, 256])
def test_an_animation_with_few_colours_loses_nothing(server, colors):
    for seed in range(40):
        frames = random_frames(np.random.default_rng(seed), colors)
        file = server.post("copy", pages(frames), format="gif").body
        for shown in [libvips_frames(file), frames_of(decoded(server, file).image)]:
            assert np.array_equal(played(shown, file), frames), seed


@pytest.mark.parametrize("params", [{}, {"colors": 2}, {"colors": 16}])
def test_transparency_is_exact_even_where_colours_are_not(server, params):
    for seed in range(30):
        frames = np.array(random_frames(np.random.default_rng(seed), 2000))
        file = server.post("copy", pages(frames), format="gif", **params).body
        shown = played(libvips_frames(file), file)
        assert np.array_equal(shown[..., 3], frames[..., 3]), seed
        assert len(np.unique(shown.reshape(-1, 4), axis=0)) <= params.get("colors", 2000)
        assert params or psnr(shown, frames) > 22


@pytest.mark.parametrize("noise", [0, 1])
def test_frames_that_repeat_become_one_that_lasts_as_long(server, noise):
    first, second = (scene(64, 48, seed=seed) | np.uint8(1) for seed in range(2))
    frames = [first, first - np.uint8(noise), first, second, first, first - np.uint8(noise)]
    file = server.post("copy", pages(frames), format="gif").body
    assert delays_of(file) == [300, 100, 200]
    assert psnr(libvips_frames(file)[..., :3], [first, second, first]) > 29


def test_frames_stay_apart_where_their_time_would_overflow(server):
    frames = [np.zeros((8, 8, 3), np.uint8) for _ in range(3)]
    for i, frame in enumerate(frames):
        frame[7, i] = 255
    file = animation(frames, "GIF", duration=300_000)
    assert delays_of(server.post("crop", file, width=4, height=4).body) == [600_000, 300_000]


def test_frames_with_256_colours_each_lose_nothing(server):
    frames = [
        np.asarray(Image.fromarray(scene(64, 48, seed=i)).quantize(256).convert("RGB"))
        for i in range(4)
    ]
    shown = libvips_frames(server.post("copy", pages(frames), format="gif").body)
    assert np.array_equal(shown[..., :3], frames)


def chart(colors, channels, size=(401, 300)):
    dice = np.random.default_rng(colors)
    table = dice.integers(0, 256, (colors, channels), np.uint8)
    blocks = Image.fromarray(dice.integers(0, colors, (60, 90), np.uint8))
    return table[np.asarray(blocks.resize(size, Image.NEAREST))].squeeze()


@pytest.mark.parametrize(
    ("channels", "colors", "bits"),
    [(3, 2, 1), (3, 3, 2), (3, 16, 4), (3, 256, 8), (4, 5, 4), (4, 200, 8), (2, 4, 2), (1, 4, 2)],
)
def test_few_colours_make_a_palette_png(rasterd, channels, colors, bits):
    picture = chart(colors, channels)
    reply, plain = rasterd.post("copy", picture), rasterd.post("copy", picture, depth=8)
    assert tuple(reply.body[24:26]) == (bits, 3) and plain.body[24] == 8 and plain.body[25] != 3
    assert len(reply.body) < len(plain.body)
    assert np.array_equal(reply.pixels, picture) and np.array_equal(plain.pixels, picture)


def bar_chart():
    heights = np.random.default_rng(0).integers(40, 560, 30)
    image = Image.new("RGB", (1000, 600), "white")
    for i, height in enumerate(heights):
        box = (20 + 32 * i, 590 - height, 44 + 32 * i, 590)
        ImageDraw.Draw(image).rectangle(box, (8 * i, 90, 250 - 7 * i), "black")
    return image.quantize(32)


def pie_chart():
    image = Image.new("RGB", (2000, 1200), "white")
    for i in range(9):
        ImageDraw.Draw(image).pieslice((10, 10, 1190, 1190), 40 * i, 40 * i + 40, (28 * i, 90, 200))
    ImageDraw.Draw(image).text((1300, 40), "Sales by region", "black")
    return image.quantize(256, dither=Image.Dither.NONE)


def test_a_copy_of_a_palette_png_is_about_as_small(rasterd):
    ramp = Image.linear_gradient("L")
    card = Image.merge("RGB", [ramp, ramp.rotate(90), ramp.point(lambda _: 200)])
    card = card.resize((1200, 630))
    ImageDraw.Draw(card).text((80, 200), "Social card title", "white", font_size=90)
    for image in [
        Image.fromarray(chart(12, 3, (900, 700))).quantize(12),
        Image.fromarray(scene(700, 600)).quantize(),
        card.quantize(64),
        bar_chart(),
        bar_chart().resize((2000, 1200)),
        pie_chart(),
    ]:
        file = encode(image, optimize=True)
        assert len(rasterd.post("flip", file).body) <= 1.2 * len(file)
        assert np.array_equal(rasterd.post("copy", file).pixels, image.convert("RGB"))


@pytest.mark.stand_in
def test_a_sepia_photo_is_about_as_small_as_libvipss(rasterd):
    pyvips = pytest.importorskip("pyvips")
    sepia = ImageOps.colorize(Image.fromarray(scene(800, 600, 1)), (24, 12, 0), (255, 246, 236))
    reply = rasterd.post("copy", encode(sepia, "JPEG", quality=90), format="png")
    assert reply.image.mode == "RGB"
    assert len(reply.body) <= 1.1 * len(pyvips.Image.new_from_array(reply.pixels).pngsave_buffer())


def test_the_best_effort_is_no_larger_on_a_flat_chart(rasterd):
    picture = chart(200, 3, (1800, 1400))
    best = rasterd.post("copy", picture, effort="best")
    assert len(best.body) <= len(rasterd.post("copy", picture).body)
    assert np.array_equal(best.pixels, picture)


def test_a_gradient_with_a_palette_stays_small(rasterd):
    ramp = np.tile(np.arange(500) * 255 // 500, (2000, 1)).astype(np.uint8)
    image = Image.fromarray(np.dstack([ramp, ramp, 255 - ramp // 2]))
    file = encode(image.quantize(256), optimize=True)
    reply = rasterd.post("copy", file)
    assert len(reply.body) <= 1.2 * len(file)
    assert np.array_equal(reply.pixels, image.quantize(256).convert("RGB"))


def test_a_palette_is_not_used_where_it_loses_or_costs(server):
    one_too_many = chart(256, 3)
    one_too_many[-1, -1] = 1, 2, 3
    tiny = np.arange(192, dtype=np.uint8).reshape(8, 8, 3)
    for picture in [one_too_many, tiny, scene(400, 300, 1)]:
        reply = server.post("copy", picture)
        assert reply.image.mode != "P" and np.array_equal(reply.pixels, picture)


def scan():
    page = Image.new("1", (803, 600), 1)
    words = np.random.default_rng(0).integers(10**17, size=(20, 3))
    ImageDraw.Draw(page).text((9, 9), "\n".join(map(str, words)), font_size=22)
    return page


@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
@pytest.mark.parametrize("format", ["png", "tiff"])
def test_black_and_white_has_one_bit(rasterd, format, mode):
    file = encode(scan().convert(mode))
    reply, plain = (
        rasterd.post("copy", file, format=format),
        rasterd.post("copy", file, format=format, depth=8),
    )
    assert reply.image.mode == "1" and np.array_equal(reply.image, scan())
    assert plain.image.mode != "1" and len(reply.body) < len(plain.body)


def test_a_fax_stays_in_group_4_unless_it_is_dithered(server):
    file = encode(scan(), "TIFF", compression="group4")
    reply = server.post("flip", file)
    assert reply.image.info["compression"] == "group4" and len(reply.body) <= 1.2 * len(file)
    dithered = Image.fromarray(scene(400, 300)).convert("1")
    file = encode(dithered, "TIFF", compression="group4")
    reply = server.post("copy", file)
    assert np.array_equal(reply.image, dithered) and len(reply.body) < 0.7 * len(file)


@pytest.mark.parametrize("format", ["png", "gif"])
@pytest.mark.parametrize("colors", [2, 16, 256])
def test_colors_gives_a_palette_as_good_as_pillows(rasterd, format, colors):
    picture = scene(200, 150)
    image = rasterd.post("copy", encode(picture, "BMP"), format=format, colors=colors).image
    assert image.mode == "P" and len(image.getcolors()) <= colors
    theirs = Image.fromarray(picture).quantize(colors).convert("RGB")
    assert psnr(image.convert("RGB"), picture) > psnr(theirs, picture) - 0.5


def test_the_many_grays_of_smooth_text_keep_their_nearest_colours(server):
    page = scan().convert("RGB").resize((400, 300), Image.LANCZOS).crop((0, 0, 380, 200))
    page = Image.fromarray(np.tile(page, (2, 2, 1)))
    page.paste(Image.fromarray(scene(24, 24)))
    assert psnr(server.post("copy", encode(page), format="gif").image.convert("RGB"), page) > 51


def test_colors_keeps_alpha_in_png(rasterd):
    picture = scene(200, 150, 4)
    picture[:50, :, 3], picture[100:, :, 3] = 0, 255
    reply = rasterd.post("copy", picture, colors=128)
    alpha = reply.pixels[..., 3]
    assert reply.image.mode == "P" and (alpha[:50] == 0).all() and (alpha[100:] == 255).all()
    assert psnr(alpha, picture[..., 3]) > 28
    few = chart(9, 4) | np.uint8([0, 0, 0, 1])
    assert largest_difference(rasterd.post("copy", few, colors=9).pixels, few) == 0


def test_colors_chooses_png_and_says_where_it_cannot_apply(server):
    file = encode(scene(40, 30), "JPEG")
    assert server.post("copy", file, colors=8).image.format == "PNG"
    assert "colors" in server.post("copy", file, colors=8, format="webp").meta["warnings"][0]
    assert "depth" in server.post("copy", file, colors=8, depth=8).problem(400, "bad_request")
