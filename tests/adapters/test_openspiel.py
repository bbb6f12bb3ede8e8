"""The OpenSpiel game: its checker, its agreement with `Game`, and what each seat may know."""

import pickle
import random
from collections import Counter

import numpy as np
import pyspiel
import pytest
from reference.setups import WITH_HOUSE_RULES, label
from scipy.stats import chisquare

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.arena import evaluate
from sequence_env.adapters.openspiel import SequenceState, load_game, resampling
from sequence_env.adapters.openspiel.playthrough import Playthrough

LOCKS = {"claims": "choose", "line": 3, "sequences_to_win": 6}


def playthrough(game, seed):
    """Yield the state before each action, chance's too, and at the end."""
    rng, state = random.Random(seed), game.new_initial_state()
    while not state.is_terminal():
        yield state
        if state.is_chance_node():
            state.apply_action(rng.choices(*zip(*state.chance_outcomes(), strict=True))[0])
        else:
            state.apply_action(rng.choice(state.legal_actions()))
    yield state


@pytest.mark.parametrize(
    "parameters",
    [
        {"variant": "tiny"},
        {"variant": "kids", "players": 3, "cut": True, "max_turns": 40},
        {"variant": "travel", "draw": "manual"},
        {"players": 4, "max_turns": 30},
        {"variant": "kids", "max_turns": 50, "draw": "manual", **LOCKS},
        {"variant": "melbourne", "max_turns": 30, "free_spaces": 0},
        {
            "variant": "kids",
            "draft": 1,
            "heart": "b2,c2,d4",
            "breakable": 1,
            "max_turns": 50,
            **LOCKS,
        },
    ],
    ids=label,
)
def test_the_checker_passes_with_serialisation(parameters):
    game = pyspiel.load_game("python_sequence", parameters)
    assert game.rules.players == game.num_players() == parameters.get("players", 2)
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)


@pytest.mark.parametrize(("variant", "overrides"), [*WITH_HOUSE_RULES, ("kids", LOCKS)], ids=label)
def test_it_plays_the_game_that_its_chance_nodes_deal(variant, overrides):
    rules = se.load_rules(variant, **overrides | {"first": 0, "reshuffle": False})
    game, rng = se.Game(rules, seed=1), random.Random(1)
    cards = iter([*(card for hand in game.hands for card in hand), *game.draft, *game.deck])
    state = load_game(rules).new_initial_state()
    while not state.is_terminal():
        if state.is_chance_node():
            state.apply_action(rules.cards.index(next(cards)))
            continue
        assert state.legal_actions() == [move.action for move in game.legal_moves()]
        assert state.current_player() == game.to_move and state.view().draft == game.draft
        seen = game.view().observation() * se.observation_layout(rules).scale
        assert np.array_equal(state.observation_tensor(), seen)
        move = rng.choice(game.legal_moves())
        assert state.action_to_string(move.action) == str(move)
        game.play(move)
        state.apply_action(move.action)
    assert game.is_over and state.returns() == game.rewards
    assert overrides is not LOCKS or any(move.kind == "lock" for _, move in game.history)


@pytest.mark.parametrize("variant", ["tiny", "kids"])
def test_a_flag_is_a_number_or_as_the_variant_says(variant):
    for value in (1, 0):
        games = (
            pyspiel.load_game("python_sequence", {"variant": variant, "reshuffle": value}),
            pyspiel.load_game(f"python_sequence(variant={variant},reshuffle={value})"),
        )
        for game in (*games, pyspiel.load_game(str(games[0]))):
            assert game.rules == se.load_rules(variant, reshuffle=bool(value))
    assert pyspiel.load_game(f"python_sequence(variant={variant})").rules == se.load_rules(variant)


def test_bad_input_stops_before_any_kernel():
    game, other = load_game("kids"), load_game("classic")
    for state in playthrough(game, 0):
        before = str(state)
        for action in (-2, 146, 2**40):
            with pytest.raises(se.IllegalMove):
                state.apply_action(action)
        assert str(state) == before
    dealt = se.Game(game.rules, 0)
    for call in (
        lambda: Playthrough(dealt, (0,)),
        lambda: Playthrough(dealt, (99,)),
        lambda: SequenceState(other, Playthrough(dealt, ())),
        lambda: other.make_py_observer().set_from(state, 0),
        lambda: other.state_from_view(dealt.view()),
        lambda: game.make_py_observer().set_from(state, 2),
        lambda: state.resample_from_infostate(0, lambda: 1e30),
    ):
        with pytest.raises(se.InputError):
            call()


def test_a_chance_node_offers_the_deck_by_its_copies():
    state = load_game("kids").new_initial_state()
    state.apply_action(0)
    assert dict(state.chance_outcomes()) == {face: (2 - (face == 0)) / 41 for face in range(21)}
    state.apply_action(0)
    with pytest.raises(se.IllegalMove, match="no such card"):
        state.apply_action(0)


@pytest.mark.parametrize("draft", [0, 1])
def test_information_states_recall_everything_and_their_two_forms_agree(draft):
    game, tensors, pasts = load_game("tiny", draft=draft), {}, {}
    for seed in range(150):
        earlier = [(), ()]
        for state in playthrough(game, seed):
            if (seat := state.current_player()) >= 0:
                text = state.information_state_string()
                tensor = tuple(state.information_state_tensor())
                assert tensors.setdefault(text, tensor) == tensor
                assert pasts.setdefault(text, earlier[seat]) == earlier[seat]
                earlier[seat] += (text,)
    assert len(set(tensors.values())) == len(tensors) > 100


@pytest.mark.parametrize(
    ("variant", "overrides"),
    [*WITH_HOUSE_RULES, ("kids", {"hand_size": 2, "line": 5, "max_turns": 100}), ("kids", LOCKS)],
    ids=label,
)
def test_resampling_changes_the_hidden_cards_and_nothing_that_the_seat_knows(variant, overrides):
    rng, changed = random.Random(0), 0
    for step, state in enumerate(playthrough(load_game(variant, **overrides), seed=2)):
        if step % 11 == 0 and not state.is_chance_node():
            seat = step % state.num_players()
            other = state.resample_from_infostate(seat, rng.random)
            assert other.information_state_string(seat) == state.information_state_string(seat)
            assert other.information_state_tensor(seat) == state.information_state_tensor(seat)
            assert other.observation_string(seat) == state.observation_string(seat)
            changed += other.history() != state.history()
            again, twice = (s.resample_from_infostate(seat, lambda: 0.25) for s in (state, other))
            assert again.history() == twice.history()
    assert changed >= 3


def test_a_draft_is_resampled_with_its_known_cards_through_reshuffles_and_from_a_view():
    game, rng = load_game("kids", draft=2, sequences_to_win=9, max_turns=45), random.Random(0)
    for state in playthrough(game, seed=1):
        if state.is_player_node():
            view = state.view()
            for start in (state, game.state_from_view(view, seed=0)):
                other = start.resample_from_infostate(view.seat, rng.random).view()
                assert (other.draft, other.known) == (view.draft, view.known)
                assert np.array_equal(other.observation(), view.observation())
    assert sum(move.kind == "take" for _, move in view.history) > sum(game.rules.copies)


def test_the_exact_solver_takes_over_where_annealing_gives_up(monkeypatch):
    monkeypatch.setattr(resampling, "_ATTEMPTS", 0)
    *_, state = playthrough(load_game("kids", sequences_to_win=4, max_turns=50), seed=0)
    other = state.resample_from_infostate(0, random.Random(0).random)
    assert other.information_state_string(0) == state.information_state_string(0)


def test_resampled_hands_are_uniform():
    state = next(s for s in playthrough(load_game("tiny"), 0) if not s.is_chance_node())
    rng = random.Random(0)
    hands = Counter(state.resample_from_infostate(0, rng.random).history()[1] for _ in range(300))
    assert len(hands) == 3 and chisquare(list(hands.values())).pvalue > 1e-4


def test_a_state_of_any_rules_survives_pickle_and_serialisation():
    game = load_game("kids", players=3, chip_supply=[5, 6, 7])
    state = next(s for s in playthrough(game, 0) if len(s.history()) == 20)
    restored = pyspiel.deserialize_game_and_state(pyspiel.serialize_game_and_state(game, state))[1]
    for twin in (pickle.loads(pickle.dumps(state)), restored):
        assert str(twin) == str(state) and twin.get_game().rules == game.rules


@pytest.mark.slow
def test_ismcts_enters_the_arena_and_follows_its_seed():
    result = evaluate(["ismcts@simulations=40", "random"], "tiny", games=120, workers=0)
    assert not result.faults and result.matches[0].ci95[0] > 0.5
    view = se.Game(se.load_rules("kids"), 0).view()
    first, second = (make_bot("ismcts@simulations=8", view.rules, 3) for _ in range(2))
    assert [first.choose(view) for _ in range(3)] == [second.choose(view) for _ in range(3)]
