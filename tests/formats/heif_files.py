"""Builds HEIC and AVIF files box by box, around pictures that OpenCV and pillow-heif have coded."""

import io
import struct
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import pytest

ALPHA = b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha"
DEPTH = b"urn:mpeg:mpegB:cicp:systems:auxiliary:depth"


def numbers(layout, *values):
    return struct.pack(">" + layout, *values)


def box(kind, *parts):
    content = b"".join(parts)
    return numbers("I", 8 + len(content)) + kind + content


def full_box(kind, *parts, version=0, flags=0):
    return box(kind, numbers("I", version << 24 | flags), *parts)


def find_box(file, kind):
    start = file.index(kind) - 4
    return file[start : start + int.from_bytes(file[start : start + 4], "big")]


def ispe(width, height):
    return full_box(b"ispe", numbers("II", width, height))


def nclx(matrix, full_range=True, primaries=1, transfer=13):
    return box(b"colr", b"nclx", numbers("HHHB", primaries, transfer, matrix, full_range << 7))


def irot(quarters):
    return box(b"irot", bytes([quarters]))


def imir(left_to_right):
    return box(b"imir", bytes([left_to_right]))


def clap(whole, x, y, width, height):
    """`whole` is the size of what is cropped."""
    offsets = 2 * x + width - whole[0], 2, 2 * y + height - whole[1], 2
    return box(b"clap", numbers("8i", width, 1, height, 1, *offsets))


def auxiliary(urn, kind=b"auxC"):
    return full_box(kind, urn, b"\0")


@dataclass(eq=False)
class Item:
    """All its properties are marked as essential. `refers` maps a type of reference to items."""

    kind: bytes
    data: bytes = b""
    properties: tuple = ()
    refers: dict = field(default_factory=dict)
    mime: bytes = b""
    protection: int = 0

    def plus(self, *properties, **refers):
        """A copy, whose new properties come last."""
        return replace(self, properties=self.properties + properties, refers=self.refers | refers)

    def sized(self, width, height):
        others = tuple(each for each in self.properties if each[4:8] != b"ispe")
        return replace(self, properties=(ispe(width, height), *others))


def item_of(file):
    """The only picture of a file, with nothing but its size and its decoder's configuration."""
    kind, config = (b"av01", b"av1C") if b"av1C" in file else (b"hvc1", b"hvcC")
    properties = find_box(file, b"ispe"), find_box(file, config)
    return Item(kind, find_box(file, b"mdat")[8:], properties)


def of_planes(format, samples, depth):
    """An item with exactly these planes: three, or luma alone."""
    samples = samples.astype(np.uint8 if depth == 8 else np.uint16)
    gray = samples.ndim == 2
    if format == "avif":
        options = [cv2.IMWRITE_AVIF_QUALITY, 100, cv2.IMWRITE_AVIF_DEPTH, depth]
        _, file = cv2.imencode(".avif", samples if gray else samples[..., [1, 0, 2]], options)
        return item_of(file.tobytes())
    mode = ("L" if gray else "RGB") + (f";{depth}" if depth > 8 else "")
    data = (samples if gray else samples[..., [2, 0, 1]]).tobytes()
    file = io.BytesIO()
    image = pytest.importorskip("pillow_heif").from_bytes(mode, samples.shape[1::-1], data)
    options = {} if gray else {"chroma": 444, "matrix_coefficients": 0}
    image.save(file, quality=-1, enc_params={"preset": "ultrafast"}, **options)
    return item_of(file.getvalue())


def coded(format, pixels):
    """An item with exactly these pixels, RGB or gray. HEIC needs even sides of 64 or more."""
    return of_planes(format, pixels if pixels.ndim == 2 else pixels[..., [1, 2, 0]], 8)


def grid(tiles, columns, width, height):
    layout = numbers("4B2H", 0, 0, len(tiles) // columns - 1, columns - 1, width, height)
    return Item(b"grid", layout, (ispe(width, height),), {"dimg": tiles})


def tiles_of(format, pixels, side=64):
    height, width = pixels.shape[:2]
    corners = [(x, y) for y in range(0, height, side) for x in range(0, width, side)]
    return [coded(format, pixels[y : y + side, x : x + side]) for x, y in corners]


def all_items(items):
    """With those that they refer to, which come later and backwards, so that ids mean nothing."""
    items = list(items)
    for item in items:
        for targets in item.refers.values():
            items += [each for each in dict.fromkeys(reversed(targets)) if each not in items]
    return items


def brands(format):
    return box(b"ftyp", format.encode(), bytes(4), b"mif1", format.encode(), b"miaf")


def item_boxes(items, large):
    """All that describes the items but their places. `large` takes each field's widest form."""
    id_layout, index_layout, essential = ("I", "H", 0x8000) if large else ("H", "B", 0x80)
    ids = {item: numbers(id_layout, 1 + i + 70_000 * large) for i, item in enumerate(items)}
    table = list(dict.fromkeys(each for item in items for each in item.properties))
    entries, associations, references = [], [], []
    for item, id in ids.items():
        about = numbers("H", item.protection), item.kind, b"\0", item.mime
        entries.append(full_box(b"infe", id, *about, version=2 + large))
        indices = [essential | 1 + table.index(each) for each in item.properties]
        associations.append(id + numbers(f"B{len(indices)}{index_layout}", len(indices), *indices))
        for kind, targets in item.refers.items():
            target_ids = (ids[each] for each in targets)
            references.append(box(kind.encode(), id, numbers("H", len(targets)), *target_ids))
    ipma = full_box(b"ipma", numbers("I", len(items)), *associations, version=large, flags=large)
    return ids, [
        full_box(b"hdlr", bytes(4), b"pict", bytes(13)),
        full_box(b"pitm", ids[items[0]], version=large),
        full_box(b"iinf", numbers(id_layout, len(items)), *entries, version=large),
        full_box(b"iref", *references, version=large),
        box(b"iprp", box(b"ipco", *table), ipma),
    ]


def heif(format, *items, in_idat=False, pieces=1, large=False):
    """The first item is the primary. Each one's pieces are stored backwards."""
    items = all_items(items)
    ids, boxes = item_boxes(items, large)

    def meta_and_data(start):
        data, entries = b"", []
        for item in items:
            step = -(-len(item.data) // pieces) or 1
            extents = []
            for at in reversed(range(0, len(item.data), step)):
                piece = item.data[at : at + step]
                extents.insert(0, numbers("QQ" if large else "II", len(data), len(piece)))
                data += piece
            head = numbers("HHIH", in_idat, 0, start, len(extents))
            entries.append(ids[item] + head + b"".join(extents))
        sizes = numbers("HI", 0x8840, len(items)) if large else numbers("HH", 0x4440, len(items))
        iloc = full_box(b"iloc", sizes, *entries, version=1 + large)
        return full_box(b"meta", *boxes, iloc, box(b"idat", data) if in_idat else b""), data

    meta, data = meta_and_data(0)
    if in_idat:
        return brands(format) + meta
    opening = numbers("I4sQ", 1, b"mdat", 16 + len(data)) if large else box(b"mdat", data)[:8]
    meta, data = meta_and_data(len(brands(format) + meta + opening))
    return brands(format) + meta + opening + data


@dataclass
class Track:
    """Each frame is an item. The track has the first one's properties."""

    frames: list
    handler: bytes = b"pict"
    delays: tuple = ()  # In 1/600 s.
    refers: dict = field(default_factory=dict)  # To tracks, which count from 1.
    per_chunk: int = 2
    meta: bytes = b""

    def tables(self, start):
        sizes, first = [len(frame.data) for frame in self.frames], self.frames[0]
        size = struct.unpack(">II", first.properties[0][12:])
        entry = box(first.kind, numbers("6xH16xHH50x", 1, *size), *first.properties[1:])
        chunks = [start + sum(sizes[:i]) for i in range(0, len(sizes), self.per_chunk)]
        runs = [(1, self.per_chunk, 1)]
        if len(sizes) % self.per_chunk:
            runs = runs[: len(chunks) - 1] + [(len(chunks), len(sizes) % self.per_chunk, 1)]
        delays = [(1, delay) for delay in self.delays] or [(len(sizes), 60)]

        def table(kind, layout, rows, before=b""):
            rows = [numbers(layout, *np.atleast_1d(row)) for row in rows]
            return full_box(kind, before, numbers("I", len(rows)), *rows)

        return size, [
            full_box(b"stsd", numbers("I", 1), entry),
            table(b"stts", "II", delays),
            table(b"stsc", "III", runs),
            table(b"stsz", "I", sizes, bytes(4)),
            table(b"co64", "Q", chunks),
        ]

    def box(self, id, start):
        size, tables = self.tables(start)
        references = [box(kind.encode(), numbers("I", to)) for kind, to in self.refers.items()]
        media = box(
            b"mdia",
            full_box(b"mdhd", numbers("8xII4x", 600, 0)),
            full_box(b"hdlr", bytes(4), self.handler, bytes(13)),
            box(b"minf", box(b"stbl", *tables)),
        )
        head = full_box(b"tkhd", numbers("8xI60xII", id, size[0] << 16, size[1] << 16))
        return box(b"trak", head, box(b"tref", *references), self.meta, media)


def sequence(*tracks, brand=b"avis"):
    opening = box(b"ftyp", brand, bytes(4), brand, b"msf1")
    data, boxes = b"", []
    for id, track in enumerate(tracks, 1):
        boxes.append(track.box(id, len(opening) + 8 + len(data)))
        data += b"".join(frame.data for frame in track.frames)
    return opening + box(b"mdat", data) + box(b"moov", *boxes)
