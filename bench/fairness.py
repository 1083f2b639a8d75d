"""Sets the peers' encoders, which trade time against bytes, to do what rasterd's does."""

import bisect
import contextlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pyvips

from bench import peers, quality
from bench.inputs import Case

SAME_SIZE = 1.01  # A file that is larger by no more than this factor counts as the same size.
QUALITIES = range(35, 98)


def contenders(
    rivals: Mapping[str, peers.Peer], cases: Sequence[Case], ours: Sequence[bytes]
) -> list[str]:
    """Each library at its default effort, and at the fastest that gives the size of `ours`.

    Where the default's own files are larger, their size will do. A library that lacks a format is
    left out.
    """
    requests = [[path.read_bytes() for path in case] for case in cases]
    names = []
    wanted: dict[str, float] = {}  # The size, for each library whose effort is still to be found.
    for name, peer in rivals.items():
        library, _, effort = name.partition(peers.EFFORT_MARK)
        if effort and library not in wanted:
            continue
        with contextlib.suppress(pyvips.Error, OSError):
            size = sum(len(output) for files in requests for output in peer(files))
            if not effort:
                names.append(name)
                wanted[library] = SAME_SIZE * max(size, sum(map(len, ours)))
            elif size <= wanted[library]:
                names.append(name)
                del wanted[library]
    if not names:
        raise RuntimeError("no peer here knows the formats")
    return names


def matching_quality(peer: Callable[..., list[bytes]], case: Case, ours: list[bytes]) -> int:
    """The lowest at which a resize by the peer has the PSNR of `ours`, or else the highest."""

    def reaches_ours(setting: int) -> bool:
        rival = {"peer": partial(peer, quality=setting)}
        scores = quality.score_case(quality.decoded, case, ours, rival)
        return max(quality.compare([scores], "peer").db_gained) <= 0

    return QUALITIES[bisect.bisect_left(QUALITIES[:-1], True, key=reaches_ours)]
