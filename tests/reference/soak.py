"""Compare `Batch` with the plain model, on random variants and positions, for as long as is given.

    make soak MINUTES=20 SEED=0

Each variant comes from a seed of its own, which a failure names; `--seed` with it repeats it.
"""

import argparse
import contextlib
import dataclasses
import itertools
import random
import time
from collections import Counter
from functools import cache, partial

import numpy as np

import sequence_env as se
from reference.greedy_model import greedy_moves
from reference.observation_model import observation
from reference.rules_model import BLOCKED, FREE, RulesModel
from sequence_env.core.tables import MANY_GAMES
from sequence_env.opponents import GreedyBot

FEW_GAMES, STEPS = 24, 160
LARGE_EVERY = 20  # variants. A large batch runs kernels that are compiled for its rules alone.
OBSERVE_EVERY = 5  # moves. The model's observation takes as long as all the rest.
GREEDY_CHECKS = 0.02  # of greedy's moves, since the model takes milliseconds over each


def random_board(rng):
    rows = rng.randint(1, 12)
    columns = rng.randint(2, min(26, 128 // rows))
    faces = max(1, rows * columns // rng.choice([1, 2, 2, 3, 8]))
    shown = [f"c{cell % faces}x" for cell in range(rows * columns)]
    rng.shuffle(shown)
    for cell in rng.sample(range(len(shown)), rng.choice([0, 1, 1, 3]) * len(shown) // 20):
        shown[cell] = rng.choice([FREE, FREE, BLOCKED])
    faces = len({*shown} - {FREE, BLOCKED})
    copies = [rng.randint(1, max(1, min(4, 200 // faces))) for _ in range(faces)]
    return {
        "board": tuple(tuple(shown[row * columns :][:columns]) for row in range(rows)),
        "copies": (*copies, rng.randint(0, 8), rng.randint(0, 8)),
        "line": rng.choice([2, 3, 3, 4, 4, 4, 5, 5, 5, 6, 7, 9]),
    }


def random_rules(rng):
    """A made-up board, or a built-in one, under house rules."""
    while True:
        teams = rng.choice([2, 2, 3, 4])
        players = teams * rng.choice([1, 1, 1, 2, 3])
        with contextlib.suppress(se.RulesError):
            rules = dataclasses.replace(
                se.load_rules(rng.choice(["classic", "kids", "travel"])),
                **(random_board(rng) if rng.random() < 0.75 else {}),
                players=players,
                teams=teams,
                hand_size=rng.choice([1, 2, 3, 5, 7, 8, 9, 17]),
                sequences_to_win=rng.choice([1, 2, 3, 6, 12]),
                chip_supply=tuple(rng.choice([5, 20, 50, 128, 128, 128]) for _ in range(teams)),
                colours=("blue", "green", "red", "yellow")[:teams],
                reshuffle=rng.random() < 0.7,
                exchanges=rng.choice([0, 1, 1, 3]),
                draw=rng.choice(["auto", "auto", "manual"]),
                first=rng.choice(["cut", rng.randrange(players)]),
                max_turns=rng.choice([9, 60, 1000, 1000, 1000]),
                claims=rng.choice(["auto", "choose"]),
                free_spaces=rng.random() < 0.8,
                breakable=rng.random() < 0.4,
            )
            heart = rng.sample(rules.cells, min(rng.choice([0, 0, 2, 3, 4]), len(rules.cells)))
            draft = rng.choice([0, 0, 0, 1, 2, 5, 8]) * (rules.draw == "auto")
            return dataclasses.replace(rules, heart=tuple(heart), draft=draft)


def random_position(rules, rng):
    """Chips dropped anywhere, short of a win, and cards discarded by anyone."""
    model = RulesModel(se.Game(rules, 0))
    cells = sorted(model.open_cells())
    for cell in rng.sample(cells, rng.randint(0, len(cells))):
        team, earlier = rng.randrange(rules.teams), list(model.sequences)
        if model.chips_left(team):
            model.chips[cell] = team
            model.claim(team, cell, model.windows_through(cell))
            if model.count(team) >= rules.sequences_to_win or model.holds_heart(team):
                model.sequences = earlier
                del model.chips[cell]
    discards = [[] for _ in range(rules.players)]
    for card in model.deck[: rng.randint(0, len(model.deck))]:
        rng.choice(discards).append(card)
    turn = {"to_move": rng.randrange(rules.players), "seed": rng.getrandbits(60)}
    return se.Game.from_position(rules, model.chips, model.sequences, discards=discards, **turn)


def shuffled_as_in(batch, slot, seat, cards, hand):
    """The model cannot know a reshuffle's order, so it copies that, checking the cards."""
    game = batch.game(slot)
    now = game.draft if game.rules.draft else game.hands[seat]
    deck = [*(Counter(now) - Counter(hand)).elements(), *game.deck]
    assert sorted(deck) == sorted(cards)
    return deck


def compare_variant(seed, size, steps=STEPS):
    """Check a batch's steps, and some of greedy's choices. Returns what came up, counted."""
    rng, seen = random.Random(seed), Counter()
    rules = random_rules(rng)
    batch, greedy = se.Batch(rules, size, seed, autoreset=False), GreedyBot(rules)
    for slot in range(0, size, 2):
        batch.fill(random_position(rules, rng), slot)
    models = [RulesModel(batch.game(slot)) for slot in range(size)]
    number = cache(models[0].action_number)
    legal = [{number(move): move for move in model.legal_moves()} for model in models]
    greed, step = np.linspace(0, 0.9, size), batch.reset([])
    for index in range(steps):
        seeds = [rng.getrandbits(60) for _ in models]
        is_greedy = np.array([rng.random() for _ in models]) < greed
        best = greedy.choose_many(batch.views(), seeds)
        actions = np.where(is_greedy, best, batch.random_actions())
        strays = [rng.randrange(-1, rules.action_count + 1) for _ in models]
        assert batch.is_legal(strays).tolist() == list(map(dict.__contains__, legal, strays))
        step = batch.step(actions, out=step)
        masks, told = (
            np.zeros_like(step.action_mask),
            zip(*(a.tolist() for a in step[2:]), strict=True),
        )
        for slot, (model, action) in enumerate(zip(models, actions.tolist(), strict=True)):
            move = legal[slot][action]
            if is_greedy[slot] and rng.random() < GREEDY_CHECKS:
                assert move in greedy_moves(model)
                seen["greedy's moves"] += 1
            model.play(move, partial(shuffled_as_in, batch, slot, model.to_move))
            legal[slot] = {number(move): move for move in model.legal_moves()}
            masks[slot].put(list(legal[slot]), True)
            to_move, rewards, *ends = next(told)
            if (index + slot) % OBSERVE_EVERY == 0:
                assert step.observation[slot].tobytes() == bytes(observation(model, model.to_move))
            assert to_move == model.to_move
            assert all(abs(a - b) < 1e-6 for a, b in zip(rewards, model.rewards, strict=True))
            assert ends == [model.is_over and not model.truncated, model.truncated]
        assert np.array_equal(masks, step.action_mask)
        ended = [slot for slot, model in enumerate(models) if model.is_over]
        batch.restart(ended)
        for slot in ended:
            seen.update(models[slot].events)
            models[slot] = RulesModel(batch.game(slot))
            legal[slot] = {number(move): move for move in models[slot].legal_moves()}
    compare_with_a_small_batch(batch)
    return seen + Counter(moves=size * steps, variants=1)


def compare_with_a_small_batch(batch):
    """The loops that the model cannot follow: restarts within a step, and whole games."""
    small = se.Batch(batch.rules, min(batch.size, FEW_GAMES))
    batch.autoreset, endings = True, []
    for games in (batch, small):
        games.reset(seed=0)
        for _ in range(STEPS):
            games.step(games.random_actions())
        games.play_out("greedy", seed=0)
        endings.append(games.state(range(small.size)))
    assert np.array_equal(*endings)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0, help="of the first variant")
    arguments = parser.parse_args()
    seen, end = Counter(), time.monotonic() + 60 * arguments.minutes
    for seed in itertools.count(arguments.seed):
        size = FEW_GAMES if (seed + 1) % LARGE_EVERY else MANY_GAMES
        try:
            seen += compare_variant(seed, size)
        except Exception as error:
            error.add_note(
                f"in the variant of seed {seed}: {random_rules(random.Random(seed)).describe()}"
            )
            raise
        if size == MANY_GAMES:
            seen["moves in large batches"] += size * STEPS
            print(f"{seen['moves']:,} moves agree", flush=True)
        if time.monotonic() >= end:
            break
    print(
        "No difference.", *(f"{count:>12,}  {name}" for name, count in seen.most_common()), sep="\n"
    )


if __name__ == "__main__":
    main()
