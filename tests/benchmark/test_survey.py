"""The survey must leave nothing out, and must not flatter."""

import argparse
import types

import pytest

survey = pytest.importorskip("bench.survey", reason="the benchmark's peers are not installed")
from bench.survey_cells import CELLS  # noqa: E402
from bench.survey_sides import Load  # noqa: E402


def test_every_operation_has_a_cell(rasterd):
    names = [each["name"] for each in rasterd.request("GET", "/v1/operations").json["operations"]]
    routes = [cell.route.replace("pipeline?format=jpeg&ops=", "") for cell in CELLS.values()]
    timed = {route.removeprefix("/v1/").replace("?", ":").split(":")[0] for route in routes}
    assert set(names) <= timed


def test_longer_measurements_replace_the_first_even_when_worse(monkeypatch):
    turns = []

    def side(name, rate):
        return types.SimpleNamespace(device="gpu", rate=lambda *_: turns.append(name) or rate)

    monkeypatch.setattr(survey, "print_row", lambda *_: None)
    result = survey.Result("via raw", side("peer", 100), side("auto", 80), side("other", 10))
    result.rates = {("auto", Load.ONE): 110, ("peer", Load.ONE): 100, ("other", Load.ONE): 10}
    rig = types.SimpleNamespace(options=argparse.Namespace(seconds=1), use=lambda _: None)
    comparison = survey.AGAINST_PEER[0]
    assert result.in_doubt(comparison)

    survey.measure_again(rig, result, Load.ONE, until=0)
    assert turns == ["auto", "peer", "peer", "auto"]
    assert result.ratio(comparison) == 0.8
    assert not result.in_doubt(comparison)
