"""The JSON spec, and every form that a reply can take."""

import base64
import email
import io
import json
import tarfile

import numpy as np
import pytest
from harness import encode, form, scene
from PIL import Image
from wire import SMALL

STAGES = ["receive", "fetch", "queue", "upload", "decode", "kernel", "download", "encode", "total"]
SPEC = {
    "ops": [{"op": "flip"}],
    "quality": 90,
    "outputs": [
        {"name": "large", "ops": [{"op": "resize", "width": 32}], "format": "jpeg"},
        {"name": "gray_1", "ops": [{"op": "gray"}]},
    ],
}


def post_spec(daemon, spec, **params):
    text = spec if isinstance(spec, str) else json.dumps(spec)
    body, headers = form(image=SMALL, spec=text, device=daemon.device, **params)
    return daemon.request("POST", "/v1/pipeline", body, headers)


def test_metadata_describes_the_request(rasterd):
    reply = rasterd.post("resize", SMALL, width=32, format="jpeg")
    meta = reply.meta
    assert reply.headers["Content-Type"] == "image/jpeg"
    assert (meta["id"], meta["device"]) == (reply.headers["X-Request-Id"], rasterd.device)
    expected = {"format": "png", "width": 64, "height": 48, "channels": 3, "bytes": len(SMALL)}
    assert expected.items() <= meta["input"].items()
    expected = {"name": "image", "width": 32, "height": 24, "frames": 1, "bytes": len(reply.body)}
    assert expected.items() <= meta["outputs"][0].items()
    assert [entry["op"] for entry in meta["ops"]] == ["resize"]
    assert list(meta["timing_ms"]) == STAGES
    timings = [f"{stage};dur={ms:.3f}" for stage, ms in meta["timing_ms"].items()]
    assert reply.headers["Server-Timing"] == ", ".join(timings)


def files_of_json(reply):
    meta = reply.json
    return meta, [base64.b64decode(output.pop("data")) for output in meta["outputs"]]


def files_of_multipart(reply):
    heading = f"Content-Type: {reply.headers['Content-Type']}\r\n\r\n".encode()
    meta, *parts = email.message_from_bytes(heading + reply.body).get_payload()
    assert meta.get_param("name", header="Content-Disposition") == "meta"
    assert [part.get_filename() for part in parts] == ["large.jpg", "gray_1.png"]
    assert [part.get_content_type() for part in parts] == ["image/jpeg", "image/png"]
    return json.loads(meta.get_payload()), [part.get_payload(decode=True) for part in parts]


def files_of_tar(reply):
    with tarfile.open(fileobj=io.BytesIO(reply.body)) as archive:
        assert archive.getnames() == ["meta.json", "large.jpg", "gray_1.png"]
        meta, *files = [archive.extractfile(member).read() for member in archive]
    return json.loads(meta), files


@pytest.mark.parametrize(
    ("params", "unpack"),
    [
        ({}, files_of_multipart),
        ({"reply": "json"}, files_of_json),
        ({"reply": "tar"}, files_of_tar),
    ],
)
def test_several_outputs_equal_separate_requests(rasterd, params, unpack):
    reply = post_spec(rasterd, SPEC, **params)
    meta, files = unpack(reply)
    assert meta == reply.meta
    assert files == [
        rasterd.post("pipeline", SMALL, ops="flip,resize:width=32", format="jpg", quality=90).body,
        rasterd.post("pipeline", SMALL, ops="flip,gray").body,
    ]


def test_the_meta_header_stays_small(server):
    outputs = [{"name": f"{number:064}", "ops": "blur:sigma=1"} for number in range(32)]
    reply = post_spec(server, {"outputs": outputs}, reply="json")
    assert len(reply.headers["X-Rasterd-Meta"]) < 2048
    assert "ops" not in reply.meta
    assert len(reply.json["outputs"]) == 32


@pytest.mark.parametrize(
    "step",
    [
        {"OP": "Convolve", "Kernel": [[0, 1, 0], [1, 2, 1], [0, 1, 0]], "offset": "3"},
        {"op": "convolve", "kernel": [0, 1, 0, 1, "2", 1.0, 0, 1, 0], "offset": 3, "scale": None},
        {"op": "convolve", "kernel": "0,1,0, 1,2,1, 0,1,0", "offset": 3e0},
        "convolve:kernel=0,1,0,1,2,1,0,1,0:offset=3",
    ],
)
def test_spellings_of_a_spec(server, step):
    expected = server.post("convolve", SMALL, kernel="0,1,0,1,2,1,0,1,0", offset=3)
    reply = post_spec(server, {"ops": [step], "partial": "no", "autorotate": True})
    assert np.array_equal(reply.pixels, expected.pixels)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ('{"ops": [}', "not valid JSON at byte 10"),
        ('{"ops": []} x', "not valid JSON"),
        ('{"ops": [', "ends too soon"),
        ('{"ops": [],', "ends too soon"),
        ('{"ops": [],}', "remove the comma"),
        ('{"ops": [],\r\n}\r\n', "remove the comma"),
        ('{"ops": ["gray", ]}', "remove the comma"),
        ("[" * 5000, "not valid JSON"),
        ("[]", "must be an object"),
        ('{"ops": [{"op": "blur", "sigma": 1e999}]}', "step 1 (blur): sigma must be"),
        ('{"ops": [{"op": "text", "text": "a\\u0000b"}]}', "NUL"),
        ('{"ops": [], "ops": []}', "twice"),
        ({"ops": [{"sigma": 2}]}, "step 1: it must be an object"),
        ({"ops": {"op": "gray"}}, "ops must be an array"),
        ({"format": {}}, "'format' must be a string"),
        ({"output": [{"name": "a"}]}, "'output'"),
        ({"outputs": []}, "1 to 32"),
        ({"outputs": [{}] * 33}, "1 to 32"),
        ({"outputs": [{}, {}], "reply": "image"}, "holds one output"),
        ({"outputs": [{"name": "../x"}]}, "output 1: name must be"),
        ({"outputs": [{"name": "Meta"}]}, "not 'meta'"),
        ({"outputs": [{"name": "a"}, {"name": "A"}]}, "output 2: output 1 has the name"),
        ({"outputs": [{"nmae": "a"}]}, "did you mean 'name'?"),
        ({"outputs": [{"metadata": "keep"}]}, "whole request"),
        ({"outputs": [{}, {"ops": ["gray", {"op": "blur"}]}]}, "output 2: step 2 (blur): sigma"),
    ],
)
def test_wrong_specs(server, spec, words):
    assert words in post_spec(server, spec).problem(400, "bad_request")


@pytest.mark.parametrize(
    ("accept", "channels", "expected"),
    [
        ("image/avif,image/webp,*/*;q=0.8", 3, "WEBP"),
        ("image/webp;q=0, */*", 3, "JPEG"),
        ("*/*", 3, "JPEG"),
        ("image/*", 4, "PNG"),
    ],
)
def test_format_auto(server, accept, channels, expected):
    body = encode(scene(20, 20, channels))
    reply = server.request("POST", "/v1/copy?format=auto", body, {"Accept": accept})
    assert (reply.image.format, reply.headers["Vary"]) == (expected, "Accept")


def test_request_ids(server):
    def id_for(sent):
        reply = server.request("POST", "/v1/copy", SMALL, {"X-Request-Id": sent})
        assert reply.meta["id"] == reply.headers["X-Request-Id"]
        return reply.meta["id"]

    assert id_for('a "b" \\') == 'a "b" \\'
    made = {id_for(unusable) for unusable in ["", "x" * 129, "caf\xe9"]}
    assert [len(each) for each in made] == [16] * 3


def test_users_text_stays_text_in_errors(server):
    reply = server.request("POST", "/v1/copy?format=%22%0d%0a%c3%a9%f0%9f%98%80%ff", SMALL)
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert reply.problem(400, "bad_request").endswith("'\"\r\né\U0001f600\ufffd'")
    assert (reply.json["status"], reply.json["title"]) == (400, "Bad Request")


def test_info(server):
    exif = Image.Exif()
    exif[0x0112] = 6
    info = server.post("info", encode(scene(64, 48), "JPEG", exif=exif)).json
    expected = {"format": "jpeg", "width": 48, "height": 64, "channels": 3, "frames": 1}
    assert (expected | {"orientation": 6, "profile": None}).items() <= info.items()


def test_benchmark(rasterd):
    result = rasterd.post("benchmark", SMALL, ops="gray,blur:sigma=2").json
    assert result["cpu"]["timing_ms"]["kernel"] > 0
    if rasterd.device == "gpu":
        assert list(result["gpu"]["timing_ms"]) == STAGES
        assert list(result["speedup"]) == ["kernel", "total"]
        assert result["largest_difference"] == 0
    else:
        assert result["gpu"] is result["speedup"] is result["largest_difference"] is None


@pytest.mark.parametrize(("channels", "format"), [(3, "JPEG"), (4, "PNG")])
def test_auto_passes_over_webp_for_a_panorama(server, channels, format):
    file = encode(scene(16384, 2, channels))
    reply = server.request("POST", "/v1/copy?format=auto", file, {"Accept": "image/webp,*/*"})
    assert reply.image.format == format
