"""The examples of the docs run as they are printed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import distributed
import pytest
import tifffile

from tests.cli.outputs import files
from tests.conftest import three_textures

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", TOP / "CHANGELOG.md", *(TOP / "docs").glob("*.md")]


def blocks(page, language):
    text = (TOP / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def shell(script):
    if sys.platform == "win32":
        pytest.skip("the examples are written for bash")
    return subprocess.run(["bash", "-euo", "pipefail", "-c", script], stdout=subprocess.PIPE, text=True, check=True)


@pytest.fixture(autouse=True)
def source_folder(tmp_path, monkeypatch):
    """Stand where the docs' reader stands."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    shutil.copytree(TOP / "sample_images", "sample_images")


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_run(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    commands = [line.removeprefix(".venv/bin/") for line in lines if re.search(r"(^|/| )segtool [a-z]", line)]
    assert commands or blocks(page, "python")
    for command in commands:
        shell(command)
    for program in blocks(page, "python"):
        exec(program, {})


def write_bands_with_vrt():
    """Write what the recipe's call to gdalbuildvrt would."""
    band = '<VRTRasterBand dataType="Byte" band="{0}"><SimpleSource>{1}</SimpleSource></VRTRasterBand>'
    bands = ""
    for number in range(1, 5):
        tifffile.imwrite(f"B{number}.tif", three_textures(number))
        bands += band.format(number, f'<SourceFilename relativeToVRT="1">B{number}.tif</SourceFilename>')
    Path("scene.vrt").write_text(f'<VRTDataset rasterXSize="144" rasterYSize="96">{bands}</VRTDataset>')


def test_the_recipes_run_and_write_the_files_that_they_name(dask, monkeypatch):
    address, _, add_worker = dask
    add_worker()
    monkeypatch.setenv("SCHEDULER", address)
    write_bands_with_vrt()
    with distributed.Client(address) as client:
        client.wait_for_workers(1, timeout=120)
    for script in blocks("docs/recipes.md", "sh"):
        shell(script)
    named = re.findall(r"`(segtool-out/[^`]+)`", (TOP / "docs/recipes.md").read_text(encoding="utf-8"))
    assert named and all(map(os.path.exists, named))
    assert files("segtool-out/cluster/labels") == files("segtool-out/apply-textures/labels") != {}


def test_the_line_for_bash_sets_up_completion():
    (line,) = re.findall(
        r"^\| bash \| `(.*)` \|$", (TOP / "docs/commands.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    tab = "COMP_WORDS=(segtool segment-p); COMP_CWORD=1; _segtool_completion segtool; echo ${COMPREPLY[@]}"
    assert shell(f"{line}\n{tab}").stdout == "segment-pdc\n"


def test_every_link_between_pages_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
