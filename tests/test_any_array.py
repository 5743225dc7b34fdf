"""Whatever the array, the answer is valid labels, or a refusal where no pixel has data."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import segtool
from tests.conftest import three_textures

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")  # a user would see NumPy's complaints

SIDES = st.sampled_from([1, 2, 3, 7, 17, 33, 65, 101])
DTYPES = st.sampled_from(["?", "u1", "i1", "u2", ">u2", "i2", "u4", "i8", "u8", "f2", "f4", "f8"])
PATTERNS = {  # each from 0 to 1
    "black": lambda rng, shape: np.zeros(shape),
    "constant": lambda rng, shape: np.full(shape, rng.random()),
    "one dot": lambda rng, shape: np.arange(np.prod(shape)).reshape(shape) == rng.integers(np.prod(shape)),
    "ramp": lambda rng, shape: np.linspace(0, 1, np.prod(shape)).reshape(shape),
    "halves": lambda rng, shape: np.indices(shape)[1] >= shape[1] / 2,
    "noise": lambda rng, shape: rng.random(shape),
    "textures": lambda rng, shape: np.dstack([three_textures(band, shape[:2]) for band in range(shape[2])]) / 255,
}
MASKS = {
    "all": lambda rng, shape: np.ones(shape, bool),
    "nothing": lambda rng, shape: np.zeros(shape, bool),
    "one pixel": PATTERNS["one dot"],
    "one row": lambda rng, shape: np.indices(shape)[0] == rng.integers(shape[0]),
    "half": PATTERNS["halves"],
    "specks": lambda rng, shape: rng.random(shape) < 0.05,
    "holes": lambda rng, shape: rng.random(shape) < 0.9,
}
CONFIGS = [
    None,
    "colour-only",
    "paper-pdc",
    "paper-hier",
    {"input.scale": 0.3},
    {"input.scale": 2},
    {"tiling.size": 64},
    {"refine.min_size": 50},
]


@st.composite
def images(draw):
    """Return an array, its mask, and where it has data."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    shape, dtype = (draw(SIDES), draw(SIDES), draw(st.sampled_from([1, 2, 3, 5]))), np.dtype(draw(DTYPES))
    values = PATTERNS[draw(st.sampled_from(list(PATTERNS)))](rng, shape).astype(float)
    valid = MASKS[draw(st.sampled_from(list(MASKS)))](rng, shape[:2])
    if dtype.kind == "f":
        image = (values * draw(st.sampled_from([1, -1, 1e-30, 6e4]))).astype(dtype)
        if draw(st.booleans()):
            image[~valid] = draw(st.sampled_from([np.nan, np.inf]))
            return image, None, valid
    elif dtype.kind == "b":
        image = values > 0.5
    else:
        limits = np.iinfo(dtype)
        image = (0.999 * (limits.min + values * (float(limits.max) - limits.min))).astype(dtype)
    return image, valid, valid


def check(result, valid):
    assert result.labels.dtype == np.uint8
    assert np.array_equal(result.labels > 0, valid)
    assert result.labels.max() <= result.k
    assert (len(np.unique(result.labels[valid])) < result.k) == any("no pixel is left" in note for note in result.notes)
    assert np.all((result.confidence >= 0) & (result.confidence <= 1))
    assert result.overlay().shape == (*valid.shape, 3)


@pytest.mark.parametrize("segment", [segtool.segment_pdc, segtool.segment_hier])
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(images(), st.sampled_from(["auto", 1, 2, 5, 20]), st.sampled_from(CONFIGS))
@example((np.zeros((1, 1)), None, np.ones((1, 1), bool)), 3, None)
@example((three_textures(0, (1, 5001)), None, np.ones((1, 5001), bool)), 3, None)
def test_any_array_gets_valid_labels_unless_it_has_no_data(segment, case, k, config):
    image, mask, valid = case
    if not valid.any():
        with pytest.raises(segtool.InputError, match="no valid pixel"):
            segment(image, k, mask=mask, config=config)
        return
    result = segment(image, k, mask=mask, config=config)
    check(result, valid)
    assert k in ("auto", result.k) or (result.k < k and result.notes)
