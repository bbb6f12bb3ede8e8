"""Bots with `choose_batch`."""

import time
from pathlib import Path

import numpy as np
import pytest

from sequence_agents.arena import evaluate, schedule
from sequence_env import load_rules
from sequence_env.observation import observation_layout
from sequence_env.opponents import CompiledBot, GreedyBot, as_bot
from sequence_env.record import load_games

KIDS = load_rules("kids")


def play(bots, games=48, workers=0, **settings):
    settings |= {"games": games, "workers": workers, "records": "all.jsonl", "overwrite": True}
    result = evaluate(bots, KIDS, **settings)
    return result, [(game.forfeiter, game.history) for game in load_games("all.jsonl")]


class First:
    def __init__(self, rules, seed):
        self.asked = []

    def choose(self, view):
        raise AssertionError("choose_batch comes first")

    def choose_batch(self, observations, masks, seeds):
        self.asked.append((observations, masks, seeds))
        return masks.argmax(axis=1)


def test_a_class_a_factory_and_an_object_get_the_environments_arrays():
    bot = First(KIDS, 0)
    result, games = play([bot, "greedy"], games=6)
    assert not result.faults
    assert games == play([First, "greedy"], games=6)[1]
    assert games == play([lambda rules, seed: First(rules, seed), "greedy"], games=6)[1]
    observations, masks, seeds = (np.concatenate(part) for part in zip(*bot.asked, strict=True))
    assert (observations.dtype, masks.dtype, seeds.dtype) == (np.float32, np.bool_, np.uint64)
    views = [
        position.view()
        for number, game in enumerate(load_games("all.jsonl"))
        for position in game.replay()
        if position.to_move == number % 2 and not position.is_over
    ]
    scale = observation_layout(KIDS).scale
    wanted = [((v.observation() * scale).tobytes(), v.action_mask().tobytes()) for v in views]
    given = [(row.tobytes(), mask.tobytes()) for row, mask in zip(observations, masks, strict=True)]
    assert sorted(given) == sorted(wanted) and len(set(seeds.tolist())) == len(views)


@pytest.mark.slow
def test_it_is_made_once_and_plays_the_same_games_anywhere(players, monkeypatch):
    bots = [f"{players}:Batched@log=log", "greedy"]
    apart = play(bots, workers=2)[1]
    notes = Path("log").read_text().split()
    assert 1 <= notes.count("made") <= 2 and max(int(n) for n in notes if n != "made") > 1
    assert apart == play(bots)[1]
    monkeypatch.setattr(schedule, "_LARGEST_PIECE", 1)
    assert apart == play(bots)[1]


@pytest.mark.parametrize(
    ("fault", "kind", "message"),
    [
        ("cheat", "illegal", "played illegally"),
        ("floats", "illegal", "must be integers, not float64"),
        ("short", "illegal", "must return 1 integers"),
        ("leave", "error", "SystemExit"),
        pytest.param("die", "crash", "exit status 7", marks=pytest.mark.slow),
        pytest.param("hang", "timeout", "0.3 s", marks=pytest.mark.slow),
    ],
)
def test_a_fault_on_one_row_loses_only_its_game(fault, kind, message, players, monkeypatch):
    stops = {"workers": 1, "move_timeout": 0.3} if kind in ("crash", "timeout") else {}
    result, games = play([f"{players}:Batched@fault={fault}", "random"], **stops)
    (cause,) = result.faults
    assert cause.kind == kind and message in cause.message and 0 < cause.forfeits < 8
    assert fault != "hang" or "in hang" in cause.traceback
    monkeypatch.setattr(schedule, "_LARGEST_PIECE", 1)
    assert games == play([f"{players}:Batched@fault=divide", "random"])[1]


def test_a_batchs_time_is_not_held_against_one_move(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("sequence_agents.arena.referee.clock.perf_counter", lambda: now[0])

    class Steady(First):
        def choose_batch(self, observations, masks, seeds):
            now[0] += 0.0004 * len(seeds) + 0.002 * (seeds % 211 == 0).sum()
            return super().choose_batch(observations, masks, seeds)

    class Raising(First):
        def choose_batch(self, observations, masks, seeds):
            assert (seeds % 211).all()
            return super().choose_batch(observations, masks, seeds)

    result, games = play([Steady, "random"], move_timeout=0.001)
    assert result.faults[0].kind == "timeout" and games == play([Raising, "random"])[1]


def test_a_batch_that_is_too_large_is_halved_with_a_word(players, capsys):
    result, games = play([f"{players}:Batched@fault=small,log=log", "random"])
    assert sum(int(rows) > 5 for rows in Path("log").read_text().split()[1:]) <= 4
    assert not result.faults and games == play([f"{players}:Batched", "random"])[1]
    assert capsys.readouterr().err.count("its batches get smaller") == 1


def test_batches_grow_although_each_call_is_slow(monkeypatch):
    bot = First(KIDS, 0)
    clock = "sequence_agents.arena.referee.clock.perf_counter"
    monkeypatch.setattr(clock, lambda: len(bot.asked) + time.process_time() / 1000)
    play([bot, "random"], games=100)
    assert max(len(seeds) for *_, seeds in bot.asked) >= 16


def test_several_seeds_take_turns_by_deal():
    class Turns(CompiledBot):
        takes_turns_among = (GreedyBot(KIDS), as_bot(First(KIDS, 0), KIDS))

    games = play([Turns, "random"])[1]
    alone = [play([member, "random"])[1] for member in Turns.takes_turns_among]
    assert games == [alone[number // 2 % 2][number] for number in range(48)]
