"""Validators, conditional requests, and the nginx configuration in front of a browser."""

import os
import re
import shutil
import subprocess
import sys
import urllib.request

import chromium
import nginx
import pytest
from harness import ROOT, encode, free_port, needs_program, scene
from PIL import Image
from shop import PHOTO, Shop, running_origin, signed
from wire import SMALL, begin, head, stats, wait_until

needs_nginx = pytest.mark.skipif(not nginx.NGINX, reason="nginx is not installed")
DATE = "Sun, 09 Sep 2001 01:46:40 GMT"


@pytest.fixture
def shop(tmp_path):
    with Shop(tmp_path) as daemon:
        os.utime(daemon.images / "photo.png", (10**9, 10**9))
        yield daemon


def test_a_reply_and_its_head_say_how_to_cache_it(shop):
    reply, bare = shop.get("w:50"), shop.get("w:50", method="HEAD")
    assert reply.headers["Cache-Control"] == "public, max-age=31536000"
    assert (reply.headers["Last-Modified"], reply.headers["Vary"]) == (DATE, "Accept")
    assert (bare.status, bare.body) == (200, b"")
    for name in ["Cache-Control", "ETag", "Last-Modified", "Content-Length", "Content-Type"]:
        assert bare.headers[name] == reply.headers[name]
    assert "Vary" not in shop.get("f:png").headers


@pytest.mark.parametrize(
    ("written", "seconds"),
    [("90 seconds", 90), ("1.5 Minutes", 90), ("1 hour", 3600), ("2 weeks", 14 * 86400)],
)
def test_a_time_may_be_spelt_out(tmp_path, written, seconds):
    with Shop(tmp_path, "--cache-max-age", written) as shop:
        assert shop.get().headers["Cache-Control"] == f"public, max-age={seconds}"


def test_304_decodes_nothing(shop):
    first = shop.get("w:50")
    tag = first.headers["ETag"]
    for condition in [
        {"If_None_Match": tag},
        {"If_None_Match": f'"other", W/{tag}'},
        {"If_Modified_Since": DATE},
    ]:
        reply = shop.get("w:50", **condition)
        assert (reply.status, reply.body) == (304, b"")
        for name in ["Cache-Control", "ETag", "Vary"]:
            assert reply.headers[name] == first.headers[name]
    assert stats(shop)["images"] == 1

    assert shop.get("w:50", If_None_Match='"other"', If_Modified_Since=DATE).status == 200
    assert shop.get("w:50", If_Modified_Since=DATE.replace("2001", "2000")).status == 200
    shop.get("w:50", "local:///missing", If_None_Match="*").problem(404, "not_found")


def test_a_304_states_no_length_and_ends_with_its_headers(shop):
    request = head(
        signed("/plain/local:///photo.png"), "GET", If_None_Match="*", Connection="close"
    )
    with begin(shop, request) as client, client.makefile("rb") as stream:
        headers, _, rest = stream.read().partition(b"\r\n\r\n")
    assert headers.startswith(b"HTTP/1.1 304")
    assert b"Content-Length" not in headers
    assert rest == b""
    wait_until(lambda: "status=304" in shop.log)


def test_the_etag_covers_source_options_format_and_presets(shop, tmp_path):
    replies = [shop.get("w:50"), shop.get("w:51"), shop.get("w:50", Accept="image/webp")]
    assert shop.get("w:50", Accept="image/png").headers["ETag"] == replies[0].headers["ETag"]
    shop.add("photo.png", SMALL)
    replies.append(shop.get("w:50"))
    for preset in ["default=q:50", "default=q:60"]:
        (tmp_path / "presets").write_text(preset)
        with Shop(tmp_path, "--presets", tmp_path / "presets") as restarted:
            os.utime(restarted.images / "photo.png", (10**9, 10**9))
            replies.append(restarted.get("w:50", If_Modified_Since=DATE))
    assert [reply.status for reply in replies] == [200] * 6
    assert len({reply.headers["ETag"] for reply in replies}) == 6


def test_an_origins_version_is_its_etag_or_else_its_bytes(tmp_path):
    def status(name):
        return shop.get("", f"{origin.url}/{name}", If_None_Match=tag).status

    with running_origin() as origin, Shop(tmp_path, "--sources", origin.url) as shop:
        tag = shop.get("", f"{origin.url}/a").headers["ETag"]
        assert status("a") == 304
        origin.photo = SMALL
        assert status("a") == 200

        origin.headers = {"ETag": '"1"', "Last_Modified": DATE}
        reply = shop.get("", f"{origin.url}/a")
        tag = reply.headers["ETag"]
        assert (status("a"), reply.headers["Last-Modified"]) == (304, DATE)
        origin.headers["ETag"] = '"2"'
        assert status("a") == 200


def test_the_manuals_srcset_recipe(shop, tmp_path):
    recipe = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "urls.md").read_text(), re.S)[1]
    shutil.copy(shop.keys, tmp_path / "url-keys")
    shop.add("cat.jpg", encode(Image.new("RGB", (2000, 100)), "JPEG"))
    tag = subprocess.check_output([sys.executable, "-c", recipe], cwd=tmp_path, text=True)
    widths = {
        width: shop.request("GET", url).image.width
        for url, width in re.findall(r"(/image/\S+) (\d+)w", tag)
    }
    assert widths == {"400": 400, "800": 800, "1600": 1600}


@needs_nginx
def test_nginx_as_the_origin(tmp_path):
    port = free_port()
    with (
        Shop(tmp_path, "--sources", f"http://127.0.0.1:{port}/", "--cache-max-age", "2h") as shop,
        nginx.running(tmp_path, port, nginx.file_server(port, shop.images)),
    ):
        shop.add("large.png", encode(scene(600, 400)))
        os.utime(shop.images / "large.png", (10**9, 10**9))
        source = f"http://127.0.0.1:{port}/large.png"
        reply = shop.get("w:50", source)
        assert reply.body == shop.get("w:50", "local:///large.png").body
        assert reply.headers["Cache-Control"] == "public, max-age=7200"
        assert reply.headers["Last-Modified"] == DATE
        assert shop.get("w:50", source, If_None_Match=reply.headers["ETag"]).status == 304
        shop.get("", f"{source}.old").problem(404, "not_found")


@pytest.fixture
def site(shop, tmp_path):
    """The address of nginx with the shipped configuration, whose pages lie in `tmp_path`."""
    port, text = free_port(), (ROOT / "etc" / "nginx.conf").read_text()
    for shipped, ours in {
        "127.0.0.1:8417": f"127.0.0.1:{shop.port}",
        "127.0.0.1:8080": f"127.0.0.1:{port}",
        "/var/www/html": tmp_path,
        "/var/cache/rasterd-images": tmp_path / "cache",
    }.items():
        assert shipped in text
        text = text.replace(shipped, str(ours))
    with nginx.running(tmp_path, port, text):
        yield f"http://127.0.0.1:{port}"


@needs_nginx
def test_nginx_caches_each_format_and_no_error(shop, site):
    def fetch(path, accept="*/*"):
        try:
            reply = urllib.request.urlopen(
                urllib.request.Request(site + path, None, {"Accept": accept})
            )
        except urllib.error.HTTPError as error:
            return error.code
        return reply.headers["Content-Type"], reply.headers["X-Cache"]

    url = signed("/w:50/plain/local:///new%20photo.jpg")
    assert fetch(url) == fetch("/v1/stats") == 404
    shop.add("new photo.jpg", PHOTO)
    assert fetch(url) == ("image/jpeg", "MISS")
    assert fetch(url, "image/webp") == ("image/webp", "MISS")
    assert fetch(f"{url}?again", "image/png, image/webp;q=0.8") == ("image/webp", "HIT")
    assert fetch(url, "image/webp;q=0, */*") == ("image/jpeg", "HIT")


@needs_nginx
@needs_program("chromium")
def test_a_page_with_srcset_shows_webp_and_loads_again_from_the_cache(shop, site, tmp_path):
    source = shop.add("wide.jpg", encode(scene(1600, 800), "JPEG"))
    urls = {width: signed(f"/w:{width}/plain/{source}") for width in [400, 800, 1600]}
    srcset = ", ".join(f"{url} {width}w" for width, url in urls.items())
    (tmp_path / "index.html").write_text(f'<img src="{urls[400]}" srcset="{srcset}" sizes="100vw">')

    with chromium.launch() as browser:
        for cached in ["MISS", "HIT"]:
            page = chromium.new_page(browser, viewport={"width": 800, "height": 600})
            with page.expect_response(site + urls[800]) as image:
                page.goto(site)
            assert image.value.headers["content-type"] == "image/webp"
            assert image.value.headers["x-cache"] == cached
            assert page.locator("img").evaluate("image => image.naturalHeight") == 400
    wait_until(lambda: "route=/image" in shop.log)
    assert shop.log.count("route=/image") == stats(shop)["images"] == 1
