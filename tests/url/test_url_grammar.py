"""Signatures, the forms of a URL, presets, formats and limits; and the settings behind them."""

import signal
import subprocess
import time

import numpy as np
import pytest
from harness import BUILD, Daemon, encode, scene
from PIL import Image, ImageCms
from shop import KEY, PHOTO, PIXELS, SALT, Shop, base64url, signed
from wire import SMALL, stats, wait_until

CHROME = "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "presets").write_text("# Sizes\r\nsmall = w:50\r\nicon=pr:small/h:50/rt:fill\r\n")
    with Shop(folder, "--presets", folder / "presets", "--base-url", "local:///") as daemon:
        yield daemon


def animation(format, frames=3):
    first, *rest = [Image.fromarray(scene(40, 30, seed=seed)) for seed in range(frames)]
    return encode(first, format, save_all=True, append_images=rest)


def run(*arguments):
    return subprocess.run([BUILD / "rasterd", *arguments], capture_output=True, text=True)


def test_without_a_source_there_is_no_route(server):
    detail = server.request("GET", signed("/plain/local:///a.png")).problem(404, "not_found")
    assert "source_root" in detail


def test_imgproxys_example_is_signed_alike(shop):
    path = "/rs:fill:300:400:0/g:sm/aHR0cDovL2V4YW1w/bGUuY29tL2ltYWdl/cy9jdXJpb3NpdHku/anBn.png"
    printed = run("--url-key-file", shop.keys, "--sign", path).stdout
    assert printed == f"/image/oKfUtW34Dvo2BGQehJFR4Nr0_rIjOtdtzJ3QFsUcXH8{path}\n"


def test_sign_encodes_what_a_browser_would(shop):
    shop.add("a b?é#.png", SMALL)
    url = run("--url-key-file", shop.keys, "--sign", "w:8/plain/local:///a b?é#.png").stdout
    assert shop.request("GET", url.strip()).image.size == (8, 6)
    assert "url_key_file" in run("--sign", "w:8/plain/a.png").stderr


def test_a_wrong_signature_is_refused_before_anything_is_read(shop):
    right = signed("/w:50/plain/photo.png")
    signature = right.split("/")[2]
    for wrong in [
        right.replace("w:50", "w:51"),
        right.replace("w:50", "w%3A50"),
        right.replace("photo", "missing"),
        right.replace("w:50", "nonsense:1"),
        right.replace(signature, signature[:-1]),
        right.replace(signature, signature + "A"),
        right.replace(signature, ""),
        right.replace(signature, "insecure"),
        signed("/w:50/plain/photo.png", salt=b"other"),
        "/image/",
    ]:
        assert "signature" in shop.request("GET", wrong).problem(403, "forbidden")
    assert shop.request("GET", f"{right}?v=2").status == 200
    assert shop.request("POST", right, b"").headers["Allow"] == "GET, HEAD"
    assert "no body" in shop.request("GET", right, SMALL).problem(400, "bad_request")


def test_any_key_may_have_signed_and_sighup_reads_them_again(tmp_path):
    urls = [signed("/plain/local:///photo.png", key) for key in [KEY, b"new", b"newer"]]
    with Shop(tmp_path) as shop:
        shop.keys.write_text(f"# Two\n{b'new'.hex()} {SALT.hex()}\n{b'newer'.hex()}\t{SALT.hex()}")
        for logged in ["reloaded", "keeping the old"]:
            shop.process.send_signal(signal.SIGHUP)
            wait_until(lambda: logged in shop.log)  # noqa: B023
            assert [shop.request("GET", url).status for url in urls] == [403, 200, 200]
            shop.keys.write_text("s3cret 00\n")
        assert "s3cret" not in shop.log


def test_only_an_unsigned_url_needs_the_token(tmp_path):
    (tmp_path / "tokens").write_text("s3cret\n")
    with Shop(tmp_path, "--token-file", tmp_path / "tokens") as shop:
        assert shop.get().headers["Cache-Control"].startswith("public")
    with Shop(tmp_path, "--token-file", tmp_path / "tokens", "--url-signing", "none") as shop:
        shop.get().problem(401, "unauthorized")
        assert (
            shop.get(Authorization="Bearer s3cret").headers["Cache-Control"].startswith("private")
        )


@pytest.mark.parametrize(
    ("path", "format"),
    [
        ("/w:50/plain/local:///photo.png", "PNG"),
        ("/w:50/plain/local%3A%2F%2F%2Fphoto.png@webp", "WEBP"),
        ("/width:50/f:gif/plain/photo.png@jpg", "JPEG"),
        ("/w:50/ext:gif/plain//photo@2x.png", "GIF"),
        (f"/w:50/{base64url('local:///photo.jpg')}", "JPEG"),
        (f"/w:50//{'/'.join(base64url('photo.jpg'))}.png", "PNG"),
        ("/w:50/cb:a:b/eth:1/q:0/bl:0/pix:0/plain/photo.png", "PNG"),
        ("/pr:icon:small/h:0/plain/photo.png", "PNG"),
    ],
)
def test_forms_of_a_url(shop, path, format):
    shop.add("photo@2x.png", encode(PIXELS))
    image = shop.request("GET", signed(path)).image
    assert (image.format, image.size) == (format, (50, 25))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("widht:5", "did you mean 'width'?"),
        ("brightness:5", "unknown option 'brightness'"),
        ("w:-1", "w: width must be a whole number"),
        ("w:5:6", "at most 1 argument"),
        ("rs:stretch", "fit, fill, fill-down, force or auto"),
        ("el:maybe", "true or false"),
        ("rot:45", "multiple of 90"),
        ("g:fp:2:0", "from 0 to 1"),
        ("ex:1:sm", "gravity must be"),
        ("dpr:nan", "must be a number"),
        ("bg:1:2", "R:G:B"),
        ("bg:red", "not 'red'"),
        ("fq:webp", "pairs"),
        ("f:heic", "format must be"),
        ("fn:a%00b", "NUL"),
        ("raw:1", "raw: rasterd never"),
        ("skp:png", "skp: rasterd never"),
        ("pr:none", "no preset 'none'"),
        ("wm:1", "the setting watermark"),
        ("ops:gray!", "base64url"),
        (f"ops:{base64url('blur')}", "ops: step 1 (blur): sigma is required"),
        ("enc", "encrypted"),
        ("photo.png", "put plain/ before"),
        ("w:5/local://", "put plain/ before"),
        ("cb:" + "x" * 20000, "over 16384 bytes"),
    ],
)
def test_wrong_options(shop, options, words):
    assert words in shop.get(options).problem(400, "bad_request")


def test_the_default_preset_applies_first(tmp_path):
    (tmp_path / "presets").write_text("default=w:50/f:gif\n")
    with Shop(tmp_path, "--presets", tmp_path / "presets") as shop:
        assert (shop.get().image.size, shop.get("w:20").image.size) == ((50, 25), (20, 10))
        assert shop.get("w:20").image.format == "GIF"


@pytest.mark.parametrize(
    ("file", "accept", "format", "frames"),
    [
        (PHOTO, "*/*", "JPEG", 1),
        (PHOTO, CHROME, "WEBP", 1),
        (PHOTO, "image/webp;q=0, */*", "JPEG", 1),
        (encode(PIXELS, "WEBP"), "*/*", "WEBP", 1),
        (encode(PIXELS, "BMP"), "*/*", "JPEG", 1),
        (encode(scene(20, 20, 4), "TIFF"), "*/*", "PNG", 1),
        (encode(scene(17000, 2)), CHROME, "PNG", 1),
        (animation("GIF"), "*/*", "GIF", 3),
        (animation("GIF"), CHROME, "WEBP", 3),
        (animation("TIFF"), CHROME, "WEBP", 1),
    ],
    ids=lambda value: "file" if isinstance(value, bytes) else None,
)
def test_the_format_follows_accept_and_then_the_source(shop, file, accept, format, frames):
    image = shop.get("", shop.add("some", file), Accept=accept).image
    assert (image.format, getattr(image, "n_frames", 1)) == (format, frames)


def test_auto_formats_are_tried_in_order(tmp_path):
    with Shop(tmp_path, "--auto-formats", "avif, webp") as shop:
        assert shop.get(Accept=CHROME).image.format == "AVIF"
        assert shop.get(Accept="image/webp").image.format == "WEBP"
        assert shop.get("", shop.add("a", animation("GIF")), Accept=CHROME).image.n_frames == 3
        upload = shop.request("POST", "/v1/copy?format=auto", SMALL, {"Accept": CHROME})
        assert upload.image.format == "AVIF"
    with Shop(tmp_path, "--auto-formats", "png,webp") as shop:
        assert shop.get("", "local:///a", Accept="image/png,image/webp").image.format == "WEBP"
    with Shop(tmp_path, "--auto-formats", "none") as shop:
        assert shop.get(Accept=CHROME).image.format == "PNG"


def test_pages_count_from_0(shop):
    source = shop.add("pages", animation("TIFF"))
    assert np.array_equal(shop.get("pg:2/f:png", source).pixels, scene(40, 30, seed=2))


def test_quality(shop):
    def webp(quality):
        return shop.post("copy", PIXELS, format="webp", quality=quality).body

    assert shop.get("q:30/f:webp").body == webp(30)
    assert shop.get("fq:jpg:90:jxl:70:webp:40", Accept=CHROME).body == webp(40)
    assert shop.get("fq:webp:40/q:30/f:webp").body == webp(30)
    assert shop.get("fq:jpg:90/f:webp").body == webp(80)


def test_max_bytes(shop):
    assert 2000 < len(shop.get("mb:3000/f:jpg").body) <= 3000 < len(shop.get("f:jpg").body)


def test_metadata_is_stripped_unless_asked_for(shop):
    exif = Image.Exif()
    exif[0x8298], exif[0x010F] = "Mine", "Camera"
    source = shop.add("tagged.jpg", encode(PIXELS, "JPEG", exif=exif))
    assert not shop.get("", source).image.getexif()
    assert shop.get("sm:0", source).image.getexif()[0x010F] == "Camera"
    assert dict(shop.get("kcr:1", source).image.getexif()) == {0x8298: "Mine"}


def test_the_profile_is_stripped_unless_asked_for(shop):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red, green = (profile.index(name) for name in [b"rXYZ", b"gXYZ"])
    swapped = bytearray(profile)
    swapped[red], swapped[green] = ord("g"), ord("r")
    source = shop.add("profiled.png", encode(PIXELS, icc_profile=bytes(swapped)))
    assert "icc_profile" not in shop.get("", source).image.info
    assert shop.get("scp:0", source).image.info["icc_profile"] == swapped


def test_depth_is_8_unless_asked_for(shop):
    deep = np.arange(60000, dtype=np.uint16).reshape(200, 300)
    source = shop.add("deep.png", encode(deep))
    assert shop.get("", source).image.mode == shop.get("f:png", source).image.mode == "L"
    assert np.array_equal(shop.get("ph:1/f:png", source).pixels, deep)


def test_a_url_can_lower_the_limits_and_not_raise_them(tmp_path):
    with Shop(tmp_path, "--max-pixels", 30000, "--max-body-bytes", "100kB") as shop:
        moving = shop.add("moving", animation("GIF"))
        wide = shop.add("wide", encode(Image.new("L", (400, 100))))
        for options, source, words in [
            ("msr:0.01", "local:///photo.png", "max_src_resolution"),
            ("msr:0.003", moving, "max_src_resolution"),
            ("msfs:1000", "local:///photo.png", "max_src_file_size"),
            ("maf:2", moving, "max_animation_frames"),
            ("mafr:0.001", moving, "max_animation_frame_resolution"),
            ("msr:50", wide, "max_pixels"),
            ("msfs:900000", shop.add("long", PHOTO + bytes(100000)), "max_body_bytes"),
        ]:
            assert words in shop.get(options, source).problem(413, "too_large")
        assert shop.get("msr:0.02/msfs:90000").status == 200
        assert shop.get("maf:3/msr:0.003/mafr:0.002", moving).image.n_frames == 3
        assert (
            shop.get("maf:1", moving).image.n_frames == shop.get("da:1", moving).image.n_frames == 1
        )
        wait_until(lambda: stats(shop)["memory"]["host"]["used"] == 0)


def test_expiry(shop):
    assert "expired" in shop.get(f"exp:{int(time.time()) - 2}").problem(404, "not_found")
    expiry = int(time.time()) + 10_000
    control = shop.get(f"exp:{expiry}").headers["Cache-Control"]
    assert int(expiry - time.time()) <= int(control.removeprefix("public, max-age=")) <= 10_000


@pytest.mark.parametrize(
    ("options", "header"),
    [
        ("f:jpg", 'inline; filename="photo.jpg"'),
        ("fn:my%20cat/att:1", 'attachment; filename="my cat.png"'),
        ("fn:cat.png", 'inline; filename="cat.png"'),
        ("fn:run.html", 'inline; filename="run.html.png"'),
        (f"fn:{base64url('é')}:1", "inline; filename=\"__.png\"; filename*=UTF-8''%C3%A9.png"),
        (
            "fn:%22%0D%0AX%3A%20..%2F",
            "inline; filename=\"___X_ .._.png\"; filename*=UTF-8''%22__X%3A%20.._.png",
        ),
    ],
)
def test_a_filename_stays_text(shop, options, header):
    assert shop.get(options).headers["Content-Disposition"] == header


def test_urls_from_the_imgproxy_package(shop):
    client = pytest.importorskip("imgproxy").ImgProxy
    make = client.factory(proxy_host="/image", key=KEY.hex(), salt=SALT.hex())
    url = make("local:///photo.png", width=100, height=100, gravity="ea", extension="png")
    assert np.array_equal(shop.request("GET", str(url)).pixels, PIXELS[:, 100:])
    assert np.array_equal(shop.request("GET", url("fl:1")).pixels, PIXELS[:, 99::-1])


def test_urls_from_the_pyimgproxy_package(shop):
    client = pytest.importorskip("pyimgproxy").ImgProxy("/image", KEY.hex(), SALT.hex())
    for source in ["local:///photo.png", shop.add("my phöto.png", encode(PIXELS))]:
        image = (
            client.image(source)
            .resize("fit", 300, 100, False, True, "we")
            .raw(False)
            .background(red=255, green=0, blue=0)
        )
        pixels = shop.request("GET", image.format("png").url).pixels
        assert np.array_equal(pixels[:, :200], PIXELS) and (pixels[:, 200:] == (255, 0, 0)).all()


def test_supabases_urls(tmp_path):
    (tmp_path / "photo").write_bytes(PHOTO)
    options = "height:40/width:30/resizing_type:fill/quality:70/max_src_resolution:50"
    for root in [tmp_path, "/"]:
        with Daemon("cpu", "--source-root", root, "--url-signing", "none") as daemon:
            url = f"/image/public/{options}/plain/local:///{tmp_path}/photo"
            image = daemon.request("GET", url, headers={"Accept": CHROME}).image
            assert (image.format, image.size) == ("WEBP", (30, 40))


@pytest.mark.parametrize(
    ("settings", "file", "words"),
    [
        ("--url-signing required", "", "set url_key_file"),
        ("--url-signing required --url-key-file FILE", "abcd\n", "line 1: it must be a key and"),
        ("--source-root FILE", "", "Not a directory"),
        ("--sources example.com", "", "sources: entry 1"),
        ("--sources *,https://*.example.com/", "", "entry 2"),
        ("--sources ftp://example.com/", "", "scheme"),
        ("--base-url photos/", "", "must start with a scheme"),
        ("--presets FILE", "a=w:1\nb\n", "line 2"),
        ("--presets FILE", "a=rot:45\n", "presets: a: rotate"),
        ("--presets FILE", "a=pr:b\nb=pr:a\n", "leads back to itself"),
        ("--watermark FILE", "text", "watermark: "),
        ("--sources s3://a --s3-credentials-file FILE", "s3cret\n", "not 'name = value'"),
        ("--sources s3://a --s3-endpoint minio:9000", "", "s3_endpoint must be"),
        ("--auto-formats webp,heic", "", "auto_formats"),
    ],
)
def test_wrong_settings_stop_the_start(tmp_path, settings, file, words):
    (tmp_path / "file").write_text(file)
    arguments = settings.replace("FILE", str(tmp_path / "file")).split()
    result = run("--check-config", "--source-root", tmp_path, "--url-signing", "none", *arguments)
    assert result.returncode == 1 and words in result.stderr and "s3cret" not in result.stderr
