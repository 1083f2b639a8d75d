"""/v1/batch: its bodies, its replies, and how it shares the daemon."""

import base64
import email
import gzip
import io
import json
import os
import socket
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from batches import CLASSIFIER, array_of, tar_of, untar
from harness import Daemon, encode, form, needs_program, scene
from wire import begin, stats, wait_until, whole

RESIZE = {"ops": "resize:width=40", "format": "jpeg"}
PHOTO = encode(scene(120, 90), "JPEG")
ODD_NAMES = [
    "a.jpg",
    "a..b c.jpg",
    "trip/é 写真.jpg",
    "e\u0301.jpg",
    f"{'d' * 120}/{'n' * 200}.jpg",
]


def alone(daemon, file, **params):
    return daemon.post("pipeline", file, **(params or RESIZE))


def post_form(daemon, dispositions, query="ops=copy"):
    head = "--b\r\nContent-Disposition: form-data; {}\r\n\r\n"
    body = b"".join(head.format(each).encode() + PHOTO + b"\r\n" for each in dispositions)
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    return daemon.request("POST", f"/v1/batch?{query}", body + b"--b--\r\n", headers)


def parts_of(reply):
    assert reply.status == 200, reply.body
    head = f"Content-Type: {reply.headers['Content-Type']}\r\n\r\n".encode()
    meta, *parts = email.message_from_bytes(head + reply.body).get_payload()
    files = [(part.get_filename(), part.get_payload(decode=True)) for part in parts]
    return json.loads(meta.get_payload())["images"], files


@pytest.mark.stand_in
def test_each_of_1024_mixed_files_gets_what_it_gets_alone(rasterd):
    formats = ["JPEG", "PNG", "WEBP", "JPEG", "GIF", "BMP", "JPEG"]
    sound = [encode(scene(50 + 9 * i, 40, seed=i), format) for i, format in enumerate(formats)]
    damaged = [PHOTO[: len(PHOTO) // 2], b"some notes\n", sound[1][:99]]
    replies = {file: alone(rasterd, file) for file in sound + damaged}
    files = {f"{i}": damaged[i % 3] if i % 20 == 0 else sound[i % 7] for i in range(1024)}

    images, results = untar(rasterd.post("batch", tar_of(files), **RESIZE))
    assert [image["name"] for image in images] == list(files)
    for image, file in zip(images, files.values(), strict=True):
        if file in damaged:
            assert image["error"]["code"] == replies[file].json["code"]
        else:
            assert results.pop(f"{image['name']}.jpg") == replies[file].body
            assert image["outputs"] == [
                replies[file].meta["outputs"][0] | {"file": f"{image['name']}.jpg"}
            ]
    assert not results
    wait_until(lambda: stats(rasterd)["memory"]["host"]["used"] == 0)


@pytest.mark.parametrize("format", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_names_come_back_as_python_sent_them(server, format):
    names = [*ODD_NAMES, 'a "line"\n.jpg', os.fsdecode(b"latin-\xe9.jpg")]
    _, results = untar(server.post("batch", tar_of(dict.fromkeys(names, PHOTO), format), **RESIZE))
    assert list(results) == [f"{name}.jpg" for name in names]


@pytest.mark.parametrize(
    "tar",
    [
        pytest.param(["tar"], id="gnu"),
        pytest.param(["tar", "--format=posix"], id="posix"),
        pytest.param(["bsdtar"], id="bsd", marks=needs_program("bsdtar")),
    ],
)
def test_a_folder_goes_through_tar_programs(server, tmp_path, tar):
    def run(*arguments, **options):
        environment = os.environ | {"LC_ALL": "C.UTF-8"}
        done = subprocess.run(
            [*tar, *arguments], cwd=tmp_path, env=environment, capture_output=True, **options
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout

    for name in ODD_NAMES:
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_bytes(PHOTO)
    (tmp_path / "in/.DS_Store").write_bytes(b"\0\0\0\1Bud1")
    (tmp_path / "in/empty").touch()
    (tmp_path / "in/link.jpg").symlink_to("a.jpg")
    (tmp_path / "hard.jpg").hardlink_to(tmp_path / "in/a.jpg")

    reply = server.post("batch", run("-cf", "-", "in", "hard.jpg"), **RESIZE)
    run("-xf", "-", input=reply.body)
    images = json.loads((tmp_path / "meta.json").read_text())["images"]
    assert {image["name"]: image.get("error", {}).get("code") for image in images} == {
        "in/.DS_Store": "unsupported_format",
        "in/empty": "unsupported_format",
    } | {f"in/{name}": None for name in ODD_NAMES}
    for name in ODD_NAMES:
        assert (tmp_path / "in" / f"{name}.jpg").read_bytes() == alone(server, PHOTO).body


def test_a_name_that_would_do_harm_when_unpacked_is_its_own_error(server):
    names = ["a", "/etc/a", "../a", "b/../../a", "b\\..\\a", "C:\\a", "a", "x" * 2000]
    images, results = untar(
        server.post("batch", tar_of([(name, PHOTO) for name in names]), **RESIZE)
    )
    assert [image["error"]["code"] for image in images[1:]] == ["bad_request"] * 7
    assert list(results) == ["a.jpg"]


def test_a_form_gets_a_form(server):
    dispositions = [
        'name="image"; filename="a.jpg"',
        'name="image"; filename="a.jpg"',
        'name="other"; filename="trip/b.png"',
        "name=x; filename=fallback; filename*=utf-8''c%22%0D%0AX:%20y",
        'name="image"',
    ]
    images, files = parts_of(post_form(server, dispositions))
    assert [image["name"] for image in images] == [
        "a.jpg",
        "a.jpg",
        "trip/b.png",
        'c"\r\nX: y',
        "image",
    ]
    names = ["a.jpg.jpg", "a.jpg.jpg", "trip/b.png.jpg", "c%22%0D%0AX: y.jpg", "image.jpg"]
    assert files == [(name, alone(server, PHOTO, ops="copy").body) for name in names]


def test_a_forms_file_names_may_hold_quotes_and_backslashes(server):
    written = [r'"12\" record; b.jpg"', r'"trip\a.jpg"', '"odd\\"']
    images, _ = parts_of(post_form(server, [f"name=x; filename={each}" for each in written]))
    assert [image["name"] for image in images] == ['12" record; b.jpg', "trip\\a.jpg", "odd\\"]


def test_a_form_holds_fields_and_an_overlay_for_all(server):
    mark = encode(scene(20, 20, 4))
    body, headers = form(a=PHOTO, overlay=mark, b=PHOTO, ops="blend", reply="tar")
    _, results = untar(server.request("POST", "/v1/batch", body, headers))
    assert results == dict.fromkeys(["a.jpg", "b.jpg"], server.post("blend", PHOTO, mark).body)


def test_several_outputs_are_named_after_their_input(server):
    outputs = [{"name": "large", "format": "webp"}, {"name": "small", "ops": "resize:width=9"}]
    reply = server.post(
        "batch", tar_of({"trip/2.jpg": PHOTO}), spec=json.dumps({"outputs": outputs})
    )
    assert list(untar(reply)[1]) == ["trip/2.jpg.large.webp", "trip/2.jpg.small.jpg"]


def test_a_reply_in_json_fits_its_schema(server):
    reply = server.post("batch", tar_of({"a": PHOTO, "b": b"notes\n"}), reply="json", **RESIZE)
    good, bad = reply.json["images"]
    assert base64.b64decode(good["outputs"][0]["data"]) == alone(server, PHOTO).body
    assert bad["error"]["status"] == 415
    components = server.request("GET", "/openapi.json").json["components"]
    schema = {"$ref": "#/components/schemas/BatchMeta", "components": components}
    pytest.importorskip("jsonschema").validate(reply.json, schema)


@pytest.mark.stand_in
def test_an_image_has_the_usual_timings(rasterd):
    (image,), _ = untar(rasterd.post("batch", tar_of({"a": PHOTO}), **RESIZE))
    timing, ops = image["timing_ms"], [entry["op"] for entry in image["ops"]]
    assert (list(timing), ops) == (list(alone(rasterd, PHOTO).meta["timing_ms"]), ["resize"])
    assert 0 < timing["decode"] < timing["total"]


@pytest.mark.stand_in
def test_a_stack_has_the_images_along_its_first_axis(rasterd):
    files = {
        f"{i}": encode(scene(90 + 20 * i, 150, 1 + i % 2 * 2, seed=i), "JPEG") for i in range(9)
    }
    singles = [alone(rasterd, file, **CLASSIFIER) for file in files.values()]
    stacked = rasterd.post("batch", tar_of(files), stack="true", **CLASSIFIER)
    saved = io.BytesIO()
    np.save(saved, np.stack([array_of(single) for single in singles]))
    assert stacked.body == saved.getvalue()
    spec = json.dumps(CLASSIFIER | {"stack": True})
    assert rasterd.post("batch", tar_of(files), spec=spec).body == stacked.body

    images, results = untar(
        rasterd.post("batch", tar_of(files), stack="true", reply="tar", **CLASSIFIER)
    )
    assert results == {"image.npy": stacked.body}
    assert [image["outputs"] for image in images] == [single.meta["outputs"] for single in singles]


def test_a_stack_fails_as_a_whole_and_names_the_image(server):
    def stack(odd):
        files = {f"{i}.jpg": odd if i == 7 else PHOTO for i in range(30)}
        return server.post("batch", tar_of(files), stack="true", format="npy", ops="copy")

    assert "image 8 ('7.jpg')" in stack(PHOTO[:900]).problem(422, "damaged_image")
    assert "image 8 ('7.jpg') comes out 90x120" in stack(encode(scene(90, 120))).problem(
        400, "bad_request"
    )
    wait_until(lambda: stats(server)["memory"]["host"]["used"] == 0)


ONE = tar_of({"a": PHOTO})


@pytest.mark.parametrize(
    ("body", "params", "status", "advice"),
    [
        pytest.param(b"", {}, 400, "holds no file", id="empty"),
        pytest.param(tar_of({}), {}, 400, "holds no file", id="empty tar"),
        pytest.param(PHOTO, {}, 400, "must be a form, or a whole tar", id="image"),
        pytest.param(gzip.compress(ONE), {}, 400, "without compression", id="gzip"),
        pytest.param(ONE[:1000], {}, 400, "a whole tar", id="cut off"),
        pytest.param(tar_of([("a", b"a")] * 1025), {}, 413, "at most 1024", id="too many"),
        pytest.param(ONE, {"stack": "true"}, 400, "needs format=npy", id="stack"),
        pytest.param(ONE, {"stak": "true"}, 400, "did you mean 'stack'", id="stak"),
        pytest.param(ONE, {"reply": "image"}, 400, "holds one file", id="reply"),
        pytest.param(ONE, {"qualty": 3}, 400, "did you mean 'quality'", id="typo"),
    ],
)
def test_a_bad_request_fails_as_a_whole(server, body, params, status, advice):
    reply = server.post("batch", body, ops="copy", **params)
    assert reply.status == status
    assert advice in reply.json["detail"]


def test_a_tar_that_is_sent_as_a_file_of_a_form_is_named_as_such(server):
    (image,), _ = parts_of(server.request("POST", "/v1/batch?ops=copy", *form(photos=ONE)))
    assert "a tar archive" in image["error"]["detail"]


def test_results_stay_within_host_memory():
    enlarge = {"ops": "resize:shorter=600", "format": "npy"}
    with Daemon("cpu", "--host-memory", "128MiB") as daemon:
        for stack in ["true", "false"]:
            reply = daemon.post(
                "batch", tar_of({f"{i}": PHOTO for i in range(200)}), stack=stack, **enlarge
            )
            assert "send fewer images" in reply.problem(413, "too_large")
        assert len(untar(daemon.post("batch", ONE, **enlarge))[1]) == 1
        wait_until(lambda: stats(daemon)["memory"]["host"]["used"] == 0)
        assert stats(daemon)["memory"]["host"]["peak"] <= 128 << 20


def test_an_unread_reply_makes_way_for_other_batches():
    request = whole("/v1/batch?ops=resize:shorter=2000&format=npy&stack=true", ONE)

    def is_served(client):
        return client.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 200"

    def another_is_served():
        with begin(daemon, request) as client:
            return is_served(client)

    daemon = Daemon("cpu", "--host-memory", "128MiB", "--upload-timeout", "1h")
    with daemon, begin(daemon, request) as unread:
        assert is_served(unread)
        wait_until(another_is_served)


SLOW = "resize:width=900:enlarge=true,median:radius=9,resize:width=9"
MANY = tar_of({f"{i}": PHOTO for i in range(1024)})


def test_single_requests_pass_a_batch_and_a_batch_stops_when_its_client_leaves():
    with Daemon("cpu", "--workers", 2, "--queue-size", 3, "--request-timeout", "1h") as daemon:
        with begin(daemon, whole(f"/v1/batch?ops={SLOW}", MANY)):
            wait_until(lambda: stats(daemon)["images"])
            assert [alone(daemon, PHOTO).status for _ in range(3)] == [200] * 3
        wait_until(lambda: stats(daemon)["memory"]["host"]["used"] == 0)
        assert stats(daemon)["images"] < 1024


def test_what_is_not_done_by_the_deadline_is_each_images_error():
    """Other clients keep the queue full, so the batch could not wait a turn for each such image."""

    def compete():
        while not batch.done():
            alone(daemon, PHOTO, ops="resize:width=400:enlarge=true,median:radius=9,resize:width=9")

    daemon = Daemon("cpu", "--workers", 1, "--request-timeout", 0.5)
    with daemon, ThreadPoolExecutor(4) as threads:
        batch = threads.submit(daemon.post, "batch", MANY, ops=SLOW)
        for _ in range(3):
            threads.submit(compete)
    images, results = untar(batch.result())
    assert images[-1]["error"]["code"] == "timeout"
    assert len(results) == sum("error" not in image for image in images)


def test_batches_at_once_keep_their_results_apart(server):
    def run(seed):
        file = encode(scene(60, 40, seed=seed), "JPEG")
        _, results = untar(
            server.post("batch", tar_of({f"{i}": file for i in range(50)}), **RESIZE)
        )
        return list(results.values()) == [alone(server, file).body] * 50

    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(run, range(16)))
