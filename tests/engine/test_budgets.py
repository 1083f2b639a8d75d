"""The budgets are true, and no request keeps a worker or memory from the others.

bench/budgets.py has the same at full size, with times.
"""

import contextlib
import re
from pathlib import Path

import numpy as np
import psutil
import pytest
from batches import tar_of
from harness import SANITIZED, Daemon, encode, form, needs_helper, scene
from image_files import flat_jpeg
from PIL import Image
from raw_files import dng
from wire import SMALL, begin, head, read_reply, stats, wait_until, whole

from bench.budgets import endless_png, noise

MIB = 1 << 20


def peak_resident(daemon):
    process = psutil.Process(daemon.process.pid)
    reports = (
        Path(f"/proc/{each.pid}/status").read_text() for each in [process, *process.children()]
    )
    return sum(int(re.search(r"VmHWM:\s*(\d+) kB", each)[1]) << 10 for each in reports)


def peak_charged(daemon):
    return stats(daemon)["memory"]["host"]["peak"]


@pytest.mark.skipif(SANITIZED, reason="the sanitizers hold on to freed memory")
@pytest.mark.parametrize(
    "query",
    [
        "format=avif",
        "format=avif&lossless=true",
        "format=webp&quality=100",
        "format=webp&effort=best",
        "format=webp&lossless=true",
        "format=jpeg&quality=100&progressive=true",
        "format=jpeg&effort=best",
        "format=png",
        "format=png&effort=best",
        "format=png&depth=16",
        "format=png&colors=256",
        "format=gif",
        pytest.param("format=jxl&quality=100", marks=needs_helper("rasterd-jxl")),
        pytest.param("format=jxl&effort=best", marks=needs_helper("rasterd-jxl")),
        "format=tiff",
        "format=tiff&depth=16",
        "format=bmp&reply=json",
        "format=npy&dtype=float32",
    ],
)
def test_a_request_is_charged_for_all_that_it_uses(query):
    file = encode(noise(1600, 1200), compress_level=0)
    with Daemon("cpu", "--workers", 1) as daemon:
        before = peak_resident(daemon)
        assert daemon.request("POST", f"/v1/copy?{query}", file).status == 200
        # Pixels that are shared with a helper are resident in both processes.
        counted_twice, code = len(file), 6 * MIB
        assert peak_resident(daemon) - before <= peak_charged(daemon) + counted_twice + code


@pytest.mark.skipif(SANITIZED, reason="the sanitizers hold on to freed memory")
@pytest.mark.parametrize("reply", ["reply=tar", "reply=json", "stack=true", "stack=true&reply=tar"])
def test_a_batch_is_charged_for_its_results(reply):
    body = tar_of({f"{i}": SMALL for i in range(100)})
    route = f"/v1/batch?ops=resize:shorter=300&format=npy&{reply}"
    with Daemon("cpu", "--workers", 1) as daemon:
        before = peak_resident(daemon)
        size = len(daemon.request("POST", route, body).body)
        assert size > 20 * MIB
        assert size / 2 < peak_resident(daemon) - before <= peak_charged(daemon) + 6 * MIB


@pytest.mark.skipif(SANITIZED, reason="the sanitizers hold on to freed memory")
@pytest.mark.parametrize(
    "format", [pytest.param(it, marks=needs_helper(f"rasterd-{it}")) for it in ("jxl", "raw")]
)
def test_a_reader_is_charged_for_all_that_it_uses(server, format):
    if format == "raw":
        file = dng(scene(2400, 1600))
    else:
        file = server.post("copy", scene(1600, 1200, 4), format="jxl", quality=100).body
    with Daemon("cpu", "--workers", 1) as daemon:
        before = peak_resident(daemon)
        assert daemon.post("crop", file, width=9, height=9, format="png").status == 200
        assert peak_resident(daemon) - before <= peak_charged(daemon)


@pytest.mark.skipif(SANITIZED, reason="the sanitizers hold on to freed memory")
@pytest.mark.parametrize(
    ("mode", "compression"),
    [("RGB", "tiff_adobe_deflate"), ("RGB", "jpeg"), ("YCbCr", "tiff_lzw"), ("F", "tiff_lzw")],
)
def test_a_tiff_in_one_strip_is_charged_for_that_strip(mode, compression):
    picture = Image.linear_gradient("L").resize((3000, 2000)).convert(mode)
    file = encode(picture, "TIFF", compression=compression, strip_size=1 << 30)
    with Daemon("cpu", "--workers", 1) as daemon:
        before = peak_resident(daemon)
        assert daemon.post("crop", file, width=9, height=9).status == 200
        # Up to 32 MiB of samples are shared with the helper, and so resident in both processes.
        counted_twice, code = 3000 * 2000 * 4, 6 * MIB
        assert peak_resident(daemon) - before <= peak_charged(daemon) + counted_twice + code


@pytest.mark.skipif(SANITIZED, reason="the sanitizers hold on to freed memory")
def test_an_animated_gif_is_charged_for_its_screen():
    first, second = (Image.linear_gradient("L").rotate(a).resize((1600, 1200)) for a in (0, 90))
    file = encode(first, "TIFF", save_all=True, append_images=[second], compression="tiff_lzw")
    with Daemon("cpu", "--workers", 1) as daemon:
        before = peak_resident(daemon)
        assert daemon.post("copy", file, format="gif").status == 200
        assert peak_resident(daemon) - before <= peak_charged(daemon) + 6 * MIB


@pytest.mark.skipif(SANITIZED, reason="the sanitizers hold on to freed memory")
def test_trims_of_an_animation_do_not_multiply_its_tables():
    first, second = (Image.linear_gradient("L").rotate(a).resize((900, 900)) for a in (0, 90))
    file = encode(first, "TIFF", save_all=True, append_images=[second], compression="tiff_lzw")
    ops = "text:text=a:box=ff000080:padding=900" + ",trim:threshold=0" * 30
    with Daemon("cpu", "--workers", 1) as daemon:
        assert daemon.post("text", SMALL, text="a").status == 200  # Loads the font.
        before = peak_resident(daemon)
        assert daemon.post("pipeline", file, ops=ops).status == 200
        assert peak_resident(daemon) - before <= peak_charged(daemon) + 6 * MIB


def test_an_overlays_decoder_is_charged():
    def charged(**options):
        overlay = encode(scene(1200, 1000), "JPEG", quality=20, subsampling=0, **options)
        with Daemon("cpu") as daemon:
            reply = daemon.request("POST", "/v1/blend", *form(image=SMALL, overlay=overlay))
            assert reply.status == 200
            return peak_charged(daemon)

    coefficients = 1200 * 1000 * 3 * 2
    assert charged(progressive=True) - charged() > 0.9 * coefficients


def test_drawn_text_is_charged():
    with Daemon("cpu") as daemon:
        assert daemon.post("pipeline", SMALL, ops="pad:right=3000:bottom=2000").status == 200
        plain = peak_charged(daemon)
        text = "text:size=1500:text=WW"
        assert (
            daemon.post("pipeline", SMALL, ops=f"pad:right=3000:bottom=2000,{text}").status == 200
        )
        assert peak_charged(daemon) > plain + 2 * MIB


def test_clients_that_do_not_read_are_dropped_before_others_are_refused():
    request = whole("/v1/pad?right=2000&bottom=2000&format=bmp", SMALL)
    with Daemon("cpu", "--host-memory", 128 * MIB) as daemon, contextlib.ExitStack() as clients:
        for _ in range(9):
            clients.enter_context(begin(daemon, request))
        # The last client must not hold a reply while others wait, or a pause would get it dropped.
        wait_until(lambda: stats(daemon)["images"] == 9)
        assert read_reply(clients.enter_context(begin(daemon, request))).image.width == 2064
        assert peak_charged(daemon) <= 128 * MIB


def test_reading_ends_with_the_pixels():
    """Inflating the rest would take many seconds. CPU time does not depend on the load."""
    with Daemon("cpu") as daemon:
        process = psutil.Process(daemon.process.pid)

        def seconds():
            return sum(sum(each.cpu_times()[:4]) for each in [process, *process.children()])

        before = seconds()
        assert daemon.post("copy", endless_png()).image.size == (1, 1)
        assert seconds() - before < 4


@pytest.mark.parametrize("format", ["avif", "webp"])
def test_an_encoder_that_cannot_be_stopped_is_killed_when_its_client_leaves(format):
    file = encode(np.tile(scene(500, 500, 4), (6, 6, 1)), compress_level=0)
    with Daemon("cpu") as daemon:
        (helper,) = psutil.Process(daemon.process.pid).children()
        when_idle = helper.memory_info().rss
        with begin(daemon, whole(f"/v1/copy?format={format}&lossless=true", file)):
            wait_until(lambda: helper.memory_info().rss > when_idle + 64 * MIB)
            helper.suspend()  # So it cannot end by finishing.
        wait_until(lambda: not helper.is_running())


def test_a_small_request_passes_jobs_that_wait_for_memory():
    hungry = whole("/v1/bilateral?sigma_space=32", flat_jpeg(4000, 3000, "teal"))
    settings = ["--workers", 3, "--host-memory", 256 * MIB, "--request-timeout", 3600]
    with Daemon("cpu", *settings) as daemon, contextlib.ExitStack() as clients:
        for _ in range(4):
            clients.enter_context(begin(daemon, hungry))
        wait_until(lambda: stats(daemon)["queue"]["length"] == 2)
        assert daemon.post("copy", SMALL).status == 200
        # Neither has started. One may still be on its way from a worker back to the queue.
        wait_until(lambda: stats(daemon)["queue"]["length"] == 2)


def test_a_stalled_upload_gives_up_its_pinned_memory(any_gpu):
    def used():
        return stats(any_gpu)["memory"]["host"]["used"]

    file = SMALL + bytes(20 * MIB)
    with begin(any_gpu, head("/v1/copy", Content_Length=len(file)) + file[:1000]) as client:
        wait_until(lambda: used() == 1000)
        client.sendall(file[1000:])
        assert read_reply(client).image.size == (64, 48)
