"""What may be fetched, and sources that misbehave. Every address here is a server of the test's."""

import contextlib
import os
import signal
import urllib.parse

import pytest
from harness import PATIENCE, make_certificate, needs_program
from shop import PHOTO, Shop, base64url, running_origin, signed
from wire import SMALL, begin, head, read_reply, stats, wait_until


@pytest.fixture(scope="module")
def origin():
    with running_origin() as server:
        yield server


@pytest.fixture
def other():
    """A server that the daemon must never connect to."""
    with running_origin() as server:
        yield server
        assert server.connection_count == 0


@pytest.fixture(scope="module")
def shop(origin, tmp_path_factory):
    settings = ["--sources", f"{origin.url}/photos/", "--max-body-bytes", "1MB"]
    with Shop(tmp_path_factory.mktemp("shop"), *settings) as daemon:
        yield daemon
        wait_until(lambda: stats(daemon)["memory"]["host"]["used"] == 0)
        assert "s3cret" not in daemon.log


def begin_get(shop, source):
    return begin(shop, head(signed(f"/{base64url(source)}"), "GET"))


def test_a_path_cannot_leave_the_root(shop):
    outside = shop.images.with_name("images-private")
    outside.mkdir()
    (outside / "a.png").write_bytes(SMALL)
    (shop.images / "file-link").symlink_to(outside / "a.png")
    (shop.images / "folder-link").symlink_to("../images-private")
    (shop.images / "device").symlink_to("/dev/zero")
    (shop.images / "loop").symlink_to("loop")
    (shop.images / "folder").mkdir()
    os.mkfifo(shop.images / "pipe")

    for path in ["../images-private/a.png", "a/../../keys", f"{shop.images}/../keys", ""]:
        shop.get("", f"local:///{path}").problem(403, "forbidden")
    encoded = signed("/plain/local:///%2e%2e%2fimages-private/a.png")
    shop.request("GET", encoded).problem(403, "forbidden")
    for path in [
        *("file-link", "folder-link/a.png", "device", "loop", "folder", "pipe", "missing"),
        *(f"{outside}/a.png", "%2e%2e/images-private/a.png", "photo.png/x", "x" * 5000),
    ]:
        assert "no regular file" in shop.get("", f"local:///{path}").problem(404, "not_found")
    shop.get("", f"file://{outside}/a.png").problem(403, "forbidden")
    shop.get("", "local:///photo.png\0.txt").problem(400, "bad_request")


def test_a_local_path_has_no_query_and_no_fragment(shop):
    (shop.images / "album").mkdir()
    for name in ["photo.png?v=2", "photo.png#top", "album/..?a", "..#a"]:
        shop.get("", f"local:///{name}").problem(404, "not_found")
        assert shop.get("", shop.add(name, SMALL)).image.size == (64, 48)


def test_links_inside_the_root_work_and_the_root_may_be_one(tmp_path):
    (tmp_path / "current").symlink_to("images")
    with Shop(tmp_path, "--source-root", tmp_path / "current") as shop:
        (shop.images / "link").symlink_to(shop.images / "photo.png")
        assert shop.get("", "local:///a/../link").image.size == (200, 100)
        (tmp_path / "next").mkdir()
        (tmp_path / "next" / "link").write_bytes(SMALL)
        (tmp_path / "current").unlink()
        (tmp_path / "current").symlink_to("next")
        assert shop.get("", "local:///link").image.size == (64, 48)


def test_a_file_that_is_no_image(shop):
    assert "HTML" in shop.get("", shop.add("a", b"<html>s3cret")).problem(415, "unsupported_format")
    shop.get("", shop.add("empty", b"")).problem(415, "unsupported_format")
    shop.get("", shop.add("cut", PHOTO[:3000])).problem(422, "damaged_image")


def test_a_download_keeps_its_url_and_its_connection(shop, origin):
    presigned = f"{origin.url}/photos/a%2Fb%7E c.jpg?X-Amz-Signature=s3cret%2B&a=/../"
    secrets = {"Cookie": "s3cret", "Authorization": "Bearer s3cret", "Referer": "s3cret"}
    origin.requests.clear()
    for _ in range(24):
        url = signed(f"/w:50/plain/{urllib.parse.quote(presigned, safe='')}")
        reply = shop.request("GET", url, headers=secrets)
        assert reply.image.size == (50, 25)
    assert 0 < reply.meta["timing_ms"]["fetch"] < reply.meta["timing_ms"]["total"]

    paths, headers, clients = zip(*origin.requests, strict=True)
    assert set(paths) == {presigned.removeprefix(origin.url).replace(" ", "%20")}
    assert set(headers[0]) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}
    assert len(set(clients)) <= 8


@pytest.mark.parametrize(
    "path",
    [
        "/private/a.jpg",
        "/photos-private/a.jpg",
        "/photos%2Fa.jpg",
        "/photos/../private/a.jpg",
        "/photos/%2e%2E/private/a.jpg",
        "/photos/..%2fprivate/a.jpg",
        "/photos/%252e%252e/private/a.jpg",
        "/photos/..\\private/a.jpg",
        "/photos/..;/private/a.jpg",
        "/private?/photos/",
        "/private#/../photos/a.jpg",
    ],
)
def test_a_source_must_lie_under_a_prefix(shop, origin, path):
    origin.requests.clear()
    shop.get("", origin.url + path).problem(403, "forbidden")
    assert not origin.requests
    shop.get("", origin.redirect(path)).problem(403, "forbidden")
    assert len(origin.requests) == 1


def test_the_scheme_host_and_port_must_match(shop, origin, other):
    origin.requests.clear()
    for source in [
        f"{other.url}/photos/a.jpg",
        f"{origin.url}@127.0.0.1:{other.server_port}/photos/a.jpg",
        f"http://user:s3cret@127.0.0.1:{origin.server_port}/photos/a.jpg",
        f"http://localhost:{origin.server_port}/photos/a.jpg",
        f"https://127.0.0.1:{origin.server_port}/photos/a.jpg",
        f"gopher://127.0.0.1:{origin.server_port}/photos/a.jpg",
    ]:
        assert "s3cret" not in shop.get("", source).problem(403, "forbidden")
        assert "redirect" in shop.get("", origin.redirect(source)).problem(403, "forbidden")
    assert all("redirect" in path for path, *_ in origin.requests)
    for source in [f"file://{shop.images}/photo.png", "local:///photo.png", "s3://bucket/key"]:
        assert shop.get("", origin.redirect(source)).status in (403, 502)


def test_what_normalises_to_a_prefix_is_fetched(shop, origin):
    for source in [
        origin.url.upper() + "/x/../%70hotos/./a.jpg",
        origin.redirect("a.jpg"),
        origin.redirect(origin.redirect("/photos/a.jpg")),
        f"{origin.url}/photos/gzip",
    ]:
        assert shop.get("", source).image.size == (200, 100)


def test_a_star_reaches_no_loopback_address(tmp_path, origin, other):
    with Shop(tmp_path, "--sources", f"*, {origin.url}/photos/") as shop:
        for host in ["127.0.0.1", "localhost", "127.1", "2130706433", "[::ffff:127.0.0.1]"]:
            source = f"http://{host}:{other.server_port}/a.jpg"
            assert "not public" in shop.get("", source).problem(403, "forbidden")
            assert "not public" in shop.get("", origin.redirect(source)).problem(403, "forbidden")

        # Nor over a connection that was opened, and kept, for the listed prefix.
        for _ in range(8):
            assert shop.get("", f"{origin.url}/photos/a.jpg").status == 200
        origin.requests.clear()
        for _ in range(8):
            shop.get("", f"{origin.url}/private/a.jpg").problem(403, "forbidden")
        assert not origin.requests


def test_proxy_variables_and_netrc_are_ignored(tmp_path, origin, other):
    (tmp_path / ".netrc").write_text("default login me password s3cret\n")
    names = ["http_proxy", "https_proxy", "all_proxy"]
    env = {name: other.url for name in names + [name.upper() for name in names]}
    env |= {"no_proxy": "", "NO_PROXY": "", "HOME": str(tmp_path)}
    with Shop(tmp_path, "--sources", origin.url, env=env) as shop:
        assert shop.get("", f"{origin.url}/a.jpg").status == 200
    assert "Authorization" not in origin.requests[-1][1]


@needs_program("openssl")
def test_certificates_are_checked(tmp_path):
    tls = make_certificate(tmp_path)
    with running_origin(tls) as origin, running_origin(tls, "127.0.0.2") as impostor:
        misnamed = impostor.url
        settings = ["--sources", f"{origin.url},{misnamed}"]
        with Shop(tmp_path, *settings) as shop:
            assert "certificate" in shop.get("", f"{origin.url}/a").problem(502, "source_failed")
        with Shop(tmp_path, *settings, "--source-ca-file", tls[0]) as shop:
            assert "certificate" in shop.get("", f"{misnamed}/a").problem(502, "source_failed")
            assert not origin.requests and not impostor.requests
            assert shop.get("", f"{origin.url}/a").image.size == (200, 100)


@pytest.mark.parametrize(
    ("name", "status", "code", "words"),
    [
        ("status?code=404", 404, "not_found", "does not exist"),
        ("status?code=403", 502, "source_failed", "status 403"),
        ("status?code=206", 502, "source_failed", "status 206"),
        ("status?code=302", 502, "source_failed", "status 302"),
        ("endless?code=500", 502, "source_failed", "status 500"),
        ("redirect?", 502, "source_failed", "more than 5 times"),
        ("cut?", 502, "source_failed", "partial"),
        ("nonsense?", 502, "source_failed", "could not be downloaded"),
        ("endless_head?", 502, "source_failed", "headers are too long"),
        ("gzip?as=br", 502, "source_failed", "Content-Encoding"),
        ("endless?", 413, "too_large", "1000000 bytes (max_body_bytes)"),
        ("huge?", 413, "too_large", "max_body_bytes"),
        ("bomb?", 413, "too_large", "max_body_bytes"),
    ],
)
def test_an_origin_that_misbehaves(shop, origin, name, status, code, words):
    reply = shop.get("", f"{origin.url}/photos/{name}&signature=s3cret")
    assert words in reply.problem(status, code) and b"s3cret" not in reply.body
    assert reply.headers["Cache-Control"] == "no-store" and "ETag" not in reply.headers


def test_other_spellings_of_an_encoding_are_accepted(tmp_path):
    with running_origin() as origin, Shop(tmp_path, "--sources", origin.url) as shop:
        origin.headers = {"Content-Encoding": ""}
        assert shop.get("", f"{origin.url}/a.jpg").status == 200
        assert shop.get("", f"{origin.url}/gzip?as=x-gzip").status == 200


def test_a_whole_download_has_a_deadline_and_failures_are_counted(tmp_path, origin):
    with Shop(tmp_path, "--sources", origin.url, "--source-timeout", "300ms") as shop:
        for name in ["silent", "stalled", "trickle"]:
            assert "source_timeout" in shop.get("", f"{origin.url}/{name}").problem(504, "timeout")
        shop.get("", "local:///../outside")
        shop.get("w:x")
        wait_until(lambda: shop.log.count("route=/image") == 5)
        assert {
            'rasterd_source_failures_total{code="timeout"} 3',
            'rasterd_source_failures_total{code="forbidden"} 1',
            'rasterd_source_failures_total{code="source_failed"} 0',
        } <= set(shop.request("GET", "/metrics").body.decode().splitlines())


def test_downloads_count_against_host_memory(tmp_path, origin):
    with Shop(tmp_path, "--sources", origin.url, "--host-memory", "32MiB") as shop:
        assert "host_memory" in shop.get("", f"{origin.url}/endless").problem(413, "too_large")
        assert 0 < stats(shop)["memory"]["host"]["peak"] <= 32 << 20


def test_stalled_downloads_hold_no_worker_and_end_with_their_clients(tmp_path, origin):
    def used():
        return stats(shop)["memory"]["host"]["used"]

    settings = ["--sources", origin.url, "--workers", 1, "--io-threads", 1]
    with Shop(tmp_path, *settings) as shop:
        with contextlib.ExitStack() as stack:
            for _ in range(100):
                stack.enter_context(begin_get(shop, f"{origin.url}/stalled"))
            wait_until(lambda: used() == 100 * 5000)
            assert shop.post("copy", SMALL).status == 200
            assert shop.get("", f"{origin.url}/a.jpg").status == shop.get().status == 200
        wait_until(lambda: used() == 0)


def test_a_stalled_download_gives_up_its_pinned_memory(tmp_path, origin):
    with Shop(tmp_path, "--sources", origin.url, device="stand-in") as shop:
        peak = stats(shop)["memory"]["host"]["peak"]
        with begin_get(shop, f"{origin.url}/stalled?length={peak + 10**6}"):
            wait_until(lambda: stats(shop)["memory"]["host"]["used"] == 5000)
        assert stats(shop)["memory"]["host"]["peak"] >= peak + 10**6


def test_stopping_ends_downloads(tmp_path, origin):
    settings = ["--sources", origin.url, "--drain-timeout", "100ms"]
    with Shop(tmp_path, *settings) as shop, begin_get(shop, f"{origin.url}/stalled") as client:
        wait_until(lambda: stats(shop)["memory"]["host"]["used"])
        shop.process.send_signal(signal.SIGTERM)
        read_reply(client).problem(503, "draining")
        assert shop.process.wait(PATIENCE) == 0
