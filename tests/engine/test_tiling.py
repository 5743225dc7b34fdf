import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.mosaics import compose, load_plates
from segtool.data.labels import RequestedMaps
from segtool.data.progress import silent
from segtool.engine.fitting import fit_model
from segtool.engine.labelling import Labelling
from segtool.errors import InputError
from segtool.parallel.workers import thread_mapper
from segtool.settings.resolve import changed
from segtool.settings.root import Settings
from segtool.settings.run import InputSettings
from segtool.storage.arrays import array_raster
from segtool.storage.images import open_raster
from tests.reference.regions import region_map

MOSAIC = compose(load_plates(), 0, 3, (530, 610), patches=7)
EVERYTHING = RequestedMaps(leaves=True, confidence=True)
TILED = {"tiling.size": 200}


def raster_of(image, mask=None):
    return array_raster(image, InputSettings(), mask)


def label(model, raster, changes, start=None, mapper=map, progress=silent):
    return Labelling(model, [raster], changed(model.settings, changes), start).whole(EVERYTHING, mapper, progress).maps


@pytest.fixture(scope="module", params=["pdc", "hier"])
def fit(request):
    return fit_model([raster_of(MOSAIC.image)], request.param, Settings(k=3))


@pytest.mark.parametrize("with_start", [False, True])
def test_tiled_labels_equal_whole_ones_with_no_line_on_the_edges(fit, with_start):
    raster, start = raster_of(MOSAIC.image), fit.initial if with_start else None
    whole, tiled = (label(fit.model, raster, changes, start).labels for changes in ({}, TILED))
    differ = whole != tiled
    assert differ.mean() <= 0.001
    assert max(differ.mean(axis=0).max(), differ.mean(axis=1).max()) <= 0.02


@pytest.mark.parametrize("scale", [0.5, 0.37])
def test_reduced_tiles_join_up_and_validity_is_the_inputs_own(fit, scale):
    image = cv2.resize(MOSAIC.image[:300, :400], None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_CUBIC)
    valid = np.hypot(*np.indices(image.shape)) > 500.5
    valid[7, 9] = True
    whole, tiled = (
        label(fit.model, raster_of(image, valid), {"input.scale": scale, **more}) for more in ({}, {"tiling.size": 128})
    )
    assert np.mean(whole.labels != tiled.labels) <= 0.001
    assert all(np.array_equal(plane > 0, valid) for plane in tiled.present.values())


@pytest.mark.parametrize("shape", [(1, 1), (1, 67), (65, 33)])
@pytest.mark.parametrize("scale", [0.01, 0.3, 1, 1.7, 4])
def test_labels_have_the_inputs_size_at_any_scale(fit, shape, scale):
    maps = label(fit.model, raster_of(MOSAIC.image[: shape[0], : shape[1]]), {"input.scale": scale, "tiling.size": 128})
    assert maps.labels.shape == shape
    assert 1 <= maps.labels.min() <= maps.labels.max() <= 3


def test_min_size_holds_across_tiles_at_every_level(fit):
    maps = label(fit.model, raster_of(MOSAIC.image), {"refine.min_size": 3000, **TILED})
    assert all(np.bincount(region_map(plane).ravel()).min() >= 3000 for plane in (maps.labels, maps.finest))
    if fit.model.hierarchy is not None:
        assert np.array_equal(fit.model.hierarchy.levels[2][maps.leaves], maps.labels)


def test_threads_and_pickled_jobs_give_the_same_labels_and_report_each_tile(fit, tmp_path):
    def far_away(function, jobs):
        return (pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(job))) for job in jobs)

    np.save(tmp_path / "a.npy", MOSAIC.image)
    raster = open_raster(tmp_path / "a.npy", InputSettings(), None)
    changes, heard = {"input.scale": 0.5, **TILED}, []
    expected = label(fit.model, raster, changes, mapper=far_away, progress=lambda *step: heard.append(step))
    with thread_mapper(3) as mapper:
        assert np.array_equal(label(fit.model, raster, changes, mapper=mapper).labels, expected.labels)
    assert heard == [("tiles", done + 1, len(heard)) for done in range(len(heard))]


def test_a_model_of_photographs_refuses_a_scale_that_does_not_fit_one_tile(fit):
    with pytest.raises(InputError, match="lower --scale"):
        label(replace(fit.model, mode="objects"), raster_of(MOSAIC.image), {"input.scale": 4})
