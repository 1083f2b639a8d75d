"""Sizes at equal quality must not flatter."""

import pytest

compression = pytest.importorskip(
    "bench.compression", reason="the benchmark's peers are not installed"
)


@pytest.mark.parametrize(("db", "their_size"), [(20, 25), (30, 100), (35, 200), (50, 400)])
def test_a_file_meets_the_peers_of_its_score_or_else_the_peers_best(db, their_size):
    curve = [compression.Point(400, 40, 0), compression.Point(100, 30, 0)]
    ratio = compression.size_at_equal("db", compression.Point(100, db, 0), curve)
    assert ratio == pytest.approx(100 / their_size)
