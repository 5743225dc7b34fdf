"""The sites of this mode: small Gaussian windows on plateaus, ridges and valleys. A slope may mix two phases."""

from collections.abc import Sequence

import numpy as np

from segtool.data.arrays import Array, Bool, Float32, Int32
from segtool.data.sites import Binning, SiteHistograms
from segtool.frozen import frozen
from segtool.modes.phases.planes import blurred
from segtool.numerics.compiler import kernel

CANDIDATES = 24_000  # pixels that are looked at
SITES = 1500
SOLVER_SITES = 400
SPAN_TAILS = 0.003  # the share of the pixels at either end that does not count toward the span of the tones
WINDOWS = (0.3, 0.6, 0.9, 1.3, 2.0)  # σ in pixels
CLEAR = 30  # the span over the noise, beyond which a wider window gains nothing
WIDTH_PRICE = 0.15  # a wider window must raise that ratio by more than the width to this power
GRID_SPACING, GRID_EVERY = 2.5, 8  # noise is measured between windows so many σ apart, at every so many candidates
QUIET_SHARE, QUIET_VARIANCE = 0.1, 0.436  # this share of the variances of 9 normal values lies below this
FINEST_TONE = 1 / 200  # of the span: smaller differences count as noise even in an image that has none
SURROUNDINGS = 1.2  # σ in pixels, over which the squared slope is averaged into a roughness
EDGE_REACH = 0.5  # the squared distance, in pixels and beyond the window's own, from which a slope shifts a tone
CALM = 0.8  # a pixel is a site if its squared slope is at most this share of the roughness
GRAIN_QUANTILE = 0.3  # this much of the sites' roughness is put down to noise and grain
TONE_CELLS = 12  # across the span. The sites in one cell count as alike when the rare ones are favoured
SITE_FAVOUR, SOLVER_FAVOUR = 0.7, 0.5  # a tone is drawn as often as its frequency to the power of 1 less this
BINS, BIN_SPREAD = 16, 1.5  # a site's histogram is this many bins wide (σ), so that χ² can tell near from far


@frozen
class Sites:
    """Some calm pixels of a sample. Rare tones have more than their share, and weigh less for it."""

    tones: Float32  # (sites, planes)
    doubts: Float32  # (sites,): the variance that nearby edges add to a tone
    shares: Float32  # (sites,): the part of the area for which each stands; they sum to 1
    commonness: Float32  # (sites,): how many of the candidates have about this tone
    places: Int32  # (sites, 3): tile, row and column
    window: float  # σ in pixels
    noise: float  # the variance of the first plane's tones amid one phase


@frozen
class _View:
    """The first plane, as seen through windows of one width."""

    window: float
    span: float  # the range of the tones
    noise: float  # their variance amid one phase

    @property
    def clarity(self) -> float:
        return float(self.span / np.sqrt(self.noise))


def find_sites(tiles: Sequence[Float32], valids: Sequence[Bool | None], rng: np.random.Generator) -> Sites:
    """Draw sites from tiles of (planes, rows, cols)."""
    candidates = _candidates(tiles, valids, rng)
    view = _best_view(tiles, valids, candidates)
    window, span = view.window, view.span
    found = [_calm_pixels(*each, window) for each in zip(tiles, valids, candidates, strict=True)]
    tones, roughness, pixels = (np.concatenate(parts) for parts in zip(*found, strict=True))
    owners = np.repeat(np.arange(len(tiles)), [len(part[2]) for part in found])
    commonness = _commonness(tones, span)
    chances = commonness**-SITE_FAVOUR
    chances = np.minimum(1, chances * (SITES / chances.sum()))
    kept = np.flatnonzero(np.diff(np.floor(chances.cumsum(dtype=np.float64) + 0.5), prepend=0))
    widths = np.array([tile.shape[2] for tile in tiles])[owners[kept]]
    return Sites(
        tones=tones[kept],
        doubts=np.maximum(roughness[kept] - quantile(roughness, GRAIN_QUANTILE), 0)
        * np.float32(EDGE_REACH + window**2),
        shares=1 / chances[kept] / (1 / chances[kept]).sum(),
        commonness=commonness[kept],
        places=np.column_stack([owners[kept], *np.divmod(pixels[kept], widths)]).astype(np.int32),
        window=window,
        noise=view.noise,
    )


def solver_sites(sites: Sites) -> tuple[SiteHistograms, Float32]:
    """Return the histograms of a choice of sites that favours the sure and the rare, and their tones."""
    chances = sites.shares * sites.commonness**-SOLVER_FAVOUR / np.sqrt(1 + sites.doubts / sites.noise)
    running = chances.cumsum(dtype=np.float64)
    drawn = np.searchsorted(running, (np.arange(SOLVER_SITES) + 0.5) * (running[-1] / SOLVER_SITES))
    chosen, times = np.unique(drawn, return_counts=True)
    tones = sites.tones[chosen]
    low, high = tones.min(axis=0), tones.max(axis=0)
    width = max(float((high - low).max()) / (BINS - 1), float(np.sqrt(sites.noise)) / BINS)
    centres = (low + high)[:, None] / 2 + width * (np.arange(BINS, dtype=np.float32) - (BINS - 1) / 2)
    frequencies = np.exp(-0.5 * np.minimum(((tones[..., None] - centres) / (BIN_SPREAD * width)) ** 2, 30))
    histograms = SiteHistograms(
        frequencies=frequencies / frequencies.sum(axis=2, keepdims=True),
        weights=(times / times.mean()).astype(np.float32),
        channel_weights=np.ones(len(centres), np.float32),
        observations=9.0,
        binning=Binning((centres[:, 1:] + centres[:, :-1]) / 2, np.zeros(len(centres), bool)),
    )
    return histograms, tones


def _candidates(tiles: Sequence[Float32], valids: Sequence[Bool | None], rng: np.random.Generator) -> list[Array]:
    """Return the flat indices of some valid pixels of each tile: evenly spread, yet in step with no stripes."""
    areas = [
        tile[0].size if valid is None else np.count_nonzero(valid) for tile, valid in zip(tiles, valids, strict=True)
    ]
    step, chosen = max(1, round(sum(areas) / CANDIDATES)), []
    for area, valid in zip(areas, valids, strict=True):
        starts = np.arange(0, area, step)
        picks = np.minimum(starts + rng.integers(step, size=len(starts)), area - 1)
        chosen.append(picks if valid is None else np.flatnonzero(valid)[picks])
    return chosen


def _best_view(tiles: Sequence[Float32], valids: Sequence[Bool | None], candidates: Sequence[Array]) -> _View:
    """Widen the window until the tones stand clear of the noise, or until it blurs them as much as it calms that."""
    views = []
    for window in WINDOWS:
        views.append(_view(tiles, valids, candidates, window))
        if views[-1].clarity >= CLEAR:
            break
    return max(views, key=lambda view: min(view.clarity, CLEAR) * view.window**-WIDTH_PRICE)


def _view(tiles: Sequence[Float32], valids: Sequence[Bool | None], candidates: Sequence[Array], window: float) -> _View:
    """Measure the noise in the quietest grids of 3×3 windows, which are the least likely to hold an edge."""
    spacing, tones, variances = round(GRID_SPACING * window + 0.5), [], []
    for tile, valid, pixels in zip(tiles, valids, candidates, strict=True):
        plane, steps = blurred(tile[:1], window, valid), spacing * np.arange(-1, 2)
        grids = (steps[:, None] * tile.shape[2] + steps).reshape(-1, 1) + pixels[::GRID_EVERY]
        spreads = plane.take(grids, mode="clip").var(axis=0, ddof=1)
        variances.append(spreads if valid is None else spreads[valid.take(grids, mode="clip").all(axis=0)])
        tones.append(plane.take(pixels))
    ordered, spreads = np.sort(np.concatenate(tones)), np.concatenate(variances)
    tails = int(SPAN_TAILS * len(ordered))
    span = float(ordered[-1 - tails] - ordered[tails]) or float(ordered[-1] - ordered[0]) or 1.0
    floor = (FINEST_TONE * span) ** 2
    noisy = spreads[spreads > floor / 100]  # a saturated area says nothing of the noise in the rest
    noise = quantile(noisy, QUIET_SHARE) / QUIET_VARIANCE if 2 * len(noisy) > len(spreads) else 0
    return _View(window, span, noise + floor)


def _calm_pixels(tile: Float32, valid: Bool | None, pixels: Array, window: float) -> tuple[Float32, Float32, Array]:
    """Return the tone, roughness and index of those of some pixels that are less steep than their surroundings."""
    tones = blurred(tile, window, valid)
    slopes = squared_slopes(tones)[None]
    if valid is not None:
        slopes *= valid
    roughness = blurred(slopes, SURROUNDINGS, valid).take(pixels)
    calm = slopes.take(pixels) <= CALM * roughness
    calm |= not calm.any()  # an even ramp
    return tones.reshape(len(tones), -1)[:, pixels[calm]].T, roughness[calm], pixels[calm]


def squared_slopes(planes: Float32) -> Float32:
    """Return the product of the steps into and out of each pixel, summed over both axes where it is positive.

    On a ramp that is the squared slope. It is 0 on a ridge and beside a sharp step, where a pixel mixes nothing.
    """
    slopes = np.zeros(planes.shape[1:], np.float32)
    _squared_slopes(planes, slopes, np.empty((2, planes.shape[2]), np.float32))
    return slopes


@kernel("void(f4[:, :, ::1], f4[:, ::1], f4[:, ::1])")
def _squared_slopes(planes: Float32, slopes: Float32, products: Float32) -> None:
    rows, cols = slopes.shape
    down, across = products[0], products[1]
    for row in range(rows):
        for col in range(cols):
            down[col], across[col] = 0, 0
        for plane in range(len(planes)):
            above, here, below = (
                planes[plane, max(row - 1, 0)],
                planes[plane, row],
                planes[plane, min(row + 1, rows - 1)],
            )
            for col in range(cols):
                down[col] += (here[col] - above[col]) * (below[col] - here[col])
            middle, right, inner = here[1:], here[2:], across[1:]
            for col in range(cols - 2):
                inner[col] += (middle[col] - here[col]) * (right[col] - middle[col])
        line = slopes[row]
        for col in range(cols):
            line[col] = max(down[col], np.float32(0)) + max(across[col], np.float32(0))


def _commonness(tones: Float32, span: float) -> Float32:
    """Count the sites that share each one's cell in the first three planes."""
    side = 4 * TONE_CELLS  # the tones have their mean at 0, and those beyond two spans share the outer cells
    cells = np.clip(tones[:, :3] * (TONE_CELLS / span) + side / 2, 0, side - 1).astype(np.intp)
    flat = np.ravel_multi_index(tuple(cells.T), (side,) * cells.shape[1])
    return np.bincount(flat)[flat].astype(np.float32)


def quantile(values: Array, share: float) -> float:
    """Return the value that this share of some lie below, or 0 of none. It is quicker than NumPy's."""
    place = int(share * len(values))
    return float(np.partition(values, place)[place]) if len(values) else 0.0
