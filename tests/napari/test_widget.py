import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from segtool.data.raster import PixelSize, RasterInfo, Stack
from segtool.storage.maps import write_tiff


@pytest.mark.skipif(not (find_spec("napari") and shutil.which("xvfb-run")), reason="needs napari and xvfb-run")
def test_what_is_painted_in_napari_is_saved_for_the_commands(tmp_path, run):
    info = RasterInfo("a", 96, 144, 1, False, 255, pixel_size=PixelSize(0.25, 0.5, 2), stack=Stack("Z", (3,)))
    with (tmp_path / "calibrated.tif").open("wb") as file:
        write_tiff(file, info, np.ones((3, 96, 144), np.uint8))
    own = {"PYTHONPATH": str(Path(__file__).parents[2]), "NAPARI_CONFIG": str(tmp_path / "napari.yaml")}
    command = ["xvfb-run", "-a", "-s", "-screen 0 1400x900x24", sys.executable, "-m", "tests.napari.session"]
    session = subprocess.run(command, env=os.environ | own, capture_output=True, text=True, timeout=280)
    assert session.returncode == 0, session.stderr

    shown = np.load("shown.npy")
    run("segment-guided", "mosaic.png", "--strokes", "strokes.png", "-o", "guided")
    assert np.array_equal(Image.open("guided/labels/mosaic.png"), shown)
    run("apply", "model.npz", "mosaic.png", "-o", "applied")
    unpainted = np.array(Image.open("strokes.png")) == 0
    assert np.array_equal(np.array(Image.open("applied/labels/mosaic.png"))[unpainted], shown[unpainted])
