"""The helper processes, and what the daemon does when one fails."""

import os
import signal
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import Daemon, encode, largest_difference, scene

PHOTO = scene(40, 30)
BMP = encode(PHOTO, "BMP")
SIDE = 8192
SLOW_TGA = struct.pack("<2xB9xHHBx", 11, SIDE, SIDE, 8) + b"\xff\x40" * (SIDE * SIDE // 128)


@pytest.fixture(scope="module")
def daemon():
    with Daemon("cpu", "--workers", 2, "--request-timeout", 3, env={"SECRET": "x"}) as daemon:
        yield daemon


def helpers(daemon):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
        except OSError:
            continue
        if int(parent) == daemon.process.pid and state != "Z":
            found.append(stat.parent)
    return found


def is_decoding(helper):
    """Whether it has mapped memory for the slow image's pixels, which no library needs."""
    ranges = [line.split()[0].split("-") for line in (helper / "maps").read_text().splitlines()]
    return any(0 <= int(end, 16) - int(start, 16) - SIDE * SIDE < 8 << 20 for start, end in ranges)


def stop_in_mid_decode(daemon, threads):
    assert daemon.post("copy", BMP).status == 200
    candidates = helpers(daemon)
    slow = threads.submit(daemon.post, "resize", SLOW_TGA, width=10)
    while not slow.done():
        for helper in filter(is_decoding, candidates):
            os.kill(int(helper.name), signal.SIGSTOP)
            return helper, slow
    pytest.fail(f"no helper was seen decoding: {slow.result().body[:200]}")


def assert_serves(daemon):
    for file in BMP, encode(PHOTO):
        assert largest_difference(daemon.post("copy", file).pixels, PHOTO) == 0


@pytest.mark.parametrize(("fate", "code"), [("killed", "damaged_image"), ("hung", "too_expensive")])
def test_a_failing_helper_costs_one_request_and_is_replaced(daemon, fate, code):
    with ThreadPoolExecutor() as threads:
        helper, slow = stop_in_mid_decode(daemon, threads)
        assert_serves(daemon)
        assert not slow.done()
        if fate == "killed":
            os.kill(int(helper.name), signal.SIGKILL)
        assert "tga" in slow.result().problem(422, code)
    assert not helper.exists()
    assert_serves(daemon)


def test_a_helper_that_dies_while_idle_costs_nothing(daemon):
    assert_serves(daemon)
    for helper in helpers(daemon):
        os.kill(int(helper.name), signal.SIGKILL)
        while helper in helpers(daemon):
            time.sleep(0.001)
    assert_serves(daemon)


def test_helpers_are_kept_and_hold_nothing_of_the_daemons(daemon):
    assert_serves(daemon)
    before = helpers(daemon)
    assert_serves(daemon)
    assert before and helpers(daemon) == before
    for helper in before:
        assert {entry.name for entry in (helper / "fd").iterdir()} <= {"2", "3", "4"}
        assert b"SECRET" not in (helper / "environ").read_bytes()
        assert "libcuda" not in (helper / "maps").read_text()


def test_helpers_end_with_the_daemon():
    with Daemon("cpu") as daemon:
        (helper,) = helpers(daemon)
    assert not helper.exists()
