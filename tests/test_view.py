"""A view holds all that its seat knows and nothing else, and samples games that fit it."""

import pickle
import random
from collections import Counter

import numpy as np
import pytest
from reference.setups import DRAFTING, SAMPLE, everything, finished, label, midgame, random_play
from scipy.stats import chisquare

import sequence_env as se

each_setup = pytest.mark.parametrize(("variant", "overrides"), [*SAMPLE, DRAFTING], ids=label)


def secret_cards(game, seat):
    """For each other seat, the cards that `seat` does not know it to hold."""
    pairs = enumerate(zip(game.hands, game.known, strict=True))
    return {
        other: hand[: len(hand) - len(known)] for other, (hand, known) in pairs if other != seat
    }


def with_hidden_cards_shuffled(game, seat, seed):
    """The game's position, with another generator and the cards hidden from `seat` moved about."""
    others = secret_cards(game, seat)
    hidden = [card for cards in (game.deck, *others.values()) for card in cards]
    random.Random(seed).shuffle(hidden)
    hands = [
        hand if other == seat else [hidden.pop() for _ in others[other]] + game.known[other]
        for other, hand in enumerate(game.hands)
    ]
    cards = (hands, game.discards, hidden)
    return se.Game.from_position(
        game.rules, game.chips, game.sequences, *cards, game.to_move, seed, game.draft, game.known
    )


@each_setup
def test_shuffling_the_hidden_cards_changes_nothing_that_a_seat_gets(variant, overrides):
    for game in random_play(se.Game(se.load_rules(variant, **overrides), 3), 3):
        seat = game.turns % game.rules.players if game.turns % 3 else 0
        first, second = (with_hidden_cards_shuffled(game, seat, seed) for seed in (1, 2))
        assert (first.hands, first.deck) != (second.hands, second.deck) or game.deck_size < 5
        one, other = first.view(seat), second.view(seat)
        assert one == other
        assert hash(one) == hash(other)
        assert pickle.dumps(one) == pickle.dumps(other)
        assert one.legal_moves() == other.legal_moves()
        assert np.array_equal(one.observation(), other.observation())
        assert np.array_equal(one.action_mask(), other.action_mask())
        assert everything(one.sample(seed=5)) == everything(other.sample(seed=5))


@each_setup
def test_a_sample_fits_its_view_at_every_move(variant, overrides):
    for game in random_play(se.Game(se.load_rules(variant, **overrides), 4), 4):
        for seat in range(game.rules.players):
            view = game.view(seat)
            sampled = view.sample(seed=game.turns)
            assert sampled.view(seat) == view
            assert sampled.is_over or sampled.legal_moves()
            piles = (*sampled.hands, *sampled.discards, sampled.deck, sampled.draft)
            assert Counter(card for pile in piles for card in pile) == game.rules.deck


@each_setup
def test_a_view_shows_what_the_table_shows(variant, overrides):
    game = midgame(variant, overrides)
    for seat in range(game.rules.players):
        view = game.view(seat)
        assert (view.seat, view.rules, view.hand) == (seat, game.rules, game.hands[seat])
        assert view.hand_sizes == list(map(len, game.hands))
        for name in ("chips", "sequences", "discards", "history", "to_move", "draft", "known"):
            assert getattr(view, name) == getattr(game, name)
        others = [card for cards in secret_cards(game, seat).values() for card in cards]
        assert Counter(view.unseen) == Counter(others + game.deck)
        assert view.deck_size == game.deck_size
        assert view.legal_moves() == (game.legal_moves() if seat == game.to_move else [])
        assert not any(hasattr(view, name) for name in ("hands", "deck", "seed", "play"))
    assert game.view() == game.view(game.to_move)
    assert game.view(0) != game.view(1)


def test_a_view_is_a_snapshot_and_pickles():
    game = midgame("kids", {})
    view = game.view()
    copied = pickle.loads(pickle.dumps(view))
    finished(game, 0)
    view.hand.clear()
    view.chips.clear()
    view.packed.fill(0)
    finished(view.sample(seed=0), 0)
    assert view == copied != game.view()
    assert everything(view.sample(seed=1)) == everything(copied.sample(seed=1))


def test_a_sample_depends_on_its_seed_and_does_not_echo_the_deal():
    game = se.Game(se.load_rules("classic"), seed=7)
    decks = [tuple(game.view().sample(seed=seed).deck) for seed in range(20)]
    assert len({*decks, tuple(game.deck)}) == 21


def test_samples_deal_the_unseen_cards_uniformly():
    view = midgame("kids", {"players": 3}).view(0)
    games = [view.sample(seed=seed) for seed in range(1500)]
    unseen = {card: copies for card, copies in view.unseen.items() if copies}
    expected = np.array(list(unseen.values())) * len(games) / sum(unseen.values())
    places = [(game.hands[1][0], game.hands[2][-1], game.deck[0], game.deck[-1]) for game in games]
    for cards in zip(*places, strict=True):
        assert chisquare([cards.count(card) for card in unseen], expected).pvalue > 1e-5


@pytest.mark.parametrize("seat", [-1, 2, 1.0, "0", True])
def test_a_seat_that_does_not_exist_has_no_view(seat):
    with pytest.raises((TypeError, ValueError), match="seat must be"):
        se.Game(se.load_rules("kids"), 0).view(seat)
