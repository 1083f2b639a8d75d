"""What is measured: each workload's request, its peers, its reference and its targets."""

import json
import urllib.parse
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from bench import peers, quality


@dataclass(frozen=True)
class Workload:
    name: str
    input: str  # One of inputs.KINDS.
    route: str
    peers: Mapping[str, peers.Peer]
    target: float | None  # The rate, as a multiple of the fastest CPU peer's.
    latency_target: float | None = None  # How many times sooner than libvips one client is served.
    most_ms: float | None = None  # Or how long one client may wait.
    reference: quality.Reference = quality.decoded
    cpu_target: float = 1  # Takes the place of `target` where there is no GPU.
    side: int | None = None  # Of the box, in a plain resize.
    needs_overlay: bool = False


def fit_route(side: int, format: str) -> str:
    return f"/v1/resize?width={side}&height={side}&format={format}"


def fit_path(side: int, format: str, source: str) -> str:
    """The same as a URL, before it is signed."""
    return f"/rs:fit:{side}:{side}/plain/{source}@{format}"


def fit(
    name: str,
    input: str,
    side: int,
    target: float,
    latency_target: float | None = None,
    format: str = "jpeg",
    cpu_target: float = 1,
    most_ms: float | None = None,
) -> Workload:
    route, rivals = fit_route(side, format), peers.fitters(side, format)
    return Workload(
        name,
        input,
        route,
        rivals,
        target,
        latency_target,
        most_ms,
        cpu_target=cpu_target,
        side=side,
    )


def several_sizes(*sides: int) -> Workload:
    outputs = [
        {"name": str(side), "ops": [{"op": "resize", "width": side, "height": side}]}
        for side in sides
    ]
    query = urllib.parse.urlencode({"reply": "tar", "spec": json.dumps({"outputs": outputs})})
    rival = partial(peers.vips_fit, sides=sides)
    return Workload("sizes", "large", f"/v1/pipeline?{query}", {"libvips": rival}, target=10)


PHONE = fit("phone", "large", 1024, target=30, latency_target=8, cpu_target=1.3)
PROGRESSIVE = fit("progressive", "progressive", 512, target=5)

# The rate of `p3` is held against that of `phone`, the same photos untagged.
P3 = Workload(
    "p3",
    "p3",
    PHONE.route,
    peers.vips_fitters(1024, "jpeg", loading={"output_profile": "srgb"}),
    target=None,
)
P3_TARGET = 0.95

WORKLOADS = {
    workload.name: workload
    for workload in [
        fit("thumb", "medium", 512, target=30, latency_target=8, cpu_target=1.3),
        PHONE,
        fit("small", "small", 224, target=10, latency_target=3, cpu_target=1.3),
        Workload(
            "blur",
            "medium",
            f"/v1/blur?sigma={peers.BLUR_SIGMA}",
            {"libvips": peers.vips_blur, "OpenCV": peers.opencv_blur},
            target=30,
            latency_target=8,
            reference=quality.blurred,
        ),
        Workload(
            "gray",
            "medium",
            "/v1/gray",
            {"OpenCV": peers.opencv_gray, "Pillow": peers.pillow_gray, "libvips": peers.vips_gray},
            target=15,
            reference=quality.gray,
        ),
        Workload(
            "blend",
            "medium",
            f"/v1/blend?opacity={peers.BLEND_OPACITY}",
            {"OpenCV": peers.opencv_blend, "libvips": peers.vips_blend},
            target=20,
            reference=quality.blended,
            needs_overlay=True,
        ),
        Workload(
            "edges",
            "medium",
            "/v1/pipeline?ops=gray,bilateral:sigma_color=50:sigma_space=7,canny:low=35:high=200",
            {"OpenCV": peers.opencv_edges},
            target=70,
            reference=quality.edges,
        ),
        fit("png", "png", 512, target=12, format="png", most_ms=6),
        fit("png-jpeg", "png", 512, target=12),
        fit("webp", "medium", 512, target=20, format="webp", most_ms=4),
        fit("phone-webp", "large", 1600, target=40, format="webp", most_ms=20),
        several_sizes(2048, 1024, 512, 256, 128),
        P3,
        PROGRESSIVE,
        Workload(
            "to-progressive",
            "medium",
            fit_route(1024, "jpeg&progressive=true"),
            peers.vips_fitters(1024, "jpeg", interlace=True),
            target=15,
        ),
        Workload(
            "best",
            "medium",
            fit_route(512, "jpeg&effort=best"),
            peers.vips_fitters(512, "jpeg"),
            target=15,
        ),
    ]
}
