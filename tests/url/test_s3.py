"""S3 sources: what is sent where, and signatures that a real server checks."""

import contextlib
import os
import subprocess
import urllib.parse
import urllib.request

import pytest
from harness import free_port, needs_program
from shop import PHOTO, Shop, running_origin
from wire import wait_until

KEY_ID, SECRET = "tester", "s3cret/+s3cret"
CREDENTIALS = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
ODD_KEY = "photos/a b+c~é=&?#%41(1).jpg"


def test_credentials_go_to_the_endpoint_alone(tmp_path):
    with running_origin() as s3, running_origin() as web:
        env = CREDENTIALS | {"AWS_SESSION_TOKEN": "t0ken", "AWS_REGION": "eu-west-3"}
        env["AWS_ENDPOINT_URL"] = s3.url
        with Shop(tmp_path, "--sources", f"s3://shop/photos/,{web.url}", env=env) as shop:
            assert shop.get("", "s3://shop/photos/a b.jpg").status == 200
            assert shop.get("", f"{web.url}/a.jpg").status == 200
            assert "302" in shop.get("", "s3://shop/photos/redirect").problem(502, "source_failed")
            for source in ["shop/private/a", "shop/photos/../private/a", "shop2/photos/a"]:
                shop.get("", f"s3://{source}").problem(403, "forbidden")

    (path, headers, _), _ = s3.requests
    assert path == "/shop/photos/a%20b.jpg" and headers["x-amz-security-token"] == "t0ken"
    assert f"Credential={KEY_ID}/" in headers["Authorization"]
    assert "/eu-west-3/s3/aws4_request" in headers["Authorization"]
    assert set(web.requests[0][1]) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}


@pytest.fixture
def minio(tmp_path):
    """The address of a MinIO whose bucket `shop` holds ODD_KEY."""

    def is_ready():
        with contextlib.suppress(OSError):
            return urllib.request.urlopen(f"{url}/minio/health/cluster").status == 200

    def put(path, body):
        command = ["curl", "-sf", "--noproxy", "*", "--retry", "5", "-XPUT", "--data-binary", "@-"]
        command += ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{KEY_ID}:{SECRET}"]
        command += ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        subprocess.run([*command, f"{url}/{urllib.parse.quote(path)}"], input=body, check=True)

    address = f"127.0.0.1:{free_port()}"
    url = f"http://{address}"
    env = {"MINIO_ROOT_USER": KEY_ID, "MINIO_ROOT_PASSWORD": SECRET, "HOME": str(tmp_path)}
    env |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "PATH": os.environ["PATH"]}
    command = ["minio", "server", "--quiet", "--address", address, tmp_path / "data"]
    with subprocess.Popen(command, env=env) as process:
        try:
            wait_until(is_ready)
            put("shop", b"")
            put(f"shop/{ODD_KEY}", PHOTO)
            yield url
        finally:
            process.kill()


@needs_program("minio")
def test_a_real_server_accepts_our_signatures(tmp_path, minio):
    settings, source = ["--sources", "s3://shop/", "--s3-endpoint", minio], f"s3://shop/{ODD_KEY}"
    with Shop(tmp_path, *settings, env=CREDENTIALS) as shop:
        reply = shop.get("w:50", source)
        assert reply.image.size == (50, 25) and reply.headers["Last-Modified"]
        assert shop.get("w:50", source, If_None_Match=reply.headers["ETag"]).status == 304
        shop.get("", "s3://shop/missing").problem(404, "not_found")

    wrong = CREDENTIALS | {"AWS_SECRET_ACCESS_KEY": "wrong"}
    with Shop(tmp_path, *settings, env=wrong) as shop:
        assert "credentials" in shop.get("", source).problem(502, "source_failed")

    file = tmp_path / "credentials"
    file.write_text(f"[default]\naws_access_key_id = {KEY_ID}\naws_secret_access_key={SECRET}\n")
    with Shop(tmp_path, *settings, "--s3-credentials-file", file, env=wrong) as shop:
        assert shop.get("", source).status == 200
