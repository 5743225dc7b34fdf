"""Hiding from Pillow the PNG metadata that is too large for it. Its own limit is a global that the host owns."""

import io
import struct
import zlib
from typing import IO

METADATA = (b"iCCP", b"zTXt", b"iTXt", b"tEXt")
LARGEST = 2**20 - 1  # bytes of one chunk, once inflated
DEFLATE_RATIO = 1032  # the most by which deflated data can grow
SIGNATURE_BYTES = 8


def without_large_metadata(file: IO[bytes]) -> IO[bytes]:
    """Return the file at its start, or a copy without the colour profiles and texts that Pillow would refuse."""
    cuts, place = [], SIGNATURE_BYTES
    while file.seek(place) and len(header := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", header)
        if not kind.isalpha() or kind == b"IEND":
            break
        end = place + length + 12  # with its length, kind and checksum
        if (
            kind in METADATA
            and length * DEFLATE_RATIO > LARGEST
            and (length > LARGEST or _swells(kind, file.read(length)))
        ):
            cuts.append((place, end))
        place = end
    file.seek(0)
    if not cuts:
        return file
    copy = io.BytesIO()
    for start, end in cuts:
        copy.write(file.read(start - file.tell()))
        file.seek(end)
    copy.write(file.read())
    copy.seek(0)
    return copy


def _swells(kind: bytes, content: bytes) -> bool:
    after_keyword = content.partition(b"\0")[2]
    deflated = after_keyword[2:].split(b"\0", 2)[-1] if kind == b"iTXt" else after_keyword[1:]
    try:
        return len(zlib.decompressobj().decompress(deflated, LARGEST)) >= LARGEST
    except zlib.error:  # it is not deflated
        return False
