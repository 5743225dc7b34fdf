import numpy as np
import pytest

import segtool
from segtool.storage.label_files import read_labels


@pytest.mark.parametrize(
    ("segment", "preset", "name", "most_wrong"),
    [
        ("segment_pdc", "paper-pdc", "brodatz5", 0.10),
        ("segment_pdc", "paper-pdc", "outex", 0.13),
        ("segment_hier", "paper-hier", "brodatz16", 0.20),
        ("segment_hier", "paper-hier", "patches7", 0.20),
    ],
)
def test_the_papers_methods_alone_segment_mosaics(shared_data, segment, preset, name, most_wrong):
    errors = []
    for image in sorted((shared_data / "bench" / name / "images").iterdir()):
        truth = read_labels(image.parents[1] / "truth" / image.name)
        labels = getattr(segtool, segment)(image, len(np.unique(truth)), config=preset).labels
        assert np.array_equal(labels, labels[::8, ::8].repeat(8, 0).repeat(8, 1))  # no stage has moved a border
        errors.append(segtool.score(labels, truth).error)
    assert np.mean(errors) <= most_wrong
