"""What the daemon says about itself: the operations, OpenAPI and the metrics."""

import subprocess

import pytest
from harness import Daemon, needs_program
from wire import SMALL, stats, wait_until


def test_operations_list_what_the_parser_takes(server):
    operations = server.request("GET", "/v1/operations").json["operations"]
    assert {"copy", "resize", "blend", "canny"} <= {each["name"] for each in operations}
    for operation in operations:
        for parameter in operation["parameters"]:
            assert parameter["help"]
            if "max" in parameter:
                beyond = {parameter["name"]: parameter["max"] + 1}
                detail = server.post(operation["name"], SMALL, **beyond).problem(400, "bad_request")
                assert f"{parameter['name']} must be" in detail
                assert f"to {parameter['max']}" in detail


def test_openapi_is_valid(server):
    validator = pytest.importorskip("openapi_spec_validator")
    document = server.request("GET", "/openapi.json").json
    validator.validate(document, cls=validator.OpenAPIV31SpecValidator)
    assert {"/v1/resize", "/v1/pipeline", "/readyz"} <= set(document["paths"])


@pytest.mark.parametrize(
    ("method", "target", "schema"),
    [
        ("POST", "/v1/gray?reply=json", "Meta"),
        ("POST", "/v1/info", "Info"),
        ("POST", "/v1/benchmark?ops=gray", "Benchmark"),
        ("POST", "/v1/blur", "Problem"),
        ("GET", "/v1/stats", "Stats"),
        ("GET", "/v1/operations", "Catalog"),
    ],
)
def test_replies_fit_their_schemas(rasterd, method, target, schema):
    jsonschema = pytest.importorskip("jsonschema")
    components = rasterd.request("GET", "/openapi.json").json["components"]
    reply = rasterd.request(method, target, SMALL if method == "POST" else None)
    jsonschema.validate(
        reply.json, {"$ref": f"#/components/schemas/{schema}", "components": components}
    )


def test_metrics_count_requests():
    with Daemon("cpu", "--workers", 3) as daemon:
        for route in ["copy", "copy", "blur"]:
            daemon.post(route, SMALL)
        wait_until(lambda: daemon.log.count("msg=request") == 3)
        lines = daemon.request("GET", "/metrics").body.decode().splitlines()
        assert (stats(daemon)["workers"], stats(daemon)["images"]) == (3, 2)
    assert {
        'rasterd_requests_total{status="200",code="ok"} 2',
        'rasterd_requests_total{status="400",code="bad_request"} 1',
        'rasterd_stage_seconds_bucket{stage="decode",le="+Inf"} 2',
        f"rasterd_received_bytes_total {3 * len(SMALL)}",
        "rasterd_workers 3",
    } <= set(lines)


@needs_program("promtool")
def test_promtool_accepts_the_metrics(server):
    metrics = server.request("GET", "/metrics").body
    subprocess.run(["promtool", "check", "metrics"], input=metrics, check=True)
