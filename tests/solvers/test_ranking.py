import numpy as np
import pytest

from segtool.solvers.hier.validation import stable_levels
from segtool.solvers.ranking import RANKED, ranked_counts, ranking_costs


@pytest.mark.parametrize("depth", [1, 2, 3, 24, 255])
@pytest.mark.parametrize("spread", [0, 0.01, 1, 1e4])
def test_the_papers_criterion_ranks_the_levels_as_their_scores_do(depth, spread):
    for scores in np.random.default_rng(depth).normal(0, 1, (20, depth)) * spread:
        counts = ranked_counts(scores)
        levels = stable_levels(ranking_costs(scores), counts[0])
        assert levels[0].k == counts[0] == scores.argmax() + 1
        assert [level.k for level in levels if level.stability] == [k for k in counts[:RANKED] if 1 < k < depth]


def test_a_count_that_is_ruled_out_gets_no_rank():
    scores = np.array([-np.inf, 0, -np.inf, 3, -np.inf])
    assert ranked_counts(scores) == [4, 2]
    stabilities = {level.k: level.stability for level in stable_levels(ranking_costs(scores))[:-2]}
    assert stabilities == pytest.approx({4: 1, 2: 0.25}, rel=0.01)
