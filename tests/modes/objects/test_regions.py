import cv2
import numpy as np
import pytest

from segtool.data.sites import SiteHistograms
from segtool.modes.objects.basins import LEVELS, SMOOTHING, find_basins
from segtool.modes.objects.cells import is_drawing, sketch_tile
from segtool.modes.objects.counting import count_scores, distances_left, fitted_class_price
from segtool.modes.objects.edges import edge_strength
from segtool.modes.objects.graph import count_bins, measure_borders
from segtool.modes.objects.merging import LARGE_SHARE, LEAST_DISTANCE, merge_regions
from segtool.modes.objects.regions import channel_weights, cut_sites, grow_regions
from segtool.settings.stages import SceneSettings
from segtool.solvers.ranking import ranked_counts
from tests.reference import scene as literal
from tests.reference.scene import PALETTE, channels_of, noisy, shapes
from tests.reference.sites import even_binning, same_partition


def random_basins(seed, shape=(22, 27)):
    rng = np.random.default_rng(seed)
    edges, valid = rng.random(shape, "f4"), rng.random(shape) > 0.15
    return edges, valid, find_basins(edges, valid)


@pytest.mark.parametrize("seed", range(3))
def test_cells_share_a_basin_when_they_drain_to_the_same_place(seed):
    edges, valid, basins = random_basins(seed)
    relief = np.rint(cv2.GaussianBlur(edges, (5, 5), SMOOTHING, borderType=cv2.BORDER_REPLICATE) * LEVELS)
    relief[~valid] = np.inf
    sinks = [np.ravel_multi_index(literal.sink(relief, *cell), valid.shape) for cell in np.argwhere(valid)]
    assert np.array_equal(basins[valid], np.unique(sinks, return_inverse=True)[1])
    assert (basins[~valid] == -1).all()


def test_a_plateau_is_one_basin():
    assert not find_basins(np.zeros((9, 12), "f4"), np.ones((9, 12), bool)).any()


@pytest.mark.parametrize("seed", range(3))
def test_borders_agree_with_their_literal_twin(seed):
    edges, _, basins = random_basins(seed)
    found, expected = measure_borders(basins, edges), literal.borders(basins, edges)
    pairs = [tuple(pair) for pair in found.pairs.tolist()]
    assert sorted(pairs) == sorted(expected)
    assert found.lengths.tolist() == [len(expected[pair]) for pair in pairs]
    assert found.strengths == pytest.approx([sum(expected[pair]) for pair in pairs])


def test_a_region_counts_the_bins_of_its_cells():
    _, valid, basins = random_basins(0)
    channels = channels_of(np.random.default_rng(0).integers(0, 256, valid.shape, np.uint8), valid)
    counts = count_bins(sketch_tile(channels, 1), basins)
    for region, histograms in enumerate(counts):
        assert np.array_equal(histograms, [np.bincount(p[basins == region], minlength=8) for p in channels.binned])


@pytest.mark.parametrize("seed", range(3))
def test_merging_agrees_with_measuring_everything_anew_at_each_step(seed):
    edges, valid, basins = random_basins(seed, (16, 20))
    values = np.random.default_rng(seed).random((*edges.shape, 3))
    points = np.float32([values[basins == basin].mean(0) for basin in range(basins.max() + 1)])
    shares = np.float32(np.bincount(basins[valid]) / valid.sum())
    merges = merge_regions(measure_borders(basins, edges), points, shares, np.inf)
    prices, maps = zip(*literal.merges(basins, edges, values, LEAST_DISTANCE), strict=True)
    assert merges.prices == pytest.approx(np.maximum.accumulate(prices), rel=1e-4)
    for step in np.flatnonzero(np.diff(merges.prices)):
        assert same_partition(merges.owners(merges.prices[step + 1])[basins[valid]], maps[step][valid])


@pytest.mark.parametrize("least", [1, 2, 3])
def test_large_regions_are_kept_apart_while_small_ones_go_on_merging(least):
    edges, valid, basins = random_basins(0, (40, 50))
    shares = np.float32(np.bincount(basins[valid]) / valid.sum())
    points = np.random.default_rng(0).random((len(shares), 3), np.float32)
    merges = merge_regions(measure_borders(basins, edges), points, shares, np.inf, least)
    sizes = np.sort(np.bincount(merges.owners(np.inf), shares))
    assert np.count_nonzero(sizes >= LARGE_SHARE) == least
    assert sizes[-least:].sum() > 0.98


def test_a_cell_takes_the_bins_of_any_valid_pixel_in_it():
    valid = np.indices((9, 11)).sum(0) % 2 == 1
    valid[:2, :2] = False
    sketch = sketch_tile(channels_of(noisy(np.full((9, 11), 100)), valid), 2)
    assert np.array_equal(sketch.valid, np.pad(valid, (0, 1)).reshape(5, 2, 6, 2).any((1, 3)))


def test_only_plain_shapes_are_a_drawing():
    assert is_drawing(channels_of(PALETTE[shapes()]))
    assert not is_drawing(channels_of(noisy(PALETTE[shapes()])))
    assert not is_drawing(channels_of(np.uint8(128 + 100 * np.sin(np.indices((256, 256))[0] * np.pi / 4))))


def test_an_outline_is_stronger_than_equally_steep_steps_within_a_texture():
    rows, cols = np.indices((128, 192))
    pixels = np.where(cols < 64, (rows // 6 + cols // 6) % 2, cols >= 128) * 100 + 50
    edges = edge_strength(sketch_tile(channels_of(noisy(pixels, 2)), 2), 12)
    assert edges[:, 63:65].mean() > 3 * edges[10:-10, 8:22].max()


def test_regions_are_cut_into_enough_sites_that_keep_close_to_their_region():
    tree = grow_regions(
        channels_of(noisy(PALETTE[shapes()], 12)), 2, 12, channel_weights(15, 12, 0.25), SceneSettings(stop_price=0.1)
    )
    whole, cut, bare = (cut_sites([tree], *how) for how in ((1, True), (20, True), (20, False)))
    assert len(whole.areas) == cut.uncut < 30 <= len(cut.areas)
    pairs = np.unique([cut.maps[0].ravel(), whole.maps[0].ravel()], axis=1)
    assert pairs.shape[1] == len(cut.areas)
    regions = whole.frequencies[pairs[1]]
    assert cut.frequencies == pytest.approx(0.9 * regions + 0.1 * bare.frequencies, abs=1e-6)
    assert set(map(tuple, cut.adjacent.tolist())) == set(literal.borders(cut.maps[0], cut.maps[0]))


@pytest.mark.parametrize("looks", [1, 2, 5])
def test_the_likeliest_count_is_that_of_the_distinct_looks(looks):
    frequencies = np.eye(8, dtype="f4")[np.arange(20) % looks, None]
    sites = SiteHistograms(frequencies, np.ones(20, "f4"), np.ones(1, "f4"), 100.0, even_binning(1, 8))
    assert likely_counts(sites, 24)[0] == looks
    assert max(likely_counts(sites, 3)) == 3


def test_a_sliver_that_mixes_two_looks_is_no_class_of_its_own():
    frequencies = np.float32([[[1, 0]], [[0.5, 0.5]], [[0, 1]]])
    sites = SiteHistograms(frequencies, np.float32([1.5, 0.01, 1.49]), np.ones(1, "f4"), 100.0, even_binning(1, 2))
    assert likely_counts(sites, 24)[0] == 2


def likely_counts(sites, most):
    return ranked_counts(count_scores(distances_left(sites, most), fitted_class_price()))
