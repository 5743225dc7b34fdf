import numpy as np
import pytest

import segtool
from segtool.modes.textures import counting
from segtool.modes.textures.merging import CUES, Merges


def literal_term(merges, term, k):
    """One term of the evidence against the merge that leaves k classes."""
    name, _, reach = term.partition(", ")
    last, prices, cues = len(merges.prices), merges.prices, dict(zip(CUES, merges.cues.T, strict=True))
    cues["colour distance"] = cues["colour distance by share"] / cues["joint share"]
    before = np.mean([prices[min(left, last) - 1] for left in range(k + 1, k + 1 + counting.BEFORE)])
    values = {
        **{cue: logs[k - 1] for cue, logs in cues.items()},
        **{f"usual {cue}": logs[: counting.USUAL].mean() for cue, logs in cues.items()},
        "log cells": np.log(merges.area),
        "log classes left": np.log(k),
        "price": prices[k - 1],
        "price before": before,
        "price after": prices[:k].mean(),
        "price that stands out": max(prices[k - 1] - before - counting.STANDS_OUT, 0),
        "border strip": False,
    }
    return values[name] * {"": 1, "per class left": 1 / k, "for the last merge": k == 1}[reach]


@pytest.mark.parametrize("count", [0, 1, 6, 40])
def test_a_count_scores_the_evidence_of_the_merges_that_it_leaves_undone(count):
    rng = np.random.default_rng(count)
    merges = Merges(None, rng.uniform(-2, 0.2, (count, len(CUES))), rng.normal(0, 40, count), 3000.0)
    weights = rng.normal(size=len(counting.TERMS))
    evidence = [weights @ [literal_term(merges, term, k) for term in counting.TERMS] for k in range(1, count + 1)]
    expected = [sum(evidence[:k]) if k < counting.MOST_CHOSEN else -np.inf for k in range(count + 1)]
    assert counting.count_scores(merges, weights) == pytest.approx(expected)


def noisy(tones, truth, noise):
    return np.uint8(
        np.clip(np.array(tones)[truth] + np.random.default_rng(0).normal(0, noise, (*truth.shape, 3)), 0, 255)
    )


@pytest.mark.parametrize("segment", [segtool.segment_pdc, segtool.segment_hier])
@pytest.mark.parametrize(("side", "noise"), [(512, 3), (400, 1), (330, 8)])
def test_a_border_between_flat_tones_is_no_class(segment, side, noise):
    rows, cols = np.indices((side, side))
    quarters = 2 * (rows >= side // 2) + (cols >= side // 2)
    result = segment(
        noisy([(200, 40, 40), (40, 160, 60), (50, 60, 200), (220, 210, 60)], quarters, noise), mode="textures"
    )
    assert result.k == 4 and segtool.score(result, quarters + 1).error < 0.02


@pytest.mark.parametrize("segment", [segtool.segment_pdc, segtool.segment_hier])
def test_a_small_disc_of_its_own_colour_is_a_class(segment):
    rows, cols = np.indices((512, 512))
    truth = np.where(np.hypot(rows - 200, cols - 128) < 40, 0, 1 + (cols >= 256))
    result = segment(noisy([(255, 0, 0), (60, 140, 60), (70, 90, 180)], truth, 8), mode="textures")
    assert result.k == 3 and segtool.score(result, truth + 1).error < 0.01
