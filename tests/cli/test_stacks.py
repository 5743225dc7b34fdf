import os
from pathlib import Path
from unittest import mock

import numpy as np
import tifffile

from segtool.runs import jobs
from segtool.runs.jobs import segment
from segtool.storage import maps
from tests.cli.outputs import files, pixels, record, unfinished
from tests.conftest import three_textures

PDC = "segment-pdc", "a.tif", "-k", 3, "-j", 1
SIGKILL = 9  # Windows lacks the name, and ends a process for any number


def write_stack(planes=5):
    stack, known = np.stack([three_textures(seed) for seed in range(planes)]), {"unit": "um", "spacing": 2}
    tifffile.imwrite("a.tif", stack, imagej=True, resolution=(2, 2), metadata={"axes": "ZYX", **known})


def test_each_plane_of_a_label_stack_is_what_the_model_gives_that_plane_alone(run):
    write_stack()
    run("fit", "a.tif", "-k", 3, "-o", "model.npz")
    run("apply", "model.npz", "a.tif", "--min-size", 30, "-o", "run")
    run("apply", "model.npz", "a.tif", "--min-size", 30, "--page", 4, "-o", "one")
    labels = tifffile.imread("run/labels/a.tif")
    assert np.array_equal(labels[3], pixels("one/labels/a.png"))
    assert (record()["planes"], record()["unit"], record(run="one")["unit"]) == (5, "um3", "um2")
    assert [entry["size"] for entry in record()["classes"]] == (np.bincount(labels.ravel())[1:] / 2).tolist()


def killed_within_the_stack(job, method):
    in_blocks = maps.in_blocks

    def dying(*arguments):
        for index, plane in enumerate(in_blocks(*arguments)):
            if index == 3:
                Path("killed").touch()
                os.kill(os.getpid(), SIGKILL)
            yield plane

    with mock.patch.object(maps, "in_blocks", dying):
        return segment(job, method)


def test_a_kill_leaves_no_part_of_a_stack_and_a_rerun_gives_the_same_one(run, monkeypatch):
    write_stack()
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "segment", killed_within_the_stack)
        run(*PDC, "-o", "run", status=1)
    assert Path("killed").exists() and not files("run/labels") and not files("run/records")
    run(*PDC, "-o", "run")
    run(*PDC, "-o", "unbroken")
    assert files("run/labels") == files("unbroken/labels") != {}
    assert not unfinished()
