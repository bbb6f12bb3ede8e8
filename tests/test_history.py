"""The latest moves, and hands as labels: in a batch, and for bots that move in batches."""

import copy

import numpy as np
import pytest
from reference.setups import WITH_HOUSE_RULES, hands, history, label

import sequence_env as se
from sequence_env.opponents import as_bot
from sequence_env.players import Table, as_player

KIDS = se.load_rules("kids", players=3)


@pytest.mark.parametrize("autoreset", [True, False])
@pytest.mark.parametrize(("variant", "overrides"), WITH_HOUSE_RULES, ids=label)
def test_a_batch_keeps_what_single_games_do(variant, overrides, autoreset):
    rules = se.load_rules(variant, **overrides | {"max_turns": 30})
    batch = se.Batch(rules, 3, autoreset=autoreset, history=5)
    games = [batch.game(slot) for slot in range(3)]
    for number in range(90):
        actions = batch.random_actions()
        if not batch.is_over[2]:
            with pytest.raises(se.IllegalMove):
                batch.step([*actions[:2], -1])
        (batch.step if number % 2 or autoreset else batch.advance)(actions)
        for slot, game in enumerate(games):
            if not game.is_over:
                game.play(actions[slot])
            if game.is_over and autoreset:
                games[slot] = batch.game(slot)
        assert batch.history().tolist() == [history(game, 5) for game in games]
        assert batch.hands().tolist() == [hands(game) for game in games]
    assert batch.history([1], 1).tolist() == [history(games[1], 5, 1)]
    assert batch.hands([1], 1).tolist() == [hands(games[1], 1)]


def midgame(moves=7):
    game = se.Game(KIDS, 0)
    for _ in range(moves):
        game.play(game.legal_moves()[0])
    return game


def test_a_history_goes_with_its_game():
    batch, game = se.Batch(KIDS, 6, history=9), midgame()
    assert (batch.history().dtype, batch.hands().dtype) == (np.int16, np.uint8)
    batch.fill(game, [0, 1, 2])
    batch.fill(game.view(), [3])
    batch.copy_slots([0], [4])
    twin = copy.copy(batch)
    batch.reset([0])
    batch.deal([5], [1])
    kept, none = history(game, 9), [[-1, -1]] * 9
    assert batch.history().tolist() == [none, none, kept, kept, kept, none]
    assert twin.history().tolist() == [kept] * 5 + [none]
    assert batch.history([]).shape == (0, 9, 2) and se.Batch(KIDS, 2).history().shape == (2, 0, 2)


@pytest.mark.parametrize("bot", ["random", "greedy"])
def test_keeping_a_history_changes_no_game(bot):
    plain, batch = se.Batch(KIDS, 5), se.Batch(KIDS, 5, history=256)
    game = batch.game(4)
    assert np.array_equal(plain.play_out(bot), batch.play_out(bot))
    assert np.array_equal(plain.state(), batch.state())
    for _, action in batch.history()[4]:
        if action >= 0:
            game.play(action)
    assert game.is_over and batch.history()[4].tolist() == history(game, 256)


@pytest.mark.parametrize("length", [-1, 257, 1.5, True, "16"])
def test_a_wrong_length_is_refused(length):
    with pytest.raises((se.InputError, TypeError), match="history must be"):
        se.Batch(KIDS, 1, history=length)


class Remembering:
    history = 4

    def __init__(self):
        self.asked = []

    def choose_batch(self, observations, masks, seeds, history):
        self.asked.append([observations.tolist(), masks.tolist(), history.tolist()])
        history[:] = 0
        return masks.argmax(axis=1)


def test_a_bot_is_given_the_same_however_it_is_asked_and_whatever_is_hidden():
    game, alone = midgame(), Remembering()
    twin = game.view().sample(1)
    assert twin.hands != game.hands
    while not game.is_over:
        expected = history(game, 4)
        game.play(as_bot(alone, KIDS).choose(game.view()))
        assert alone.asked[-1][2] == [expected]
    for start in (midgame(), twin):
        batch, direct, seated = se.Batch(KIDS, 1, history=6), Remembering(), Remembering()
        batch.fill(start)
        table = Table(copy.copy(batch))
        batch.play_out(direct)
        table.play_out(np.zeros((1, 3), int), [as_player(seated, KIDS)], np.zeros(1, np.uint64))
        assert direct.asked == seated.asked and direct.asked[0] == alone.asked[0]
        assert (direct.asked == alone.asked) == (start is not twin)


def test_a_bot_is_never_given_too_short_a_history():
    bot, batch = as_bot(Remembering(), KIDS), se.Batch(KIDS, 1, history=3)
    for ask in (lambda: batch.play_out(bot), lambda: bot.choose_many(batch.views(), [0])):
        with pytest.raises(se.InputError, match="history=4"):
            ask()


def test_a_bots_own_list_of_that_name_asks_for_nothing():
    class Logging:
        history = ()

        def choose_batch(self, observations, masks, seeds):
            return masks.argmax(axis=1)

    assert se.Batch(KIDS, 1).play_out(Logging()).any()
