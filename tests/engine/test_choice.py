from dataclasses import replace

import cv2
import numpy as np
import pytest

import segtool
from benchmarks.mosaics import SAMPLES, compose, load_plates, read_picture
from benchmarks.scenes import agreement
from calibration import drawings
from segtool.data.raster import Georeference
from segtool.engine.choice import CLOSE, _winner, choose_mode
from segtool.engine.light import light_images
from segtool.engine.scaling import photograph_scale
from segtool.settings.resolve import changed
from segtool.settings.root import Settings
from segtool.storage.arrays import array_raster
from segtool.storage.images import open_raster

UNSEEN = 10**6  # seeds from here on were not used for the calibration


def raster_of(image, mask=None):
    return array_raster(image, Settings().input, mask)


def choice_for(*rasters, **changes):
    settings = changed(Settings(), changes)
    return choose_mode(light_images(rasters, settings.input), settings)


def enlarged(image, times, noise=3):
    large = cv2.resize(image, None, fx=times, fy=times, interpolation=cv2.INTER_CUBIC)
    return np.clip(large + np.random.default_rng(0).normal(0, noise, large.shape), 0, 255).astype(np.uint8)


def particles(side, radius, count, noise=8):
    rng, truth = np.random.default_rng(1), np.zeros((side, side), np.uint8)
    for centre in rng.integers(side, size=(count, 2)).tolist():
        cv2.circle(truth, centre, radius, 1, -1)
    return np.clip(rng.normal(70 + 110 * truth, noise), 0, 255).astype(np.uint8), truth + 1


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("name", ["cat.jpg", "coffee.jpg", "rocket.jpg", "mosaic.png", "textures/gravel.png"])
def test_photographs_are_told_from_textures_in_colour_and_in_grey(name, grey):
    pixels = cv2.imread(str(SAMPLES / name), cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR_RGB)
    assert choice_for(raster_of(pixels)).mode == ("objects" if name.endswith(".jpg") else "textures")


@pytest.mark.parametrize(("kind", "mode"), [("phases", "phases"), ("land", "phases"), ("mosaic", "textures")])
def test_new_drawings_get_their_mode(kind, mode):
    plates = [load_plates()] * (kind == "mosaic")
    images = (getattr(drawings, kind)(np.random.default_rng(UNSEEN + seed), *plates)[0] for seed in range(12))
    assert sum(choice_for(raster_of(image)).mode == mode for image in images) >= 11


def test_gratings_that_differ_only_in_direction_are_textures():
    rows, cols = np.indices((256, 256))
    grating = np.uint8(128 + 100 * np.sin(np.where(cols < 128, rows, cols) * np.pi / 4))
    assert choice_for(raster_of(grating), k=2).mode == "textures"


@pytest.mark.parametrize("segment", [segtool.segment_pdc, segtool.segment_hier])
@pytest.mark.parametrize(("side", "radius", "count"), [(60, 3, 20), (300, 4, 200), (900, 6, 150)])
def test_particles_are_found_to_the_pixel_at_any_size_of_image(segment, side, radius, count):
    image, truth = particles(side, radius, count)
    result = segment(image, 2)
    assert (result.mode, result.scale) == ("phases", 1)
    assert agreement(result.labels, truth).iou > 98


@pytest.mark.parametrize("name", ["cat", "coffee", "rocket"])
def test_a_large_photograph_is_reduced_to_the_size_of_a_small_one_wherever_it_lies(name):
    raster = raster_of(enlarged(read_picture(SAMPLES / f"{name}.jpg"), 4))
    placed = replace(raster, info=replace(raster.info, georeference=Georeference(None, (1, 0, 0, 0, -1, 0))))
    choice = choice_for(raster)
    assert choice == choice_for(placed)
    assert choice.mode == "objects"
    assert choice.scale == photograph_scale(raster.info) < 0.3


def test_a_large_sharp_scene_is_not_reduced_to_a_dozen_regions():
    choice = choice_for(raster_of(np.tile(read_picture(SAMPLES / "coffee.jpg")[::2, ::2], (16, 12, 1))))
    assert choice.mode != "objects"


@pytest.mark.parametrize("side", [600, 1500])
def test_a_large_image_of_fine_textures_keeps_its_resolution(side):
    choice = choice_for(raster_of(compose(load_plates(), 0, 3, (side, side)).image))
    assert (choice.mode, choice.scale) == ("textures", 1)


def test_oversampled_textures_are_reduced_to_their_detail():
    choice = choice_for(raster_of(enlarged(compose(load_plates(), 0, 3, (700, 700)).image, 4)))
    assert choice.mode == "textures"
    assert choice.scale in (0.25, 0.5)


@pytest.mark.parametrize("name", ["mosaic.png", "cat.jpg"])
def test_a_small_part_of_a_large_frame_is_judged_as_if_it_were_alone(name):
    picture = np.atleast_3d(read_picture(SAMPLES / name))
    margins = [(1200, 700), (300, 1500)]
    frame, valid = np.pad(picture, [*margins, (0, 0)], "wrap"), np.pad(np.ones(picture.shape[:2], bool), margins)
    framed, alone = choice_for(raster_of(frame, valid)), choice_for(raster_of(picture))
    assert (framed.mode, framed.scale) == (alone.mode, 1)


@pytest.mark.parametrize("shape", [(1, 400_000), (700, 700)])
@pytest.mark.parametrize("valid_pixels", [1, 10**6])
def test_flat_thin_and_nearly_empty_images_get_a_scale(shape, valid_pixels):
    valid = np.arange(np.prod(shape)).reshape(shape) < valid_pixels
    assert 0 < choice_for(raster_of(np.full(shape, 7, np.uint8), valid)).scale <= 1


def test_a_given_mode_is_kept_and_a_small_image_is_not_read_for_it():
    unreadable = replace(raster_of(np.zeros((484, 645), np.uint8)), selection=None)
    for mode in ("textures", "objects", "phases"):
        choice = choose_mode([unreadable], changed(Settings(), {"mode": mode}))
        assert (choice.mode, choice.scale, choice.notes) == (mode, 1, ())


def test_a_given_scale_is_rounded_to_a_small_fraction():
    assert choice_for(raster_of(np.zeros((5, 5))), **{"input.scale": 0.3334}).scale == 1 / 3


def test_a_collection_gets_the_mode_of_most_of_its_images():
    mosaic, dots = raster_of(read_picture(SAMPLES / "mosaic.png")), raster_of(particles(300, 4, 200)[0])
    assert choice_for(mosaic, dots, dots, mosaic, dots).mode == "phases"
    assert choice_for(mosaic, dots, mosaic, mosaic, dots).mode == "textures"


def test_one_texture_is_split_by_tone_but_a_collection_of_different_ones_by_texture():
    plates = load_plates()
    gravel = [raster_of(np.ascontiguousarray(np.rot90(plates[-1], turn))) for turn in range(3)]
    assert choice_for(gravel[0]).mode == choice_for(*gravel).mode == "textures"
    assert choice_for(gravel[0], k=2).mode == choice_for(*gravel, k=2).mode == "phases"
    assert choice_for(*map(raster_of, plates), k=3).mode == "textures"
    assert choice_for(*map(raster_of, plates[1:]), k=2).mode == "textures"


def test_only_a_close_choice_names_the_other_mode():
    assert _winner(np.array([3, 0, 2 * CLOSE])) == ("objects", ())
    mode, (note,) = _winner(np.array([3, 0, CLOSE / 2]))
    assert mode == "objects"
    assert "--mode phases" in note


def test_no_benchmark_mosaic_or_plate_leaves_textures(shared_data):
    folders = [each for each in (shared_data / "bench").glob("*/images") if each.parent.name not in ("bsds", "steel")]
    for path in (path for folder in [*folders, shared_data / "brodatz"] for path in folder.glob("*.png")):
        assert choice_for(open_raster(path, Settings().input, None)).mode == "textures", path


@pytest.mark.parametrize("name", ["geotiff/carolina-5band.tif", "geotiff/RGB.byte.tif", "aerial/miramar.png"])
def test_a_varied_scene_from_above_is_not_one_texture(shared_data, name):
    result = segtool.segment_pdc(shared_data / name)
    assert result.mode != "textures"
    assert result.k >= 3
