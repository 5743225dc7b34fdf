import numpy as np
import pytest

from segtool.data.features import Channels
from segtool.data.model import Discriminant
from segtool.features.histograms import count_cells
from segtool.labelmaps.borders import border_discriminant, place_borders
from segtool.labelmaps.discriminant import class_moments
from segtool.numerics.repeating import repeat
from tests.reference.features import drawn_cells, random_channels
from tests.reference.refine import border_fields, patchwork


def moments(cells, labels):
    return class_moments(cells.matrix, labels, cells.cover)


def random_case(seed, shape):
    """Four classes on blocks of 8 pixels, with scores that vary enough for the cap to matter."""
    rng, channels = np.random.default_rng(seed), random_channels(seed, shape)
    blocky = repeat(patchwork(seed, [-(-side // 8) for side in shape], 4), 8, shape)
    discriminant = Discriminant(rng.normal(0, 12, (4, 3, 5)).astype("f4"), rng.normal(0, 3, 4).astype("f4"))
    return channels, discriminant, blocky


@pytest.mark.parametrize("shape", [(1, 60), (60, 1), (48, 64), (45, 71), (50, 67)])
@pytest.mark.parametrize("owners", [(0, 1, 1, 1, 1), (0, 1, 2, 1, 2)])
def test_each_pixel_gets_the_best_class_of_the_literal_twin_that_its_area_allows(shape, owners):
    channels, discriminant, blocky = random_case(0, shape)
    owners = np.uint8(owners)
    areas = np.random.default_rng(1).integers(1, owners.max() + 1, shape, np.uint8) * channels.valid
    labels = place_borders(channels, discriminant, blocky, owners, areas)
    assert np.array_equal(owners[labels], areas)
    fields = np.where(owners[1:, None, None] == areas, border_fields(channels, discriminant, blocky), -np.inf)
    rows, cols = np.nonzero(areas)
    assert np.allclose(fields[labels[rows, cols] - 1, rows, cols], fields.max(0)[rows, cols], atol=1e-3)


def test_classes_that_a_tile_lacks_change_nothing():
    channels, few, blocky = random_case(2, (40, 56))
    ids, areas = np.uint8([0, 2, 3, 100, 255]), channels.valid.astype(np.uint8)
    many = Discriminant(np.full((255, 3, 5), 99, "f4"), np.zeros(255, "f4"))
    many.table[ids[1:] - 1], many.offsets[ids[1:] - 1] = few.table, few.offsets
    owners = np.uint8(np.arange(256) > 0)
    expected = ids[place_borders(channels, few, blocky, owners[:5], areas)]
    assert np.array_equal(place_borders(channels, many, ids[blocky], owners, areas), expected)


def test_a_round_border_between_two_noises_is_found_within_two_pixels():
    rng, radii = np.random.default_rng(0), np.hypot(*np.ogrid[-47:49, -50:46])
    truth = np.uint8(radii < 30) + 1
    channels = Channels((), np.uint8(rng.integers(3, size=(6, 96, 96)) + truth - 1), 4, None)
    cells = truth[4::8, 4::8]
    discriminant = border_discriminant(moments(count_cells(channels, 8), cells), [0] * 6)
    blocky = repeat(cells, 8, truth.shape)
    labels = place_borders(channels, discriminant, blocky, np.uint8([0, 1, 1]), np.ones_like(truth))
    assert abs(radii - 30)[labels != truth].max() < 2 < 3 < abs(radii - 30)[blocky != truth].max()


def test_a_channel_of_long_wavelength_counts_less():
    labels = patchwork(0, (14, 17), 3)
    even, long = (border_discriminant(moments(drawn_cells(0, labels), labels), [0, 0, last]).table for last in (0, 20))
    assert abs(long[:, 2]).sum() < abs(even[:, 2]).sum() / 5
    assert abs(long[:, 0]).sum() > abs(even[:, 0]).sum() / 2
