"""The page at /, in headless Chromium."""

import http.server
import re
import ssl
import subprocess

import chromium
import pytest
from harness import Daemon, encode, largest_difference, make_certificate, needs_program, scene
from PIL import Image
from wire import serving

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = needs_program("chromium")


@pytest.fixture(scope="module")
def browser():
    with chromium.launch() as browser:
        yield browser


@pytest.fixture
def page(browser):
    phone = {"width": 360, "height": 740}
    page = chromium.new_page(browser, viewport=phone, ignore_https_errors=True)
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    page.close()
    assert not faults


def press(page, label):
    page.get_by_role("button", name=label).focus()
    page.keyboard.press("Enter")


def test_the_browser_shows_webp_from_the_gpu(any_gpu, page):
    pixels = scene(203, 150, channels=4)
    pixels[..., 3] = 255
    pixels[:50, :70, 3] = 0
    reply = any_gpu.post("copy", pixels, format="webp")
    assert reply.meta["outputs"][0]["encoder"] == "cuda"
    shown = page.evaluate(
        """async (bytes) => {
            const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
            const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
            context.drawImage(image, 0, 0);
            return [...context.getImageData(0, 0, image.width, image.height).data];
        }""",
        list(reply.body),
    )
    wanted = reply.pixels * (pixels[..., 3:] > 0)
    assert largest_difference(wanted.ravel(), shown) <= 1


def test_a_chain_built_by_keyboard_gives_a_working_command(server, page, tmp_path):
    address = f"http://127.0.0.1:{server.port}/"
    loaded = []
    page.on("request", lambda request: loaded.append(request.url.removeprefix("blob:")))
    page.goto(address)
    photo = tmp_path / "it's <b>$(mine).tiff"
    photo.write_bytes(encode(scene(1024, 600), "TIFF"))
    page.locator("#file").set_input_files(photo)
    expect(page.locator("#after-note")).to_contain_text("512 × 300, tiff")
    expect(page.locator("#before")).to_have_js_property("naturalWidth", 1024)
    expect(page.locator("#file-name")).to_have_text(photo.name)

    page.get_by_label("Operation to add").select_option("text")
    press(page, "Add")
    expect(page.locator("#steps")).to_contain_text("text is required")
    expect(page.get_by_role("alert")).to_be_hidden()
    page.keyboard.type("x")
    page.keyboard.press("Backspace")
    expect(page.get_by_role("alert")).to_contain_text("text is required")
    page.keyboard.type("it's 12:30, 5% & more")
    expect(page.get_by_role("alert")).to_be_hidden()
    press(page, "Move text up")
    expect(page.locator("#bars")).to_contain_text("kernel")
    expect(page.locator("#compare")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert all(url.startswith(address) for url in loaded)

    subprocess.run(["sh", "-c", page.locator("#curl").inner_text()], cwd=tmp_path, check=True)
    ops = "text:text='it''s 12:30, 5% & more',resize:width=512"
    expected = server.post("pipeline", photo.read_bytes(), ops=ops).image
    assert Image.open(tmp_path / "result.tiff").tobytes() == expected.tobytes()


def test_devices_are_compared_where_there_is_a_gpu(any_gpu, page):
    page.goto(f"http://127.0.0.1:{any_gpu.port}/")
    press(page, "Use a sample")
    expect(page.locator("#compare")).to_be_visible()
    press(page, "Compare CPU and GPU")
    expect(page.locator("#verdict")).to_contain_text("GPU speed-up")


def test_a_placeholder_is_shown_as_text(server, page):
    page.goto(f"http://127.0.0.1:{server.port}/")
    press(page, "Use a sample")
    page.get_by_text("Format and options").click()
    page.locator("#options [name=format]").select_option("blurhash")
    expect(page.locator("#after-note")).to_have_text(re.compile(r"^L\S{27}$"))
    expect(page.locator("#after")).to_be_hidden()


def test_a_file_can_be_chosen_again_after_another_picture(server, page, tmp_path):
    page.goto(f"http://127.0.0.1:{server.port}/")
    (tmp_path / "mine.png").write_bytes(encode(scene(64, 48)))
    for _ in range(2):
        page.locator("#file").set_input_files(tmp_path / "mine.png")
        expect(page.locator("#after-note")).to_contain_text("64 × 48")
        press(page, "Use a sample")
        expect(page.locator("#after-note")).to_contain_text("512 × 341")


def test_it_asks_for_a_token(page, tmp_path):
    (tmp_path / "tokens").write_text("s3cret\n")
    with Daemon("cpu", "--token-file", tmp_path / "tokens") as daemon:
        page.goto(f"http://127.0.0.1:{daemon.port}/")
        page.get_by_label("token").fill("s3cret")
        page.keyboard.press("Enter")
        expect(page.locator("#app")).to_be_visible()
        press(page, "Use a sample")
        expect(page.locator("#after")).to_have_js_property("naturalWidth", 512)
        assert "s3cret" not in page.locator("#curl").inner_text()


@pytest.fixture
def proxied(server, tmp_path):
    """The address of a TLS proxy that gives the daemon its own address as Host."""

    class Proxy(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            del self.headers["Host"]
            reply = server.request(self.command, self.path, body or None, self.headers)
            self.send_response_only(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body)

        do_POST = do_GET

    proxy = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*make_certificate(tmp_path))
    proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
    with serving(proxy):
        yield f"https://127.0.0.1:{proxy.server_port}/"


@needs_program("openssl")
def test_it_works_behind_a_proxy_while_other_origins_cannot_post(server, page, proxied):
    page.goto(proxied)
    press(page, "Use a sample")
    expect(page.locator("#after")).to_have_js_property("naturalWidth", 512)

    page.goto(f"{proxied}nothing")
    target = f"http://127.0.0.1:{server.port}/v1/copy"
    with page.expect_response(target) as sent:
        page.set_content(f'<form method="post" action="{target}"><button>Send</button></form>')
        press(page, "Send")
    assert sent.value.status == 403
