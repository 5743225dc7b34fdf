import io

import numpy as np
import pytest
from PIL import Image

from segtool.data.labels import LabelMaps
from segtool.data.raster import Tile
from segtool.data.solution import Mixtures
from segtool.engine.features import extract_features
from segtool.engine.fitting import fit_model
from segtool.engine.validation import validate_record
from segtool.report.chart import Axis, Chart
from segtool.report.contact_sheet import contact_sheet
from segtool.report.overlay import tint
from segtool.report.palette import colour_table
from segtool.report.sheet import Sheet
from segtool.report.solver_plots import class_density
from segtool.report.tree_plots import OPEN_END, ranges_picture, tree_plot
from segtool.runs.plots import write_plots
from segtool.runs.previews import write_previews
from segtool.settings.root import Settings
from segtool.storage.arrays import array_raster
from segtool.storage.run_folder import RunFolder
from tests.report.runs import LEAVES, make_record

pytestmark = pytest.mark.filterwarnings("error")

NOISE = np.random.default_rng(0).integers(0, 60, (64, 96, 3), np.uint8)
HALVES = NOISE + np.repeat([0, 190], 48).astype(np.uint8)[:, None]


def pixels(png):
    return np.array(Image.open(io.BytesIO(png)))


def has_colour(picture, colour):
    return (np.abs(picture.astype(int) - colour).max(axis=2) <= 2).any()


@pytest.mark.parametrize("name", ["$x^$", r"$\nosuch{$", "写真", "caf\udce9", "a\tb"])
def test_any_name_is_drawn_as_text(name):
    assert pixels(Sheet(300, 60, name).png()).min() < 100
    assert Chart(300, 60, name).pixels().min() < 100


def test_each_stable_level_is_a_bar_over_its_exact_range():
    picture = ranges_picture(validate_record(make_record("a")), 680, 300)
    orange = (picture == (213, 94, 0)).all(axis=2)
    bar = np.flatnonzero(orange[orange.sum(axis=1).argmax()])  # that of k = 2, from λ = 0.1 to 0.6 over log 2
    ends = 60 + 600 * np.log([OPEN_END, 6 * OPEN_END]) / np.log(6 * OPEN_END**2)
    assert bar[[0, -1]] == pytest.approx(ends, abs=4)


@pytest.mark.parametrize(
    ("axis", "ticks"),
    [
        (Axis("", 0.15, 7, 0, 1, log=True), [0.2, 0.5, 1, 2, 5]),
        (Axis("", 0.002, 300, 0, 1, log=True), [0.01, 0.1, 1, 10, 100]),
        (Axis("", 0, 25, 0, 1), [0, 5, 10, 15, 20, 25]),
        (Axis("", 0, 2, 0, 1, least_step=1), [0, 1, 2]),
    ],
)
def test_ticks_are_round_numbers_within_the_range(axis, ticks):
    assert axis.ticks() == pytest.approx(ticks)


def test_the_tree_has_a_thumbnail_of_the_stable_levels_only():
    grey = np.full((60, 80, 3), 128, np.uint8)
    validation = validate_record(make_record("a"))
    drawn = pixels(tree_plot("a", validation, grey, LEAVES))
    second, fourth = (tint(grey, np.full((60, 80), label, np.uint8))[0, 0] for label in (2, 4))
    thumbnail = 220 * 165  # class 2 has 3/4 of level 2 and 1/4 of level 4, and would have 3/4 of level 3
    assert (drawn == second).all(axis=2).sum() == pytest.approx(thumbnail, rel=0.1)
    assert (drawn == fourth).all(axis=2).sum() == pytest.approx(thumbnail / 2, rel=0.1)


@pytest.mark.parametrize(("circular", "span"), [(True, (0, 1)), (False, (-1, 2))])
def test_a_class_density_integrates_to_one(circular, span):
    mixtures = Mixtures(np.array([[0.02, 0.9]]), np.array([[0.05, 0.1]]), np.array([[[0.7, 0.3]]]), np.ones(1))
    values = np.linspace(*span, 2000)
    assert np.trapezoid(class_density(mixtures, 0, 0, values, circular), values) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("method", "kinds"), [("pdc", ["trace", "histograms"]), ("hier", ["trace", "histograms", "stability", "tree"])]
)
@pytest.mark.parametrize("image", [HALVES, np.zeros((1, 1, 1), np.uint8)], ids=["halves", "one pixel"])
def test_every_plot_of_a_fit_is_written(tmp_path, method, kinds, image):
    folder, settings = RunFolder(tmp_path), Settings(k=2)
    rasters, ones = [array_raster(image, settings.input, None)], np.ones(image.shape[:2], np.uint8)
    fit = fit_model(rasters, method, settings)
    write_previews(folder, "a", rasters, [[LabelMaps(ones, ones)]], colour_table(fit.model.legend))
    assert write_plots(folder, "a", fit) == [folder.plot("a", kind) for kind in kinds]
    assert has_colour(pixels(folder.plot("a", "histograms").read_bytes()), (213, 94, 0))


@pytest.mark.parametrize("rows", [1, 64])
def test_the_contact_sheet_shows_the_image_and_its_channels_despite_a_mask(rows):
    image = np.zeros((rows, 96, 3), np.uint8)
    image[:, :48], image[:, 48:] = (200, 30, 30), (30, 30, 200)
    tile = Tile(image, np.tile(np.arange(96) > 20, (rows, 1)), 255, True)
    sheet = pixels(contact_sheet(tile, extract_features(tile, Settings())))
    assert has_colour(sheet, (200, 30, 30))
    assert has_colour(sheet, (30, 30, 200))
