"""The examples of the docs run as they are printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", TOP / "docs" / "commands.md", TOP / "docs" / "python.md"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    Path("sample_images").symlink_to(TOP / "sample_images")
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    commands = [line.removeprefix(".venv/bin/") for line in lines if re.search(r"(^|/| )segtool [a-z]", line)]
    assert commands or blocks(page, "python")
    for command in commands:
        subprocess.run(command, shell=True, check=True)
    for program in blocks(page, "python"):
        exec(program, {})


def test_every_link_between_pages_leads_somewhere():
    for page in (TOP / "README.md", *(TOP / "docs").glob("*.md")):
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
