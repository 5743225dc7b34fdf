import numpy as np

from benchmarks.mosaics import SAMPLES, compose, load_plates, read_picture, with_variants
from benchmarks.peers import gabor_kmeans
from segtool.engine.scoring import Rules, score_pair

FLAT = [np.full((40, 40), 10 * shade, np.uint8) for shade in range(9)]


def test_the_truth_tells_which_plate_each_pixel_came_from():
    mosaic = compose(FLAT, 3, 7, (210, 330), patches=16, details=2)
    assert mosaic.image.shape == (210, 330)
    assert np.unique(mosaic.truth).tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert score_pair(mosaic.truth, mosaic.image, Rules()).error == 0
    assert score_pair(mosaic.truth, mosaic.image, Rules(regions=True)).classes > 7


def test_the_seed_decides_the_mosaic():
    first, again, other = (compose(FLAT, seed, 3, (64, 64)).image for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_samples_stretch_to_sixteen_textures():
    assert len(with_variants(load_plates(), 16)) >= 16


def test_the_plain_peer_mostly_finds_the_textures_of_the_sample_mosaic():
    labels = gabor_kmeans(read_picture(SAMPLES / "mosaic.png"), 3)
    assert score_pair(labels, SAMPLES / "truth/mosaic.png", Rules()).error < 0.25
