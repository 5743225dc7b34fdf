"""The share of each phase in each pixel, for an image that is the phases' tones, blurred, plus noise.

Each sweep blurs the present guess as the image was blurred, and moves each pixel's tone by what is left unexplained.
The pixel then goes to the phases near that tone, under a Potts prior. Where the neighbours differ much in tone, the
pixel's own counts for less, so an edge between dark and bright goes to one of those two, not to a phase between them.
"""

import numpy as np

from segtool.data.arrays import Array, Bool, Float32, UInt8
from segtool.frozen import frozen
from segtool.modes.phases.calibration import calibration
from segtool.modes.phases.planes import blurred, gaps, gaussian, reach
from segtool.numerics.compiler import callee, kernel

SWEEPS = 3
CONTRASTS = (1.5, 30.0)  # the range of the least gap between two phases, over the noise, that was calibrated
USUAL_CONTRAST, USUAL_BLUR = 4.0, 0.8
SQUARINGS = 3  # exp(x) is taken as (1 + x/8)⁸, which runs in vector instructions and reaches 0 without denormals


@frozen
class Strengths:
    """The constants of the sweeps for one kind of image. Variances are in units of the noise's."""

    smoothing: float  # σ in pixels, of the image before it is compared with the guess
    neighbourhood: float  # σ in pixels, of the guess: the image's own blur and that smoothing together
    first_variance: float  # of a smoothed tone about its phase's, for the first guess
    step: float  # times what is unexplained
    variance: float  # of a moved tone about its phase's, amid one phase
    edge_variance: float  # added to that, per unit of variance among the neighbours' tones
    prior: float  # the log-odds for a phase that all neighbours have

    @property
    def halo(self) -> int:
        """How many pixels beyond itself a pixel's shares depend on."""
        return reach(self.smoothing) + SWEEPS * reach(self.neighbourhood)


def strengths_for(tones: Array, blur: float, weights: dict[str, list[float]] | None = None) -> Strengths:
    """Return the strengths, whose logs are bilinear in the logs of the contrast and of the blur."""
    contrast, softness = np.log(np.clip(gaps(tones).min(), *CONTRASTS) / USUAL_CONTRAST), np.log(blur / USUAL_BLUR)
    cues = (1, contrast, softness, contrast * softness)
    weights = weights or calibration()["unmixing"]
    values = {name: float(np.exp(np.dot(row, cues))) for name, row in weights.items()}
    values["neighbourhood"] *= float(np.hypot(blur, values["smoothing"]))
    return Strengths(**values)


def unmix(smoothed: Float32, valid: Bool | None, tones: Array, credits: Array, strengths: Strengths) -> Float32:
    """Return (phases, rows, cols) shares, which are 0 where a pixel is not valid.

    `smoothed` is the (planes, rows, cols) image after `strengths.smoothing`, and `tones` are (phases, planes).
    A phase's credit is taken off each squared distance to its tone.
    """
    planes, rows, cols = smoothed.shape
    if tones.shape != (len(credits), planes) or (valid is not None and valid.shape != (rows, cols)):
        raise ValueError("the image, its mask and the tones must agree in their sizes")  # the kernels check no bounds
    phases, tones = len(tones), np.array(tones, np.float32, order="C")
    credits = np.array(credits, np.float32)
    inside = np.ones((rows, cols), bool) if valid is None else np.array(valid, order="C")
    taps = gaussian(strengths.neighbourhood)[reach(strengths.neighbourhood) :]
    shares = np.empty((phases, rows, cols), np.float32)
    near, moved, lines = (np.zeros((count, cols), np.float32) for count in (phases, planes, 3))
    _first_guess(smoothed, inside, tones, credits, strengths.first_variance, shares, near, moved, lines)
    earlier, padded = np.zeros((phases, len(taps) + 1, cols), np.float32), np.zeros(cols + 2 * len(taps), np.float32)
    constants = strengths.step, strengths.variance, strengths.edge_variance, strengths.prior
    for _ in range(SWEEPS):
        _sweep(smoothed, inside, tones, credits, taps, *constants, shares, earlier, padded, near, moved, lines)
    return shares


def unmix_image(planes: Float32, valid: Bool | None, tones: Array, credits: Array, strengths: Strengths) -> Float32:
    """Smooth an image, and unmix it."""
    return unmix(blurred(planes, strengths.smoothing, valid), valid, tones, credits, strengths)


@kernel("void(f4[:, :, ::1], b1[:, ::1], f4[:, ::1], f4[::1], f4, f4[:, :, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1])")
def _first_guess(
    smoothed: Float32,
    valid: Bool,
    tones: Float32,
    credits: Float32,
    variance: float,
    shares: Float32,
    scores: Float32,
    moved: Float32,
    lines: Float32,
) -> None:
    for row in range(smoothed.shape[1]):
        for plane in range(len(moved)):
            _copy(smoothed[plane, row], moved[plane])
        for phase in range(len(scores)):
            _fill(scores[phase], 0)
        _fill(lines[0], 0.5 / variance)
        _assign(scores, moved, tones, credits, valid[row], shares, row, lines)


@kernel(
    "void(f4[:, :, ::1], b1[:, ::1], f4[:, ::1], f4[::1], f4[::1], f4, f4, f4, f4,"
    " f4[:, :, ::1], f4[:, :, ::1], f4[::1], f4[:, ::1], f4[:, ::1], f4[:, ::1])"
)
def _sweep(
    smoothed: Float32,
    valid: Bool,
    tones: Float32,
    credits: Float32,
    taps: Float32,
    step: float,
    variance: float,
    edge_variance: float,
    prior: float,
    shares: Float32,
    earlier: Float32,
    padded: Float32,
    near: Float32,
    moved: Float32,
    lines: Float32,
) -> None:
    """All pixels change at once, yet in place: `earlier` keeps the old shares of the last rows, and 0s."""
    phases, rows, cols = shares.shape
    spread, total, mean = lines[0], lines[1], lines[2]
    for row in range(rows):
        _fill(total, 1e-12)
        for phase in range(phases):
            _blur_row(shares[phase], earlier[phase], row, taps, padded, near[phase])
            _add(near[phase], 1, total)
        for phase in range(phases):
            line = near[phase]
            for col in range(cols):
                line[col] /= total[col]
        _fill(spread, 0)
        for plane in range(len(moved)):
            _fill(mean, 0)
            for phase in range(phases):
                _add(near[phase], tones[phase, plane], mean)
            seen, tone = smoothed[plane, row], moved[plane]
            for col in range(cols):
                tone[col] = step * (seen[col] - mean[col])
            for phase in range(phases):
                own, around, level = shares[phase, row], near[phase], tones[phase, plane]
                for col in range(cols):
                    tone[col] += level * own[col]
                    spread[col] += around[col] * (level - mean[col]) ** 2
        for col in range(cols):
            spread[col] = np.float32(0.5) / (variance + edge_variance * spread[col])
        for phase in range(phases):
            line = near[phase]
            for col in range(cols):
                line[col] *= prior
        _assign(near, moved, tones, credits, valid[row], shares, row, lines)


@callee
def _blur_row(plane: Float32, earlier: Float32, row: int, taps: Float32, padded: Float32, result: Float32) -> None:
    """Blur one row of a plane whose rows above have since changed. What lies outside is 0."""
    count, middle = len(taps), padded[len(taps) : -len(taps)]
    _copy(plane[row], earlier[row % count])
    _scale(plane[row], taps[0], middle)
    for tap in range(1, count):
        below = plane[row + tap] if row + tap < len(plane) else earlier[count]
        _add_pair(earlier[(row - tap) % count] if tap <= row else earlier[count], below, taps[tap], middle)
    _scale(middle, taps[0], result)
    for tap in range(1, count):
        _add_pair(padded[count - tap :], padded[count + tap :], taps[tap], result)


@callee
def _assign(
    scores: Float32,
    moved: Float32,
    tones: Float32,
    credits: Float32,
    valid: Bool,
    shares: Float32,
    row: int,
    lines: Float32,
) -> None:
    """Set a row's shares ∝ exp(score - weight × squared distance to the tone), with the weights in `lines[0]`."""
    weights, best, total = lines[0], lines[1], lines[2]
    _fill(best, -np.inf)
    _fill(total, 0)
    for phase in range(len(scores)):
        score = scores[phase]
        _add(weights, credits[phase], score)
        for plane in range(len(moved)):
            tone, level = moved[plane], tones[phase, plane]
            for col in range(len(score)):
                score[col] -= weights[col] * (tone[col] - level) ** 2
        for col in range(len(score)):
            best[col] = score[col] if score[col] > best[col] else best[col]
    for phase in range(len(scores)):
        score = scores[phase]
        for col in range(len(score)):
            odds = np.float32(1) + (score[col] - best[col]) * np.float32(0.5**SQUARINGS)
            odds = odds if odds > np.float32(0.1) else np.float32(0)
            for _ in range(SQUARINGS):
                odds *= odds
            score[col] = odds
            total[col] += odds
    for col in range(len(total)):
        total[col] = np.float32(valid[col]) / total[col]
    for phase in range(len(scores)):
        score, share = scores[phase], shares[phase, row]
        for col in range(len(score)):
            share[col] = score[col] * total[col]


@callee
def _fill(line: Float32, value: float) -> None:
    for col in range(len(line)):
        line[col] = value


@callee
def _copy(source: Float32, target: Float32) -> None:
    for col in range(len(target)):
        target[col] = source[col]


@callee
def _scale(source: Float32, weight: float, target: Float32) -> None:
    for col in range(len(target)):
        target[col] = weight * source[col]


@callee
def _add_pair(first: Float32, second: Float32, weight: float, target: Float32) -> None:
    for col in range(len(target)):
        target[col] += weight * (first[col] + second[col])


@callee
def _add(source: Float32, weight: float, target: Float32) -> None:
    for col in range(len(target)):
        target[col] += np.float32(weight) * source[col]


def likeliest(shares: Float32) -> UInt8:
    """Return the phase, from 0, with the largest share in each pixel."""
    phases = np.zeros(shares.shape[1:], np.uint8)
    _likeliest(shares, phases, np.empty(shares.shape[2], np.float32))
    return phases


@kernel("void(f4[:, :, ::1], u1[:, ::1], f4[::1])")
def _likeliest(shares: Float32, phases: UInt8, best: Float32) -> None:
    for row in range(len(phases)):
        _copy(shares[0, row], best)
        for phase in range(1, len(shares)):
            share, chosen = shares[phase, row], phases[row]
            for col in range(len(best)):
                better = share[col] > best[col]
                chosen[col] = np.uint8(phase) if better else chosen[col]
                best[col] = share[col] if better else best[col]
