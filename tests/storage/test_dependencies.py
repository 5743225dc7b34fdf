import subprocess
import sys

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from PIL import Image

from segtool.storage.dependencies import depends_on

GREY = np.arange(48, dtype=np.uint8).reshape(6, 8)
PLACE = {"crs": "EPSG:32617", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)}


def names(path):
    return {file.name.lower() for file in depends_on(path)}


@pytest.mark.parametrize(
    ("image", "beside"),
    [("a.png", "a.pgw a.png.aux.xml a.png.msk"), ("a.jpg", "a.JGW a.wld"), ("a.b.tif", "a.b.tfw a.b.tifw a.b.tab")],
)
def test_side_files_are_found_and_other_namesakes_are_not(tmp_path, image, beside):
    Image.fromarray(GREY).save(tmp_path / image)
    for name in ("a.txt", "a.json", "a.gif", "b.wld"):
        (tmp_path / name).touch()
    assert names(tmp_path / image) == set()
    for name in beside.split():
        (tmp_path / name).touch()
    assert names(tmp_path / image) == set(beside.lower().split())


def test_a_vrt_depends_on_its_sources_and_their_headers(tmp_path):
    with rasterio.open(tmp_path / "a.bil", "w", "ENVI", 8, 6, 1, dtype="uint8", **PLACE) as dataset:
        dataset.write(GREY, 1)
    rasterio.shutil.copy(tmp_path / "a.bil", tmp_path / "inner.vrt", driver="VRT")
    (tmp_path / "outer.vrt").write_text((tmp_path / "inner.vrt").read_text().replace("a.bil", "inner.vrt"))
    assert names(tmp_path / "a.bil") - {"a.bil.aux.xml"} == {"a.hdr"}
    assert names(tmp_path / "outer.vrt") - {"a.bil.aux.xml"} == {"inner.vrt", "a.bil", "a.hdr"}


def test_a_file_that_cannot_be_read_depends_on_nothing(tmp_path):
    (tmp_path / "a.vrt").write_text("<VRTDataset")
    assert depends_on(tmp_path / "a.vrt") == depends_on(tmp_path / "absent.png") == []


def test_a_picture_needs_no_numpy_and_no_listing_of_its_folder(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    (tmp_path / "a.pgw").touch()
    script = """
import os, pathlib, sys
from segtool.storage.dependencies import depends_on
os.scandir = os.listdir = None
print(len(depends_on(pathlib.Path(sys.argv[1]))), "numpy" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.png"], text=True).split() == [
        "1",
        "False",
    ]
