"""The survey must leave nothing out, and must not flatter."""

import argparse
import types

import pytest
from harness import encode
from PIL import Image

survey = pytest.importorskip("bench.survey", reason="the benchmark's peers are not installed")
from bench import fairness, peers, report  # noqa: E402
from bench.survey_cells import CELLS  # noqa: E402
from bench.survey_sides import Load, Speed, Verdict, judge  # noqa: E402


@pytest.fixture
def case(tmp_path):
    path = tmp_path / "picture"
    picture = Image.effect_mandelbrot((640, 480), (-0.8, 0, -0.6, 0.15), 100).convert("RGB")
    path.write_bytes(encode(picture, "PNG"))
    return (path,)


def fitted(case, **options):
    return peers.pillow_fit([case[0].read_bytes()], 512, **options)


def test_every_operation_has_a_cell(rasterd):
    names = [each["name"] for each in rasterd.request("GET", "/v1/operations").json["operations"]]
    routes = [cell.route.replace("pipeline?format=jpeg&ops=", "") for cell in CELLS.values()]
    timed = {route.removeprefix("/v1/").replace("?", ":").split(":")[0] for route in routes}
    assert set(names) <= timed


@pytest.mark.parametrize(("quality", "fault"), [(80, ""), (70, "dB"), (88, "in size")])
def test_a_worse_or_larger_file_is_unfair(case, quality, fault):
    faults = judge("via raw", case, fitted(case, quality=quality), fitted(case)).faults()
    assert faults.endswith(fault) and bool(faults) == bool(fault)


@pytest.mark.parametrize(("our_size", "effort"), [(200, "0"), (110, "1"), (90, "2")])
def test_the_peer_runs_at_the_fastest_effort_that_gives_our_size(case, our_size, effort):
    sizes = {"it": 100, "it at 0": 150, "it at 1": 110, "it at 2": 100}
    rivals = {name: lambda _, size=size: [bytes(size)] for name, size in sizes.items()}
    assert fairness.contenders(rivals, [case], [bytes(our_size)]) == ["it", f"it at {effort}"]


def test_the_peers_quality_is_matched_to_ours(case):
    peer = peers.pillow_fitters(512, "jpeg")["Pillow"]
    assert fairness.matching_quality(peer, case, fitted(case, quality=66)) == 66


def result_of(name, verdict, turns, **rates):
    """A cell whose sides have these rates, one run after another."""

    def side(name):
        runs = iter(rates[name])
        return types.SimpleNamespace(
            time_once=lambda *_: turns.append(name) or Speed(next(runs), 1)
        )

    return survey.Result(name, "libvips", verdict, "cpu", {name: side(name) for name in rates})


def rig_of(runs):
    options = argparse.Namespace(seconds=1, runs=runs)
    return types.SimpleNamespace(options=options, use=lambda _: None)


def test_a_multiple_is_the_median_of_runs_in_turns():
    turns, comparison = [], survey.AGAINST_PEER[0]
    result = result_of("via raw", Verdict(), turns, auto=[900, 80, 100], peer=[100, 100, 50])
    result.measure(rig_of(3), comparison.load)
    assert turns == ["auto", "peer", "peer", "auto", "auto", "peer"]
    assert result.ratio(comparison) == 2
    assert report.spread(result.multiples(comparison), "x") == "2.00x (0.80 to 9.00)"


def test_an_unfair_cell_is_named_and_left_out_of_the_mean(capsys):
    results = [
        result_of("via raw", Verdict(0, 0), [], auto=[2, 2], peer=[1, 1]),
        result_of("to png", Verdict(0, 0.2), [], auto=[50, 50], peer=[1, 1]),
    ]
    for result in results:
        for load in Load:
            result.measure(rig_of(1), load)
    survey.report_summary(results)
    summary = capsys.readouterr().out
    assert "| Against the peer, many clients | 1 | 2.00 |" in summary
    assert "the quality rule: to png (+20.0% in size)." in summary
