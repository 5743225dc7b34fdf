"""HEIC, the format of phones' photographs, decoded whole."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pi_heif

from segtool.storage.formats.pillow_images import without_alpha
from segtool.storage.limits import check_decoded
from segtool.storage.source import Contents, Reading, chosen_planes


def open_heif(path: Path, reading: Reading) -> Contents:
    """Decode a file's main image, or that of a page. The decoder turns it upright."""
    name = str(path)
    with path.open("rb") as file:
        images = pi_heif.open_heif(file, convert_hdr_to_8bit=False)
    image = images[chosen_planes(name, len(images), reading.page or images.primary_index + 1)[0]]
    check_decoded(name, image.size[1], image.size[0], 8 if "16" in image.mode else 4)
    notes = ("The file's other images were passed over; --page reads them.",) * (len(images) > 1 and not reading.page)
    return Contents.of(replace(without_alpha(name, np.asarray(image)), notes=notes, lossy=True))
