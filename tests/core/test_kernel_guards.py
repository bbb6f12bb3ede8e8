"""No public call lets a kernel see memory that it was not written for."""

import copy
import pickle

import numpy as np
import pytest
from reference.setups import midgame

import sequence_env as se
from sequence_env.opponents import GreedyBot

KIDS = se.load_rules("kids")


@pytest.mark.parametrize(
    "other", [{"variant": "classic"}, {"players": 3}, {"hand_size": 4}, {"draw": "manual"}]
)
def test_views_of_other_rules_are_refused(other):
    foreign = se.Batch(se.load_rules(**{"variant": "kids"} | other), 1).views()
    views = np.vstack([se.Batch(KIDS, 2).views(), foreign])
    with pytest.raises(se.InputError, match="row 2 of views"):
        GreedyBot(KIDS).choose_many(views, np.arange(3))


def test_views_of_rules_that_differ_only_in_how_games_start_and_stop_are_taken():
    views = se.Batch(se.load_rules("kids", first=1, max_turns=9, colours=["a", "b"]), 2).views()
    assert len(GreedyBot(KIDS).choose_many(views, np.arange(2))) == 2


def test_a_view_with_any_byte_changed_or_of_a_waiting_seat_is_refused():
    game, bot = midgame("kids", {}), GreedyBot(KIDS)
    packed = game.view().packed
    changed = packed ^ np.eye(packed.size, dtype=np.uint8)
    for view in (*changed, *game.view(1 - game.to_move).packed, np.zeros_like(packed[0])):
        with pytest.raises(se.InputError, match="row 0 of views"):
            bot.choose_many(view[None], [0])


def test_a_view_is_made_only_from_its_own_bytes():
    view = se.Game(KIDS, 0).view()
    assert se.View(KIDS, view.packed, b"", 0) == view
    for rules, state, seat in [
        (KIDS, view.packed, 1),
        (KIDS, view.packed[0], 0),
        (KIDS, view.packed[:, :64], 0),
        (se.load_rules("classic"), view.packed, 0),
    ]:
        with pytest.raises(se.InputError, match="not the packed view"):
            se.View(rules, state, b"", seat)


def test_the_rules_table_is_read_only():
    with pytest.raises(ValueError, match="read-only"):
        KIDS.table[0, 0] = 255


def test_outputs_that_overlap_are_refused():
    batch = se.Batch(KIDS, 8)
    step = batch.reset()
    inside = step.observation.reshape(-1)[:64].view(np.int64)
    for out in (step._replace(truncated=step.terminated), step._replace(to_move=inside)):
        with pytest.raises(se.InputError, match="overlap"):
            batch.step(batch.random_actions(), out=out)
    assert not batch.turns.any()


def test_actions_may_lie_in_the_outputs():
    batch, twin = se.Batch(KIDS, 8), se.Batch(KIDS, 8)
    step, _ = batch.reset(), twin.reset()
    actions = step.observation.reshape(-1)[:64].view(np.int64)
    actions[:] = twin.random_actions()
    expected = twin.step(actions.copy())
    assert np.array_equal(batch.step(actions, out=step).observation, expected.observation)


def through_read_only_buffers(thing):
    buffers = []
    data = pickle.dumps(thing, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[bytes(buffer) for buffer in buffers])


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, through_read_only_buffers])
def test_a_duplicate_has_games_of_its_own(duplicate):
    batch, game = se.Batch(KIDS, 40, threads=2), se.Game(KIDS, 0)
    twin, other = duplicate(batch), duplicate(game)
    played = [twin.step(twin.random_actions()).observation for _ in range(60)]
    other.play(other.legal_moves()[0])
    assert not batch.turns.any() and not game.turns
    for observation in played:
        assert np.array_equal(batch.step(batch.random_actions()).observation, observation)
