import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import segtool
from tests.conftest import three_textures

TRUTH = np.indices((96, 144))[1] // 48


@pytest.mark.parametrize("segment", [segtool.segment_pdc, segtool.segment_hier])
def test_three_textures_are_found_and_nothing_is_changed_or_written(segment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    image = three_textures()
    result = segment(image, k=3)
    assert set(np.unique(result.labels)) == {1, 2, 3}
    assert segtool.score(result, TRUTH).error < 0.1
    assert result.overlay().shape == (96, 144, 3)
    assert np.array_equal(image, three_textures())
    assert not list(tmp_path.iterdir())


def test_a_path_and_any_memory_layout_give_the_same_labels(picture):
    image = three_textures()
    frozen = np.frombuffer(image.tobytes(), np.uint8).reshape(image.shape)
    forms = [picture(), str(picture()), np.asfortranarray(image), frozen, image[..., None], image.astype(">u2")]
    assert all(
        np.array_equal(segtool.segment_pdc(form, 3).labels, segtool.segment_pdc(image, 3).labels) for form in forms
    )


def test_maps_asked_for_later_are_those_of_the_image_as_it_was():
    image, mask = three_textures(), np.indices((96, 144))[0] > 8
    prompt, late = (segtool.segment_hier(image, 3, mask=mask) for _ in range(2))
    confidence, level = prompt.confidence, prompt.level(5)
    image[:], mask[:] = 0, False
    late = pickle.loads(pickle.dumps(late))
    assert np.array_equal(late.confidence, confidence) and np.array_equal(late.level(5), level)
    assert np.array_equal(late.level(3), late.labels)
    assert not late.labels[:9].any() and late.labels[9:].all()
    assert 0 <= confidence.min() < confidence.max() <= 1


def test_config_is_a_preset_a_file_or_a_mapping_and_arguments_override_it(tmp_path):
    (tmp_path / "my.yaml").write_text("k: 5\nfeatures:\n  wavelengths: []\n")
    forms = "colour-only", tmp_path / "my.yaml", {"features": {"wavelengths": []}}, {"features.wavelengths": ()}
    settings = {segtool.fit(three_textures(), 2, config=form).settings for form in forms}
    assert [(one.k, one.features.wavelengths) for one in settings] == [(2, ())]


@pytest.mark.parametrize("method", ["pdc", "hier"])
def test_a_model_from_arrays_files_or_a_folder_is_the_same_and_survives_saving(picture, tmp_path, method):
    paths, arrays = [picture("in/a.png"), picture("in/b.png", 1)], [three_textures(0), three_textures(1)]
    models = [segtool.fit(images, 3, method=method) for images in (arrays, iter(paths), tmp_path / "in")]
    models[0].save(tmp_path / "m.npz")
    first, *others = (model.apply(three_textures(2)) for model in (*models, segtool.load_model(tmp_path / "m.npz")))
    assert segtool.score(first, TRUTH).error < 0.1
    assert all(np.array_equal(first.labels, other.labels) for other in others)


def test_validate_describes_the_tree_of_segment_hier():
    validation, result = segtool.validate(three_textures()), segtool.segment_hier(three_textures())
    assert (validation.k, validation.stable) == (result.k, result.stable_levels)
    assert 3 in [level.k for level in validation.stable]


def test_calls_from_several_threads_agree():
    with ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(lambda _: segtool.segment_pdc(three_textures(), 3).labels, range(8))
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda image: segtool.segment_pdc(image, 0), "k: expected"),
        (lambda image: segtool.segment_pdc(image, jobs=0), "jobs: expected"),
        (lambda image: segtool.segment_pdc(image, config=3), "config: expected"),
        (lambda image: segtool.segment_pdc("missing.png"), "missing.png"),
        (lambda image: segtool.segment_pdc(image, 2).level(2), "segment_hier"),
        (lambda image: segtool.segment_hier(image, 2, max_k=4).level(5), "levels 1 to 4"),
        (lambda image: segtool.fit([]), "no images"),
        (lambda image: segtool.fit([image], method="kmeans"), "pdc or hier"),
        (lambda image: segtool.fit([image, image], mask=[image]), "2 images but 1 masks"),
        (lambda image: segtool.fit(image, 2).apply(image, config={"k": 3}), "fit again"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(segtool.SegtoolError, match=message):
        call(three_textures())
