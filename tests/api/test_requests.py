"""How the image and the parameters may be sent, and what is said when they are wrong."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import encode, form, scene
from wire import SMALL, begin, head, read_reply, whole

PIXELS = scene(64, 48)


def curl(server, target, *arguments, cwd):
    command = ["curl", "-sS", *arguments, f"127.0.0.1:{server.port}{target}"]
    return subprocess.run(command, capture_output=True, check=True, cwd=cwd).stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["--data-binary", "@x.jpg"],
        ["--data-binary", "@x.jpg", "-H", "Content-Type: text/plain"],
        ["--data-binary", "@x.jpg", "-H", "Transfer-Encoding: chunked"],
        ["--data-binary", "@x.jpg", "--http1.0"],
        ["-F", "image=@x.jpg"],
        ["-F", "image=<x.jpg"],
        ["-F", "file=@x.jpg"],
        ["-F", "overlay=@x.jpg"],
    ],
)
def test_every_way_to_upload_gives_the_same(server, tmp_path, arguments):
    photo = encode(PIXELS, "JPEG")
    (tmp_path / "x.jpg").write_bytes(photo)
    expected = server.post("flip", photo)
    assert expected.image.size == (64, 48)
    assert curl(server, "/v1/flip", *arguments, cwd=tmp_path) == expected.body


@pytest.mark.parametrize("argument", ["x.jpg", "@x.jpg"])
def test_curl_d_gets_a_hint(server, tmp_path, argument):
    (tmp_path / "x.jpg").write_bytes(encode(PIXELS, "JPEG"))
    problem = json.loads(curl(server, "/v1/copy", "-d", argument, cwd=tmp_path))
    assert problem["status"] in (415, 422)
    assert "--data-binary @" in problem["detail"]


def test_expect_is_answered_before_the_body(server):
    request = head("/v1/copy", Content_Length=len(SMALL), Expect="100-continue")
    with begin(server, request) as client:
        assert client.recv(100).startswith(b"HTTP/1.1 100")
        client.sendall(SMALL)
        assert np.array_equal(read_reply(client).pixels, PIXELS)
    with begin(server, request.replace(b"copy", b"nope")) as client:
        read_reply(client).problem(404, "not_found")


def test_a_connection_survives_its_errors(server):
    with begin(server, b"") as client:
        for target, status in [("nope", 404), ("copy", 200), ("blur", 400), ("copy", 200)]:
            client.sendall(whole(f"/v1/{target}", SMALL))
            assert read_reply(client).status == status


def test_the_target_may_be_a_whole_url(server):
    with begin(server, whole("http://test:80/v1/resize?width=8", SMALL)) as client:
        assert read_reply(client).image.size == (8, 6)


def test_requests_may_be_sent_ahead(server):
    last = head("/healthz", "GET", Connection="close")
    with begin(server, whole("/v1/info", SMALL) * 3 + last) as client:
        assert client.makefile("rb").read().count(b"HTTP/1.1 200") == 4


def test_many_clients_each_get_their_own_image(rasterd):
    def own_colour_returns(number):
        image = np.full((30 + number % 7, 40, 3), (number, 255 - number, number // 2), np.uint8)
        return np.array_equal(rasterd.post("flip", image).pixels, image)

    with ThreadPoolExecutor(32) as pool:
        assert all(pool.map(own_colour_returns, range(256)))


def test_form_fields_are_parameters(server):
    white = encode(np.full((48, 64, 3), 255, np.uint8))
    body, headers = form(Opacity=1, file=SMALL, overlay=white, format="BMP")
    reply = server.request("POST", "/v1/blend", body, headers)
    assert reply.image.format == "BMP"
    assert reply.pixels.min() == 255


def test_ops_may_come_from_a_file_that_was_saved_on_windows(server):
    body, headers = form(image=SMALL, ops=b"\xef\xbb\xbfflip,\r\ninvert\r\n")
    reply = server.request("POST", "/v1/pipeline", body, headers)
    assert np.array_equal(reply.pixels, 255 - PIXELS[:, ::-1])


def test_multipart_as_other_clients_write_it(server):
    body = (
        b"a preamble\r\n--a=b;c\r\nContent-Type: image/png\r\n"
        b"content-disposition: form-data; filename*=utf-8''x.png; name=upload\r\n\r\n"
        + SMALL
        + b'\r\n--a=b;c\r\nContent-Disposition: form-data; name="overlay"; filename=""\r\n\r\n'
        b'\r\n--a=b;c\r\nContent-Disposition: form-data; filename="; name=x"; name="spec"\r\n\r\n'
        b'\xef\xbb\xbf{"ops": [{"op": "flip"}]}\r\n\r\n--a=b;c--'
    )
    headers = {"Content-Type": 'Multipart/Form-Data; Boundary="a=b;c"; charset=utf-8'}
    reply = server.request("POST", "/v1/pipeline", body, headers)
    assert np.array_equal(reply.pixels, PIXELS[:, ::-1])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"width": 5}, "no file"),
        ({"image": b""}, "'image' is empty"),
        ({"a": SMALL, "b": SMALL}, "one file too many"),
        ({"image": SMALL, "logo": SMALL}, "'logo'"),
        ({"image": SMALL, "format": "x" * 300_000}, "262144 bytes"),
        ({"image": SMALL} | {f"f{i}": 1 for i in range(100)}, "too many parts"),
    ],
)
def test_wrong_forms(server, fields, words):
    assert words in server.request("POST", "/v1/copy", *form(**fields)).problem(400, "bad_request")


def test_malformed_bodies(server):
    def refusal(body, headers):
        return server.request("POST", "/v1/copy", body, headers).problem(400, "bad_request")

    body, headers = form(image=SMALL)
    assert "empty" in refusal(b"", {})
    assert "closing boundary" in refusal(body[:-30], headers)
    assert "lacks the boundary" in refusal(SMALL, headers)
    assert "no boundary" in refusal(body, {"Content-Type": "multipart/form-data"})


def test_an_overlay_is_needed_or_noted(server):
    assert "overlay" in server.post("blend", SMALL).problem(400, "bad_request")
    assert "overlay" in server.post("copy", SMALL, overlay=SMALL).meta["warnings"][0]


def test_names_and_words_in_any_case(server):
    plain = server.post("resize", SMALL, width=100, enlarge="true", format="jpeg")
    assert plain.image.size == (100, 75)
    for target in [
        "/V1/Resize?WIDTH=100&Enlarge=YES&format=JPG",
        "/v1/resize?width=100.0&&enlarge=1&format=jpeg&format=jpeg&",
        "/v1/pipeline?OPS=Resize%3AWidth%3D100:enlarge=True&format=jpeg",
    ]:
        assert server.request("POST", target, SMALL).body == plain.body


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("resize?widht=5", "unknown parameter 'widht'; did you mean 'width'?"),
        ("resize?w=5", "did you mean 'width'?"),
        ("copy?q=5", "did you mean 'quality'?"),
        ("blur", "sigma is required"),
        ("blur?sigma=nan", "sigma must be a number from"),
        ("blur?sigma=0x10", "not '0x10'"),
        ("blur?sigma=1,5", "not '1,5'"),
        ("resize?width=5.5", "width must be a whole number"),
        ("copy?quality=101", "quality must be a whole number from 1 to 100, not '101'"),
        ("copy?format=heic", "format must be jpeg,"),
        ("copy?partial=maybe", "true or false"),
        ("copy?background=", "background is empty (a # ends a URL"),
        ("copy?background=fffff", "rrggbb"),
        ("copy?format=png&format=bmp", "given twice"),
        ("copy?device=gpu", "no GPU"),
        ("text?text=a%00b", "NUL"),
        ("text?text=%ff", "UTF-8"),
        ("pipeline", "needs ops"),
        ("pipeline?op=gray", "did you mean 'ops'?"),
        ("pipeline?ops=", "step 1: it names no operation"),
        ("pipeline?ops=gray,grey", "step 2: unknown operation 'grey'; did you mean 'gray'?"),
        ("pipeline?ops=gray,blur:sigma=1000", "step 2 (blur): sigma must be a number from"),
        ("pipeline?ops=blur:2", "step 1 (blur): '2' is not name=value"),
        ("pipeline?ops=resize:width=5,height=5", "put a colon before each parameter"),
        ("pipeline?ops=resize:width=5:format=png", "format holds for all steps; put it beside ops"),
        ("pipeline?ops=gray:frames=first", "frames holds for all steps"),
        ("pipeline?ops=blur&sigma=2", "put it in its step of ops, as in blur:sigma="),
        ('pipeline?spec={"outputs":[{"width":5}]}', "output 1: width is a parameter of an op"),
        ("pipeline?ops=text:text=Hello,world", "in single quotes"),
        ("resize?width=5&ops=gray", "ops is for /v1/pipeline"),
        ("pipeline?ops=invert:x=1", "unknown parameter 'x'"),
        ("pipeline?ops=text:text='open", "closing quote"),
        ("pipeline?ops=" + ",".join(["invert"] * 33), "at most 32"),
    ],
)
def test_wrong_parameters(server, target, words):
    assert words in server.request("POST", f"/v1/{target}", SMALL).problem(400, "bad_request")


@pytest.mark.parametrize(
    ("written", "text"),
    [("'12:30, ok'", "12:30, ok"), ("'it's'", "it's"), ("'a'', b'", "a', b"), ("5%25", "5%25")],
)
def test_quoting_in_ops(server, written, text):
    chained = server.post("pipeline", SMALL, ops=f"text:text={written}:size=9, copy")
    assert np.array_equal(chained.pixels, server.post("text", SMALL, text=text, size=9).pixels)


def test_a_comma_before_a_number_continues_a_list(server):
    reply = server.post("pipeline", SMALL, ops="convolve:kernel=0,-0,.0,0, 1,+0,0,0,0,invert")
    assert np.array_equal(reply.pixels, 255 - PIXELS)


def test_wrong_routes_and_methods(server):
    assert "'/v1/resize'" in server.post("resise", SMALL).problem(404, "not_found")
    assert "'/healthz'" in server.request("GET", "/health").problem(404, "not_found")
    for method, target, allowed in [("GET", "/v1/gray", "POST"), ("POST", "/readyz", "GET, HEAD")]:
        reply = server.request(method, target)
        reply.problem(405, "method_not_allowed")
        assert reply.headers["Allow"] == allowed
    assert server.request("HEAD", "/healthz").status == 200


@pytest.mark.parametrize(
    "target", ["resize?width=5&retina=2", "copy?x=1", "pipeline?ops=sepia", "thumbnail"]
)
def test_a_name_that_is_far_from_all_others_gets_no_suggestion(server, target):
    detail = server.request("POST", f"/v1/{target}", SMALL).json["detail"]
    assert "did you mean" not in detail and " lists the " in detail
