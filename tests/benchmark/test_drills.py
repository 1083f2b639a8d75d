"""The drills must keep up with the daemon's limits."""

import pytest
from harness import encode, scene

drills = pytest.importorskip("bench.drills", reason="the benchmark's peers are not installed")

OVERSIZED = drills.oversized_requests(encode(scene(60, 40), "JPEG"))


@pytest.mark.parametrize("name", OVERSIZED)
def test_what_the_limits_drill_sends_is_past_a_limit(server, name):
    assert server.request("POST", *OVERSIZED[name]).status in (400, 413, 422)
