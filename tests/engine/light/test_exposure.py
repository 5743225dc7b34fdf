import numpy as np
import pytest

import segtool
from benchmarks.sets import scene_sets
from segtool.data.light import Exposure
from segtool.engine.light import light_image, light_images
from segtool.settings.run import InputSettings
from segtool.storage.arrays import array_raster
from tests.engine.light.scenes import as_bytes, bands, objects, phases, strokes, textures

SETTINGS = InputSettings()
MODES = pytest.mark.parametrize(("mode", "make"), [("textures", textures), ("objects", objects), ("phases", phases)])


def lighting(model, image):
    return light_image(array_raster(image, SETTINGS, None), model._model, SETTINGS, None).lighting


def changed(model, image, other):
    return np.mean(model.apply(image).labels != model.apply(other).labels)


def test_one_changed_pixel_changes_no_other():
    image = bands([800, 2000, 3400], 50)[0].astype(np.uint16)
    other = image.copy()
    other[9, 9] = 4200
    assert changed(segtool.fit(image, 3), image, other) < 0.001


@MODES
@pytest.mark.parametrize(("gain", "offset"), [(1.08, 3), (0.6, 0), (0.8, 40)])
def test_another_picture_at_another_exposure_gets_the_same_classes(mode, make, gain, offset):
    model, image = segtool.fit(make(0)[0], 3, mode=mode), make(1)[0]
    assert lighting(model, image).exposure == Exposure()
    assert changed(model, image, as_bytes(image * float(gain) + offset)) <= 0.03


@MODES
def test_a_collection_is_sorted_by_class_and_not_by_exposure(mode, make):
    images, truths = zip(*map(make, range(4)), strict=True)
    images = [as_bytes(image * gain) for image, gain in zip(images, (1.0, 0.6, 1.2, 0.75), strict=True)]
    model = segtool.fit(images, 3, mode=mode)
    assert segtool.score(np.vstack([model.apply(image).labels for image in images]), np.vstack(truths)).error < 0.06


@pytest.mark.parametrize("make", [textures, objects, phases])
def test_painted_classes_carry_over_to_another_exposure(make):
    (painted, truth), image = make(0), make(1)[0]
    model = segtool.fit([painted], strokes=[strokes(truth)])
    assert changed(model, image, as_bytes(image * 0.7 + 10)) <= 0.03


def test_the_fitted_image_is_left_as_it_is_and_a_result_has_the_model_that_fit_gives():
    image = textures(0)[0]
    model, later = segtool.fit(image, 3), segtool.segment_pdc(image, 3).model
    assert (lighting(model, image).exposure, lighting(model, image).unfamiliar) == (Exposure(), 0)
    assert lighting(later, image // 2).exposure == lighting(model, image // 2).exposure != Exposure()


@pytest.mark.parametrize("classes", [(0,), (1,), (2,), (0, 1), (1, 2)])
def test_an_image_that_lacks_classes_is_not_stretched(classes):
    model, image = segtool.fit(textures(0)[0], 3), textures(5, classes)[0]
    assert lighting(model, image).exposure == Exposure()
    assert not model.apply(image).notes


@pytest.mark.parametrize("cuts", [(-1.5, -1), (1, 1.6), (0, 9), (9, 10)])
def test_other_shares_of_phases_are_not_taken_for_another_exposure(cuts):
    assert lighting(segtool.fit(phases(0)[0], 3), phases(1, cuts)[0]).exposure == Exposure()


def test_flat_images_keep_their_tones():
    images = [array_raster(as_bytes(bands([tone], 3, tone)[0]), SETTINGS, None) for tone in (60, 120, 180)]
    assert all(raster.lighting.exposure == Exposure() for raster in light_images(images, SETTINGS))


@pytest.mark.parametrize("turn", range(4))
def test_varied_photographs_are_not_squeezed_into_the_dullest(shared_data, turn):
    images = [np.rot90(case.load()[0], turn) for case in scene_sets(shared_data)["outdoor"]]
    lit = light_images([array_raster(image, SETTINGS, None) for image in images], SETTINGS)
    gains = np.array([raster.lighting.exposure.gain for raster in lit])
    assert gains.min() > 0.6 and np.mean(gains == 1) >= 0.75


def test_a_dark_image_in_the_models_units_is_not_rescaled():
    model = segtool.fit(bands([150, 9000, 30_000], 12)[0].astype(np.uint16), 3)
    blank = bands([150], 12, 1)[0]
    for image in (blank.astype(np.uint16), blank.astype(np.float32)):
        assert np.all(model.apply(image).labels == 1)


@pytest.mark.parametrize("fitted", [1, 16, 1 / 255])
@pytest.mark.parametrize("given", [1, 16, 257, 1 / 255])
def test_a_model_labels_any_bit_depth(fitted, given):
    def at_depth(image, gain):
        return image if gain == 1 else image * (np.uint16(gain) if gain > 1 else gain)

    model, image = segtool.fit(at_depth(textures(0)[0], fitted), 3), textures(1, (0, 1))[0]
    assert changed(model, at_depth(image, fitted), at_depth(image, given)) <= 0.005


def test_the_setting_turns_matching_off():
    image = phases(0)[0]
    model = segtool.fit(image, 3, mode="phases", config={"input.match_exposure": False})
    assert changed(model, image, image // 2) > 0.3


@pytest.mark.parametrize(
    "foreign", [textures(1)[0].T[:, :100].repeat(3, 0), phases(0)[0], np.full((200, 200), 255, np.uint8)]
)
def test_an_image_that_the_model_does_not_fit_gets_a_note_and_low_confidence(foreign):
    model = segtool.fit(textures(0)[0], 3)
    own, other = model.apply(textures(1)[0]), model.apply(foreign)
    assert not own.notes and own.confidence.mean() > 0.8
    assert "looks like nothing" in other.notes[0] and 0 < other.confidence.min() <= other.confidence.max() <= 0.5


@pytest.mark.parametrize("together", [False, True])
def test_a_satellite_scene_keeps_its_classes_at_another_exposure(shared_data, together):
    import tifffile

    scene = tifffile.imread(shared_data / "geotiff/carolina-5band.tif")
    valid, brighter = scene.any(axis=2), as_bytes(scene * 1.08 + 3)
    model = segtool.fit([scene, brighter] if together else [scene], 5, mask=valid)
    first, second = (model.apply(image, mask=valid).labels[valid] for image in (scene, brighter))
    assert np.mean(first != second) <= 0.03


@pytest.mark.parametrize(("dtype", "gain"), [("u2", 4095 / 255), ("u2", 16), ("u2", 257), ("f4", 1 / 255), ("f8", 1)])
def test_a_model_of_format_1_divides_each_image_by_its_usual_white(dtype, gain):
    import imageio.v3 as iio

    from tests.models.store import HERE

    model, image = segtool.load_model(HERE / "format-1/lattice-pdc.npz"), iio.imread(HERE / "format-1/lattice.png")
    deeper = image * float(gain)
    assert changed(model, image, (np.rint(deeper) if dtype == "u2" else deeper).astype(dtype)) <= 0.001
