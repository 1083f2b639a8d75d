"""Memory budgets, the choice of a device, and work that is refused."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import Daemon, encode, scene
from PIL import Image

MIB = 1 << 20


def flat_jpeg(width, height):
    return encode(Image.new("RGB", (width, height), (10, 200, 90)), "JPEG")


@pytest.fixture(scope="module")
def cramped():
    settings = ["--host-memory", 64 * MIB, "--workers", 8, "--request-timeout", "1h"]
    with Daemon("cpu", *settings) as daemon:
        yield daemon


def test_a_job_over_the_host_budget_names_the_setting(cramped):
    assert "host_memory" in cramped.post("copy", flat_jpeg(5000, 4000)).problem(413, "too_large")


def test_a_body_over_the_host_budget_names_the_setting(cramped):
    assert "host_memory" in cramped.post("copy", bytes(20 * MIB)).problem(413, "too_large")


def test_jobs_take_turns_inside_the_host_budget(cramped):
    file = flat_jpeg(2200, 1700)
    with ThreadPoolExecutor(8) as clients:
        replies = list(clients.map(lambda _: cramped.post("copy", file), range(16)))
    assert [reply.status for reply in replies] == [200] * 16
    memory = cramped.request("GET", "/v1/stats").json["memory"]["host"]
    assert 11e6 < memory["peak"] <= memory["budget"] == 64 * MIB


def test_jobs_take_turns_inside_the_gpu_budget_or_run_on_the_cpu(gpu_daemon):
    fits, too_big = encode(scene(1600, 1200), "JPEG"), flat_jpeg(4000, 3000)
    with Daemon("gpu", "--gpu-memory", 48 * MIB, "--workers", 4) as daemon:
        with ThreadPoolExecutor(4) as clients:
            replies = list(clients.map(lambda _: daemon.post("copy", fits), range(8)))
        assert {reply.meta["device"] for reply in replies} == {"gpu"}
        assert {reply.body for reply in replies} == {gpu_daemon.post("copy", fits).body}

        reply = daemon.post("copy", too_big)
        assert reply.meta["device"] == "cpu"
        assert "gpu_memory" in reply.meta["warnings"][0]
        assert reply.body == gpu_daemon.post("copy", too_big).body


def test_auto_keeps_tiny_work_on_the_cpu(gpu_daemon):
    def device_for(file):
        return gpu_daemon.post("gray", file, device="auto").meta["device"]

    assert device_for(encode(scene(32, 32))) == "cpu"
    assert device_for(flat_jpeg(1000, 800)) == "gpu"


def test_work_that_cannot_end_in_time_is_refused():
    with Daemon("cpu", "--request-timeout", 20) as daemon:
        reply = daemon.post("bilateral", flat_jpeg(4000, 3000), sigma_space=32)
        assert "request_timeout" in reply.problem(422, "too_expensive")
        assert daemon.post("gray", scene(50, 50)).status == 200


def test_a_benchmark_compares_both_devices(gpu_daemon):
    reply = gpu_daemon.post("benchmark", scene(300, 200), ops="blur:sigma=2", device="auto")
    assert reply.json["largest_difference"] == 0


def test_stages_add_up_to_no_more_than_the_total(rasterd):
    timing = rasterd.post("blur", encode(scene(900, 700), "JPEG"), sigma=3).meta["timing_ms"]
    total = timing.pop("total")
    assert all(timing[stage] > 0 for stage in ["decode", "kernel", "encode"])
    assert np.sum(list(timing.values())) <= total + 0.05
