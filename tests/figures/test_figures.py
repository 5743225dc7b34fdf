import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from benchmarks.mosaics import SAMPLES
from figures import claims, sources
from figures.__main__ import main, refresh
from figures.runs import run_paper
from figures.samples import samples_picture
from segtool.engine.scoring import Rules, score_pair

pytest.importorskip("skimage", reason="the extra `peers` is not installed")


def test_every_figure_is_drawn_from_the_samples_and_small_photographs(tmp_path):
    (tmp_path / "corel").mkdir()
    Image.open(SAMPLES / "cat.jpg").reduce(4).save(tmp_path / "corel" / "$a^$.png")
    result = CliRunner().invoke(main, ["--corel", str(tmp_path / "corel"), "--out", str(tmp_path)])
    assert result.exit_code == 0, result.output
    drawn = sorted(tmp_path.glob("*.png"))
    assert [path.stem for path in drawn] == ["hier-1", "hier-2", "hier-3", "hier-4", "pdc-1", "pdc-2", "pdc-3"]
    assert all(np.array(Image.open(path)).std() > 10 for path in drawn)


def test_a_figure_is_redrawn_only_when_its_images_change_or_it_is_gone(tmp_path):
    drawn, image, figure = [], tmp_path / "a.jpg", tmp_path / "out" / "figure.png"

    def redraws():
        drawn.clear()
        refresh(figure, lambda source: drawn.append(source) or b"png", sources.Source((image,), ""))
        return bool(drawn)

    shutil.copy(SAMPLES / "cat.jpg", image)
    assert [redraws(), redraws()] == [True, False]
    shutil.copy(SAMPLES / "coffee.jpg", image)
    assert [redraws(), redraws()] == [True, False]
    figure.unlink()
    assert redraws()


def test_captions_say_when_samples_stand_in():
    assert all("stand" in choose(None).credit for choose in (sources.photographs, sources.plates, sources.aerial))
    assert "stand" not in sources.photographs(SAMPLES).credit


def test_a_folder_without_images_is_named(tmp_path):
    result = CliRunner().invoke(main, ["--aerial", str(tmp_path), "--out", str(tmp_path)])
    assert (result.exit_code, result.output) == (1, f"Error: {tmp_path} holds no images\n")


def test_the_claims_count_the_pixels_that_score_does():
    plates = sources.plates(None)
    (mosaic,) = plates.mosaics([0], 3, 16)
    error = score_pair(run_paper(mosaic.image, "hier", 3).maps.labels, mosaic.truth, Rules()).error
    assert f"mean {error:.1%}" in list(claims.mosaic_claims(plates, 3, 1))[1]


def test_the_readme_picture_has_each_sample_above_its_overlay():
    above, below = np.split(samples_picture().astype(int), 2)
    assert 10 < np.abs(above - below).mean() < 60
