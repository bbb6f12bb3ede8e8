"""The observation as planes and as bytes."""

import numpy as np
import pytest
from reference.learners import assert_same, each_learner
from reference.setups import DRAFTING, SAMPLE, label, midgame

import sequence_env as se


@pytest.mark.parametrize(("variant", "overrides"), [*SAMPLE, DRAFTING], ids=label)
def test_planes_lay_cards_on_their_cells_and_spread_the_numbers(variant, overrides):
    view = midgame(variant, overrides).view(1)
    rules, flat = view.rules, view.observation()
    planes = dict(zip(se.plane_names(rules), se.observation_planes(rules, flat), strict=True))
    for name, count in [("hand", view.hand.count), ("unseen", view.unseen.get)]:
        assert planes.pop(name).tolist() == [[count(c) or 0 for c in row] for row in rules.board]
    piles = {
        f"known_{ahead}": view.known[(1 + ahead) % rules.players] for ahead in range(rules.players)
    }
    for name, cards in ({"draft": view.draft} | piles if rules.draft else {}).items():
        assert planes.pop(name).tolist() == [list(map(cards.count, row)) for row in rules.board]
        assert (planes.pop(f"wild_{name}") == cards.count(rules.wild)).all()
        assert (planes.pop(f"remove_{name}") == cards.count(rules.remove)).all()
    for name, part in se.split_observation(rules, flat).items():
        if name in ("hand", "unseen", "draft", "known"):
            continue
        if part.ndim in (0, 2):
            assert (planes.pop(name) == part).all()
        else:
            for index, value in enumerate(part):
                assert (planes.pop(f"{name}_{index}") == value).all()
    assert not planes


def test_planes_keep_leading_axes_and_refuse_another_size():
    rules = se.load_rules("kids")
    flat = se.Batch(rules, 6).reset().observation
    planes = se.observation_planes(rules, flat.reshape(2, 3, -1), channels_last=True)
    assert planes.shape == (2, 3, 6, 7, len(se.plane_names(rules)))
    assert_same(np.moveaxis(planes[1, 2], -1, 0), se.observation_planes(rules, flat[5]))
    with pytest.raises(ValueError, match="features"):
        se.observation_planes(rules, flat[:, 1:])


@each_learner
@pytest.mark.parametrize("dtype", ["float32", np.uint8])
@pytest.mark.parametrize("layout", ["flat", "channels_first", "channels_last"])
def test_every_form_holds_the_same_observation_inside_its_space(learner, layout, dtype):
    table = learner(variant="kids", players=3, observation=layout, dtype=dtype)
    env = table.env
    space = getattr(env, "single_observation_space", env.observation_space)
    assert table.episode().observation in space
    expected = table.game().view().observation()
    if dtype == "float32":
        expected = expected * se.observation_layout(env.rules).scale
    if layout != "flat":
        expected = se.observation_planes(env.rules, expected, channels_last="last" in layout)
    assert_same(table.observation, expected)
    assert table.observation in space
    assert table.observation.flags.c_contiguous
