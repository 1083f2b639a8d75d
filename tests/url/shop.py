"""A daemon that serves images by URL, and an origin on loopback that misbehaves on request."""

import base64
import contextlib
import gzip
import hmac
import http.server
import ssl
import threading
import urllib.parse

from harness import Daemon, encode, scene
from wire import serving

KEY, SALT = b"secret", b"hello"
PIXELS = scene(200, 100)
PHOTO = encode(PIXELS, "JPEG", quality=95)


def base64url(data):
    data = data.encode() if isinstance(data, str) else data
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def signed(path, key=KEY, salt=SALT):
    return f"/image/{base64url(hmac.digest(key, salt + path.encode(), 'sha256'))}{path}"


class Shop(Daemon):
    """Serves `folder`/images, which holds photo.png and photo.jpg, to signed URLs."""

    def __init__(self, folder, *options, device="cpu", **keywords):
        self.images, self.keys = folder / "images", folder / "keys"
        self.images.mkdir(exist_ok=True)
        (self.images / "photo.png").write_bytes(encode(PIXELS))
        (self.images / "photo.jpg").write_bytes(PHOTO)
        self.keys.write_text(f"{KEY.hex()} {SALT.hex()}\n")
        settings = ["--source-root", self.images, "--url-key-file", self.keys]
        settings += ["--source-timeout", "10min"]
        super().__init__(device, *settings, *options, **keywords)

    def get(self, options="", source="local:///photo.png", method="GET", **headers):
        path = f"/{options}/{base64url(source)}" if options else f"/{base64url(source)}"
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.request(method, signed(path), headers=headers)

    def add(self, name, file):
        """Puts a file in the folder, and returns it as a source."""
        (self.images / name).write_bytes(file)
        return f"local:///{name}"


class Handler(http.server.BaseHTTPRequestHandler):
    """The path's last segment chooses what it does. Any other name gets the photo."""

    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append((self.path, self.headers, self.client_address))
        url = urllib.parse.urlsplit(self.path)
        self.query = dict(urllib.parse.parse_qsl(url.query))
        with contextlib.suppress(OSError):
            getattr(self, f"serve_{url.path.rpartition('/')[2]}", self.serve_photo)()

    def send(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        if length != "none":
            self.send_header("Content-Length", length or len(body))
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def serve_photo(self):
        self.send(200, self.server.photo, **self.server.headers)

    def serve_status(self):
        self.send(int(self.query["code"]), b"the origin's s3cret page")

    def serve_redirect(self):
        self.send(302, Location=self.query.get("to", self.path))

    def serve_silent(self):
        self.server.closing.wait()

    def serve_stalled(self):
        self.send(200, PHOTO[:5000], self.query.get("length", len(PHOTO)), **self.server.headers)
        self.rfile.read(1)
        self.close_connection = True

    def serve_trickle(self):
        self.send(200, length=len(PHOTO))
        while not self.server.closing.wait(0.05):
            self.wfile.write(b"x")

    def serve_cut(self):
        self.send(200, PHOTO[:5000], len(PHOTO))
        self.close_connection = True

    def serve_endless(self):
        self.send(int(self.query.get("code", 200)), length="none")
        while not self.server.closing.is_set():
            self.wfile.write(bytes(65536))

    def serve_endless_head(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\n")
        while not self.server.closing.is_set():
            self.wfile.write(b"Padding: " + b"x" * 1000 + b"\r\n")

    def serve_huge(self):
        self.send(200, length=10**12)

    def serve_gzip(self):
        self.send(200, gzip.compress(PHOTO), Content_Encoding=self.query.get("as", "gzip"))

    def serve_bomb(self):
        self.send(200, gzip.compress(bytes(20_000_000), 1), Content_Encoding="gzip")

    def serve_nonsense(self):
        self.wfile.write(b"s3cret, and not HTTP\r\n\r\n")
        self.close_connection = True


class Origin(http.server.ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, tls, host):
        super().__init__((host, 0), Handler)
        self.url = f"{'https' if tls else 'http'}://{host}:{self.server_port}"
        self.photo, self.headers = PHOTO, {}
        self.requests, self.connection_count = [], 0
        self.closing = threading.Event()
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def verify_request(self, *_):
        self.connection_count += 1
        return True

    def handle_error(self, *_):
        """The daemon hangs up on much of what this server sends."""

    def redirect(self, target, folder="photos"):
        return f"{self.url}/{folder}/redirect?{urllib.parse.urlencode({'to': target})}"


@contextlib.contextmanager
def running_origin(tls=None, host="127.0.0.1"):
    with serving(Origin(tls, host)) as origin:
        try:
            yield origin
        finally:
            origin.closing.set()
