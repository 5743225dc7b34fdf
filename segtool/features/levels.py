"""Black and white, found so that a few extreme pixels cannot move them. Probes are (pixels, bands) valid samples."""

import numpy as np

from segtool.data.arrays import Array, Float32, Float64
from segtool.data.light import Levels, Units

TAIL, WIDE_TAIL = 0.001, 0.01  # shares of the pixels at either end
FENCE = 30  # the tail reaches at most this many ranges beyond the wide tail
MARGIN = 0.1  # of the range, between the top of the data and white
PEDESTAL = 2  # black lies at most this many ranges below the data
BRIGHTEST = 2  # of white; a rare, bright object stays brighter than all else, but cannot swamp a filter

DARK_END = 1 / 32  # of the range: 8 grey levels of a linear scale
DARK_SHARE, DARK_RATIO = 0.25, 2.5  # data is skewed if this share lies there, and spans this ratio
DARK_STRUCTURE = 1.5  # and if there it varies this many times as much as between neighbours,
SPECKLE = 0.6  # or if the relative noise of the brighter part is at least this share of the dark part's

FULL_SCALES = (1, 255, 4095, 65535)
OVERSHOOT = 2  # reflectances and resampled pictures pass 1.0 here and there
SAME_UNITS = 4  # images whose tops are within this factor are counted in the same units
SAME_SCALE = 0.01  # full scales that differ by less are the same
LEAST_GREYS = 24  # fewer distinct values do not show the step between them


def fit_levels(probes: Float32, neighbours: Float32, is_rgb: bool) -> Levels:
    """Return each band's levels, given also a pixel beside each probe. RGB shares them, which keeps the hues."""
    bands = probes.shape[1]
    low, high = common_range(probes.reshape(-1, 1) if is_rgb else probes)
    span = np.where(high > low, high - low, np.where(high == 0, 1, np.abs(high)))
    black = np.where(low < 0, low - np.minimum(-low, MARGIN * span), np.maximum(low - PEDESTAL * span, 0))
    white = np.where(high > low, high + MARGIN * span, high + span)
    knee = _knee(*((samples - black) / (white - black) for samples in (probes, neighbours)))
    return Levels(np.resize(black, bands).astype(np.float32), np.resize(white, bands).astype(np.float32), knee)


def plain_levels(white: float, bands: int) -> Levels:
    """Return the levels from 0 to a known white."""
    return Levels(np.zeros(bands, np.float32), np.full(bands, white, np.float32))


def common_range(probes: Array) -> tuple[Float64, Float64]:
    """Return each band's lowest and highest value but for outliers. In a flat band, they are all that there is."""
    ordered = np.sort(probes.T).astype(np.float64)
    ranks = np.array([0, TAIL, WIDE_TAIL]) * len(probes)
    (least, low, inner_low), (most, high, inner_high) = (
        values[:, ranks.astype(np.intp)].T for values in (ordered, ordered[:, ::-1])
    )
    reach = np.where(inner_high > inner_low, FENCE * (inner_high - inner_low), np.inf)
    low, high = np.where(low < inner_low - reach, inner_low, low), np.where(high > inner_high + reach, inner_high, high)
    return np.where(high > low, low, least), np.where(high > low, high, most)


def _knee(shares: Float64, neighbours: Float64) -> float:
    """Radar power and high-range pictures hold whole classes in what a linear scale would round to black.

    A dark ground with only its counting noise does not, and a logarithm would swell the bright objects on it.
    """
    is_dark = shares < DARK_END
    if not DARK_SHARE <= is_dark.mean() < 1:
        return 0.0
    low, quartile, high = np.quantile(shares[is_dark], [0.05, 0.25, 0.95])
    if not high > DARK_RATIO * low > 0:
        return 0.0
    steps = np.log(np.maximum(shares, low / 2) / np.maximum(neighbours, low / 2))
    noise = np.ptp(np.quantile(steps[is_dark], [0.05, 0.95])) / 2**0.5
    speckled = np.quantile(np.abs(steps[~is_dark]), 0.25) > SPECKLE * np.quantile(np.abs(steps[is_dark]), 0.25)
    return float(quartile) if speckled or np.log(high / low) > DARK_STRUCTURE * noise else 0.0


def to_shares(values: Float32, levels: Levels) -> Float32:
    """Turn (..., bands) samples into shares of white, in place."""
    if levels.black.any():
        values -= _per_band(levels.black)
    values *= _per_band(1 / (levels.white - levels.black))
    if levels.knee:
        np.log1p(np.clip(values, 0, FENCE, out=values) / np.float32(levels.knee), out=values)
        values /= np.float32(np.log1p(1 / levels.knee))
    return np.clip(values, 0, BRIGHTEST, out=values)


def _per_band(factors: Float32) -> Float32:
    """NumPy is several times slower along a short last axis than with a scalar."""
    return factors[:1] if np.all(factors == factors[0]) else factors


def byte_white(probes: Float32) -> float | None:
    """Return white for an 8-bit picture that is stored at another depth, which shows in the steps of its values."""
    greys = np.unique(probes).astype(np.float64)
    greys = greys[greys <= BRIGHTEST * common_range(probes.reshape(-1, 1))[1]]
    if not LEAST_GREYS <= len(greys) <= 256 or greys[0] < 0:
        return None
    gaps = np.diff(greys)
    step = (greys[-1] - greys[0]) / np.rint(gaps / np.median(gaps)).sum()
    counts = np.rint(greys / step)
    if counts[-1] > 255 or np.abs(greys / step - counts).max() > 0.25:
        return None
    return float(255 * (greys @ counts) / (counts @ counts))


def find_units(probes: Float32, dtype: str, white: float | None) -> Units:
    """Describe an image's units. `white` is given where it is known."""
    low, high = common_range(probes.reshape(-1, 1))
    top = float(max(high[0], -low[0]))
    usual = next((scale for scale in FULL_SCALES if top <= max(scale, OVERSHOOT)), top)
    return Units(dtype, top, float(white or usual))


def depth_gains(image: Units, model: Units) -> tuple[float, ...]:
    """Return the factors that may take an image to a model's units, the likelier first.

    An image of the model's type is most likely in its units however dark it is, and so is one of about its range.
    """
    gain = model.full_scale / image.full_scale
    if abs(gain - 1) < SAME_SCALE:
        return (1.0,)
    alike = image.dtype == model.dtype or image.top / SAME_UNITS <= model.top <= image.top * SAME_UNITS
    return (1.0, gain) if alike else (gain, 1.0)
