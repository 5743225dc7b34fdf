import json
from itertools import combinations

import numpy as np
from click.testing import CliRunner

from calibration.__main__ import main
from calibration.textures import TARGET
from calibration.textures.prices import _best_outcomes
from segtool.modes.textures.merging import CUES


def test_a_fit_from_zero_on_drawn_images_learns_that_large_and_distant_classes_are_dear_to_join(tmp_path):
    shipped = TARGET.read_bytes()
    result = CliRunner().invoke(main, ["textures", "-j", "1", "--out", str(tmp_path)], catch_exceptions=False)
    fitted = json.loads((tmp_path / "textures.json").read_bytes())
    assert {part: list(names) for part, names in fitted.items()} == {
        part: list(names) for part, names in json.loads(shipped).items()
    }
    exponents = dict(zip(CUES, fitted["exponents"].values(), strict=True))
    assert exponents["smaller share"] > 1 and exponents["distance from smaller"] + exponents["distance from larger"] > 1
    fitted_error, left_out_error = (float(row.split("|")[0]) for row in result.output.split("| sample mosaics |")[1:])
    assert fitted_error < 10 and fitted_error != left_out_error
    assert TARGET.read_bytes() == shipped


def test_a_merge_that_leaves_a_class_no_group_also_costs_a_spare_group():
    held = np.array([[0.5, 0], [0.3, 0], [0, 0.2]])
    kept, taken = np.transpose(list(combinations(range(3), 2)))
    assert np.allclose(_best_outcomes(held, kept, taken), [1, 0.5, 0.5])
