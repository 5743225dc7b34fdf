import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import gaussian_filter

from segtool.data.raster import Stack
from segtool.data.windows import whole
from segtool.errors import InputError
from segtool.settings.run import InputSettings
from segtool.storage.formats import animations
from segtool.storage.images import open_planes, read_planes
from segtool.storage.label_files import read_pair

VOLUME = np.random.default_rng(0).integers(1, 256, (6, 40, 50), np.uint8)
DEFAULTS = InputSettings()


def tiles_of(planes):
    return [plane.read(whole(plane.info)) for plane in planes]


def pixels_of(planes):
    return np.stack([tile.pixels for tile in tiles_of(planes)])


def save_frames(path, frames=VOLUME, **options):
    first, *others = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=others, **options)


def append_pages(path):
    for plane in VOLUME:
        tifffile.imwrite(path, plane, append=True)


def with_axes(axes, **options):
    return lambda path: tifffile.imwrite(path, VOLUME, metadata={"axes": axes}, **options)


WRITERS = {  # each with the axis, and whether it is a guess
    "imagej.tif": (with_axes("ZYX", imagej=True), "Z", False),
    "truncated.tif": (with_axes("TYX", imagej=True, truncate=True), "T", False),
    "ome.tif": (with_axes("TYX", ome=True, compression="zlib"), "T", False),
    "shaped.tif": (lambda path: tifffile.imwrite(path, VOLUME, tile=(16, 16)), "Z", True),
    "appended.tif": (append_pages, "Z", True),
    "pillow.tif": (save_frames, "Z", True),
    "a.npy": (lambda path: np.save(path, VOLUME), "Z", True),
    "a.gif": (save_frames, "T", False),
    "a.png": (save_frames, "T", False),
    "a.webp": (lambda path: save_frames(path, lossless=True), "T", False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_stack_gives_its_planes_in_any_order_and_process(tmp_path, name):
    write, axis, guessed = WRITERS[name]
    write(path := tmp_path / name)
    planes = open_planes(path, DEFAULTS, None)
    info = planes[-1].info
    assert (len(planes), info.stack.axes, info.stack.shape) == (6, axis, (6,))
    assert any("taken as" in note for note in info.notes) == guessed
    assert len(pickle.dumps(planes)) < 2000
    for copy in (planes, pickle.loads(pickle.dumps(planes)), pickle.loads(pickle.dumps(list(planes)))):
        np.testing.assert_array_equal(pixels_of(copy[::-1])[..., 0], VOLUME[::-1])
    (page,) = open_planes(path, InputSettings(page=4), None)
    assert page.info.stack is None
    np.testing.assert_array_equal(pixels_of([page])[0, ..., 0], VOLUME[3])


@pytest.mark.parametrize("name", WRITERS)
def test_a_stack_that_was_cut_short_is_refused(tmp_path, name):
    WRITERS[name][0](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match="damaged"):
        open_planes(path, DEFAULTS, None)


@pytest.mark.parametrize("axes", ["TZCYX", "ZTCYX", "CZTYX"])
def test_depth_changes_fastest_and_channels_are_bands(tmp_path, axes):
    array = np.random.default_rng(0).integers(0, 256, (2, 3, 20, 30, 2), np.uint8)
    stored = np.einsum(f"TZYXC->{axes}", array)
    tifffile.imwrite(tmp_path / "a.tif", stored, ome=True, photometric="minisblack", metadata={"axes": axes})
    planes = open_planes(tmp_path / "a.tif", DEFAULTS, None)
    assert planes[0].info.stack == Stack("TZ", (2, 3))
    np.testing.assert_array_equal(pixels_of(planes), array.reshape(6, 20, 30, 2))


def test_pages_that_form_no_one_stack_need_a_page(tmp_path):
    tifffile.imwrite(tmp_path / "axes.tif", VOLUME.reshape(3, 2, 40, 50))
    for image in (VOLUME[0], VOLUME[0, :-1]):
        tifffile.imwrite(tmp_path / "sizes.tif", image, append=True)
    for name in ("axes.tif", "sizes.tif"):
        with pytest.raises(InputError, match="--page"):
            open_planes(tmp_path / name, DEFAULTS, None)
        assert len(open_planes(tmp_path / name, InputSettings(page=2), None)) == 1


@pytest.mark.parametrize(
    ("shape", "settings", "planes", "plane", "noted"),
    [
        ((40, 50, 3), {}, 1, (40, 50, 3), False),
        ((3, 40, 50), {}, 1, (40, 50, 3), True),
        ((1, 40, 50), {}, 1, (40, 50, 1), True),
        ((24, 64, 64), {}, 24, (64, 64, 1), True),
        ((32, 32, 32), {}, 32, (32, 32, 1), True),
        ((40, 30, 300), {}, 40, (30, 300, 1), True),
        ((30, 30, 200), {}, 1, (30, 30, 200), True),
        ((61, 34, 20), {}, 1, (61, 34, 20), True),
        ((7, 40, 50), {"bands": (4, 3, 2)}, 1, (40, 50, 3), True),
        ((3, 40, 50), {"page": 2}, 1, (40, 50, 1), True),
        ((3, 40, 50, 1), {}, 3, (40, 50, 1), True),
        ((1, 24, 64, 64), {}, 1, (24, 64, 64), False),
        ((5, 3, 40, 50), {}, 5, (40, 50, 3), True),
        ((2, 5, 40, 50), {}, 10, (40, 50, 1), True),
        ((2, 5, 40, 50, 3), {}, 10, (40, 50, 3), True),
    ],
)
def test_the_axes_of_an_array_follow_from_its_shape_and_a_guess_is_told(shape, settings, planes, plane, noted):
    found = read_planes(np.zeros(shape, np.uint8), InputSettings(**settings), None)
    info = found[0].info
    assert (len(found), (info.rows, info.cols, info.bands), bool(info.notes)) == (planes, plane, noted)


def test_bands_first_are_the_same_picture_and_a_doubtful_shape_is_refused():
    (tile,) = tiles_of(read_planes(VOLUME[:3], DEFAULTS, None))
    assert tile.is_rgb
    np.testing.assert_array_equal(tile.pixels, np.moveaxis(VOLUME[:3], 0, 2))
    with pytest.raises(InputError, match=r"may be depth.*\(depth, rows, cols, 1\)"):
        read_planes(np.zeros((50, 80, 200)), DEFAULTS, None)


def test_a_mask_has_one_plane_or_as_many(tmp_path):
    tifffile.imwrite(tmp_path / "mask.tif", VOLUME > 99)
    for mask in (VOLUME > 99, tmp_path / "mask.tif"):
        valid = [tile.valid for tile in tiles_of(read_planes(VOLUME, DEFAULTS, mask))]
        np.testing.assert_array_equal(valid, VOLUME > 99)
    for tile in tiles_of(pickle.loads(pickle.dumps(read_planes(VOLUME, DEFAULTS, VOLUME[0] > 99)))):
        np.testing.assert_array_equal(tile.valid, VOLUME[0] > 99)
    with pytest.raises(InputError, match="the mask has 5 planes but the image has 6"):
        read_planes(VOLUME, DEFAULTS, VOLUME[1:])


def test_one_plane_with_data_is_enough():
    stack = np.full((100, 20, 30, 1), np.nan)
    with pytest.raises(InputError, match="no valid pixel"):
        read_planes(stack, DEFAULTS, None)
    stack[41] = 0.5
    valid = [tile.valid is None or tile.valid.any() for tile in tiles_of(read_planes(stack, DEFAULTS, None))]
    assert np.flatnonzero(valid).tolist() == [41]


@pytest.mark.parametrize("unit", [1.0, 1e-12])
def test_a_dark_plane_stays_darker_than_a_bright_one(unit):
    stack = VOLUME[0] * np.array([1, 1, 40, 40, 40])[:, None, None] * unit
    dark, *_, bright = (tile.pixels.mean() / tile.white for tile in tiles_of(read_planes(stack, DEFAULTS, None)))
    assert bright / dark == pytest.approx(40, rel=0.05)


@pytest.mark.parametrize("name", ["a.tif", "a.npy"])
def test_the_planes_that_were_read_do_not_stay_in_memory(tmp_path, name):
    stack = np.ones((200, 200, 300), np.uint8)
    (np.save if name == "a.npy" else tifffile.imwrite)(tmp_path / name, stack)
    planes = list(open_planes(tmp_path / name, DEFAULTS, None))
    tracemalloc.start()
    total = sum(int(plane.read(whole(plane.info)).pixels.sum()) for plane in planes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == stack.size
    assert peak < stack.nbytes / 10


def test_threads_that_read_an_animation_decode_each_frame_once(tmp_path, monkeypatch):
    frames = np.tile(VOLUME, (10, 1, 1))
    save_frames(tmp_path / "a.png", frames, duration=250)
    planes = open_planes(tmp_path / "a.png", DEFAULTS, None)
    assert planes[0].info.stack.seconds_per_frame == 0.25
    decoded, decode = [], animations.load_whole
    monkeypatch.setattr(animations, "load_whole", lambda image: decoded.append(1) or decode(image))
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(np.squeeze(list(pool.map(lambda plane: pixels_of([plane]), planes))), frames)
    assert len(decoded) <= len(frames)


def test_stacks_of_labels_and_truth_are_read_whole(tmp_path):
    tifffile.imwrite(tmp_path / "labels.tif", VOLUME % 3, imagej=True, metadata={"axes": "ZYX"})
    pair = read_pair(tmp_path / "labels.tif", VOLUME % 2)
    np.testing.assert_array_equal([pair.labels, *pair.truths], [VOLUME % 3, VOLUME % 2])
    with pytest.raises(InputError, match="is 50×40×6 but the truth is 50×40;"):
        read_pair(tmp_path / "labels.tif", VOLUME[0] % 2)


def test_pages_that_a_file_calls_channels_are_bands_with_a_note_if_they_are_many(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.tile(VOLUME, (2, 1, 1)), imagej=True)
    (plane,) = open_planes(tmp_path / "a.tif", DEFAULTS, None)
    assert plane.info.bands == 12
    assert "not a stack" in plane.info.notes[0]


@pytest.mark.parametrize("shape", [(85, 70, 200), (30, 80, 200), (64, 64, 64)])
def test_spectra_are_told_from_a_volume_by_their_content(tmp_path, shape):
    rng = np.random.default_rng(0)
    spectra = gaussian_filter(rng.normal(size=(4, shape[2])), (0, 8))
    materials = np.digitize(gaussian_filter(rng.normal(size=shape[:2]), 4), [-0.05, 0, 0.05])
    np.save(tmp_path / "cube.npy", spectra[materials] + rng.normal(0, 0.02, shape))
    (plane,) = open_planes(tmp_path / "cube.npy", DEFAULTS, None)
    assert plane.info.bands == shape[2]
    fading = gaussian_filter(rng.normal(size=(30, 80, shape[2])), 3) + np.linspace(0, 1, 30)[:, None, None]
    assert len(read_planes(fading, DEFAULTS, None)) == 30
    assert (
        len(
            read_planes(
                np.linspace(1, 2, 24)[:, None, None] * (np.eye(64).cumsum(0) + np.arange(64)[:, None] / 9),
                DEFAULTS,
                None,
            )
        )
        == 24
    )
