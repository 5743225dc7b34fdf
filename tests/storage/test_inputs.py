import sys
from pathlib import Path

import pytest

from segtool.storage.inputs import find_inputs


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = "a.jpg a.png b.PNG b.txt c[1].tif .hidden.png sub/b.png sub/run/.segtool/x sub/run/labels/b.png"
    for path in (Path("in", name) for name in paths.split()):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    if sys.platform != "win32":  # links need a privilege there
        Path("in/sub/loop").symlink_to("..")


def names(*arguments):
    return [image.name for image in find_inputs(arguments, None).inputs if image.problem is None]


def test_a_folder_gives_the_paths_below_it_and_counts_what_it_skips():
    assert names("in") == ["a.jpg", "a.png", "b", "c[1]", "sub/b"]
    assert find_inputs(["in"], None).skipped == {"hidden file": 1, "non-image file": 1, "run folder": 1}


def test_a_file_has_the_same_name_alone_as_in_its_folder():
    assert names("in/a.png", "in/b.PNG", "in/c[1].tif") == ["a.png", "b", "c[1]"]


def test_a_file_that_is_named_twice_is_taken_once():
    assert names("in/b.PNG", "in/../in/b.PNG", "in").count("b") == 1


def test_a_pattern_skips_what_a_folder_search_skips():
    assert names("in/b.*") == ["b"]
    found = find_inputs(["in/sub/*/*/b.png"], None)
    assert found.skipped == {"run folder": 1}


def test_a_pattern_may_point_into_a_run_folder():
    assert names("in/sub/run/labels/*.png") == ["b"]


def test_a_pattern_without_a_match_and_a_second_image_of_one_name_must_fail():
    problems = [image.problem for image in find_inputs(["in/*.gif", "in/b.PNG", "in/sub/b.png"], None).inputs]
    assert "no file matches" in problems[0]
    assert problems[1] is None
    assert "is taken by" in problems[2]


def test_a_mask_of_the_same_file_name_is_preferred_and_two_others_are_ambiguous():
    Path("masks").mkdir()
    for name in ("a.png", "a.tif"):
        Path("masks", name).touch()
    jpg, png = find_inputs(["in/a.*"], Path("masks")).inputs
    assert png.mask == Path("masks/a.png")
    assert "several masks" in jpg.problem


def test_a_search_takes_every_known_kind_of_image_and_no_side_file():
    Path("kinds").mkdir()
    images = "a.HEIC b.svs c.jp2 d.vrt e.dat f g.czi h.jpg h.NEF"
    for name in (*images.split(), "e.hdr", "f.hdr", "h.jgw", "c.jp2.aux.xml", "table.dat", "README"):
        Path("kinds", name).touch()
    assert names("kinds") == [*"abcdefg", "h.NEF", "h"]
