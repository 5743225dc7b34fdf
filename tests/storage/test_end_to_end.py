"""What reading owes to segmenting: the encoding of a picture does not matter, and every ordinary file gets through."""

import json
from itertools import cycle

import numpy as np
import pytest
import tifffile
from PIL import Image

import segtool
from benchmarks.mosaics import SAMPLES
from segtool.errors import InputError


def save_turned(path, picture):
    image = Image.fromarray(np.rot90(picture))
    image.getexif()[274] = 6
    image.save(path, "PNG", exif=image.getexif())


ENCODINGS = {
    "12 in 16 bits, scaled": lambda path, grey: tifffile.imwrite(path, np.rint(grey * (4095 / 255)).astype(np.uint16)),
    "12 in 16 bits, shifted": lambda path, grey: tifffile.imwrite(path, grey * np.uint16(16)),
    "16 bits": lambda path, grey: Image.fromarray(grey * np.uint16(257)).save(path, "PNG"),
    "float": lambda path, grey: tifffile.imwrite(path, grey / np.float32(255)),
    "RGB of grey": lambda path, grey: Image.fromarray(grey).convert("RGB").save(path, "PNG"),
    "min is white": lambda path, grey: tifffile.imwrite(path, ~grey, photometric="miniswhite"),
    "turned by EXIF": save_turned,
}


@pytest.mark.parametrize("segment", [segtool.segment_pdc, segtool.segment_hier])
@pytest.mark.parametrize("sample", ["mosaic.png", "cat.jpg"])
def test_one_picture_gets_the_same_labels_in_every_encoding(tmp_path, segment, sample):
    grey = np.array(Image.open(SAMPLES / sample).convert("L"))[:300, :400]
    expected, differences = segment(grey, k=3).labels, {}
    for name, save in ENCODINGS.items():
        save(tmp_path / name, grey)
        differences[name] = np.mean(segment(tmp_path / name, k=3).labels != expected)
    assert max(differences.values()) <= 0.005, differences


def test_every_format_sample_segments_with_zero_where_it_has_no_data(shared_data):
    samples = json.loads((shared_data / "formats/expected.json").read_text())
    for (name, expected), segment in zip(samples.items(), cycle([segtool.segment_pdc, segtool.segment_hier])):
        if expected["valid"] == 0:
            with pytest.raises(InputError, match="no valid pixel"):
                segment(shared_data / "formats" / name)
            continue
        labels = segment(shared_data / "formats" / name, k=3, config={"input.page": 1}).labels
        assert labels.shape == (expected["rows"], expected["cols"]), name
        assert np.mean(labels > 0) == pytest.approx(expected["valid"], abs=1e-3), name
        assert labels.max() <= 3, name
