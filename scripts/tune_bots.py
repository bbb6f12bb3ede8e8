"""Tune the heuristic's weights, fit its chance to win, and write both to profiles.json.

    python scripts/tune_bots.py                # every profile
    python scripts/tune_bots.py kids-2         # just one

The weights climb by an evolution strategy: each random change and its opposite play the same deal
from the same seat against the same opponent, drawn from the current weights, earlier ones and
`greedy`. The chance to win is then fitted to games of the result against itself.
Every deal's seed is below 1,000,000, so that larger ones are fresh for measuring.
"""

import argparse
import json
import math
import re
import time

import numpy as np
from numpy.typing import NDArray
from practice import GREEDY, list_terms, play_games
from scipy.special import softmax
from tqdm import trange

from sequence_agents.search.heuristic.mind import (
    FAR,
    NEAR,
    OWN,
    RIVAL,
    STAGES,
    TERMS,
    WEIGHTS,
)
from sequence_agents.search.heuristic.profiles import (
    FORMAT,
    PROFILES_FILE,
    as_records,
    blank_mind,
)
from sequence_env import Rules, load_rules
from sequence_env.core.api import NOBODY, RUNNING, Bytes, fields, new_states

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# A profile is named for the variant and the players that it is tuned on.
ROUNDS = {
    "classic-2": 160,
    "classic-3": 40,
    "classic-6": 40,
    "kids-2": 120,
    "kids-3": 70,
    "travel-2": 120,
}
SEED_LIMIT = 1_000_000
CHANGES = 2000  # tried in each round, with their opposites
SPREAD = 0.4  # of a change, in the logarithm of each weight
STEP = 0.1  # the first round's typical step, likewise
FITTING_GAMES = 40_000
DECAYS = (1, 1, 1, 0.5, 0.5, 0.5, 0.5)  # lambda in each step of the fit; 1 is plain regression
RIDGE = 1.0


def first_guess() -> Floats:
    """The logarithms of the weights that tuning starts from."""
    weights = np.ones(1, WEIGHTS)
    outlook, holding = weights["outlook"][0], weights["holding"][0]
    outlook[NEAR, OWN] = (0.015, 6, 3, 0.02, 1, 0.8, 1, 0.25, 2)
    outlook[NEAR, RIVAL] = (0.025, 6, 2, 0.03, 1, 0.4, 0.08, 0.65, 9)
    outlook[FAR, OWN] = (0.08, 18, 5, 0.07, 3, 1.2, 0.5, 0.3, 1.5)
    outlook[FAR, RIVAL] = (0.1, 11, 5, 0.07, 2.5, 1, 0.045, 0.3, 0.65)
    holding[NEAR] = (1, 0.08, 1.5, 0.08)
    holding[FAR] = (1.3, 0.08, 0.2, 0.12)
    weights["closing"] = 1.4
    guesses = {"damping": 3, "refilling": 0.1, "sequence": 5, "wild_cost": 3, "remove_cost": 0.5}
    for name, guess in guesses.items():
        weights[name] = guess
    return np.log(weights.view("<f4"), dtype=float)


def play(rules: Rules, players: Floats, seeds: Integers, line_ups: Integers) -> Bytes:
    """The states of whole games. `line_ups` is [games, teams], and indexes `players`."""
    states, turns = new_states(len(seeds)), np.full(len(seeds), rules.max_turns)
    weights, deals = as_records(np.exp(players)), seeds.astype(np.uint64)
    play_games(rules.table, weights, blank_mind(), states, deals, line_ups, turns)
    return states


def team_scores(rules: Rules, states: Bytes) -> Floats:
    """[games, teams]"""
    winners = fields(states)["winner"][:, None]
    return np.where(winners == NOBODY, 1 / rules.teams, winners == np.arange(rules.teams))


def estimate_slope(rules: Rules, history: list[Floats], random: np.random.Generator) -> Floats:
    """How the score changes with each of the latest weights, up to a factor."""
    now, games = history[-1], np.arange(CHANGES)
    changes = random.choice([-SPREAD, SPREAD], (CHANGES, len(now)))
    seeds, teams = random.integers(SEED_LIMIT, size=CHANGES), games % rules.teams
    pool = [np.full(CHANGES, GREEDY), random.integers(len(history), size=CHANGES), len(history) - 1]
    opponents = np.choose(random.choice(3, CHANGES, p=[0.2, 0.4, 0.4]), pool)
    line_ups = np.repeat(opponents[:, None], rules.teams, axis=1)
    line_ups[games, teams] = len(history) + games
    gain = np.zeros(CHANGES)
    for sign in (1, -1):
        states = play(rules, np.vstack([history, now + sign * changes]), seeds, line_ups)
        gain += sign * team_scores(rules, states)[games, teams]
    return gain @ changes


def tune_weights(rules: Rules, rounds: int, random: np.random.Generator) -> Floats:
    history = [first_guess()]
    for done in trange(rounds, leave=False, disable=None):
        slope = estimate_slope(rules, history, random)
        step = STEP * (1 - 0.7 * done / rounds)
        history.append(history[-1] + step * slope / np.sqrt(np.mean(slope**2)))
    return np.mean(history[-1 - rounds // 4 :], axis=0)


def record_games(
    rules: Rules, weights: Floats, random: np.random.Generator
) -> tuple[list[Integers], list[Floats], Floats]:
    """Snapshots of self-play, a few rounds apart so that one seat is to move in all of a game's.

    Returns each snapshot's running games and their terms, and the games' final scores.
    """
    seeds = random.choice(SEED_LIMIT, FITTING_GAMES, replace=False).astype(np.uint64)
    states, line_ups = new_states(FITTING_GAMES), np.zeros((FITTING_GAMES, rules.teams), np.int64)
    arguments = rules.table, as_records(np.exp(weights)), blank_mind()
    apart = rules.players * math.ceil(6 / rules.players)
    turns = random.integers(apart, size=FITTING_GAMES)
    games, terms = [], []
    while True:
        play_games(*arguments, states, seeds, line_ups, turns)
        running = np.flatnonzero(fields(states)["status"] == RUNNING)
        if not len(running):
            return games, terms, team_scores(rules, states)
        listed = np.zeros((len(running), rules.teams, STAGES, TERMS), np.float32)
        list_terms(*arguments, states[running], listed)
        undecided = listed.any(axis=(1, 2, 3))
        games.append(running[undecided])
        terms.append(listed[undecided].reshape(-1, rules.teams, STAGES * TERMS))
        turns += apart


def fit_model(rules: Rules, weights: Floats, random: np.random.Generator) -> Floats:
    """The coefficients of the chance to win, [stages, terms], by Newton steps on TD(lambda)."""
    games, terms, results = record_games(rules, weights, random)
    model = np.zeros(STAGES * TERMS)
    for decay in DECAYS:
        slope, curvature, targets = -RIDGE * model, RIDGE * np.eye(len(model)), results.copy()
        for running, snapshot in zip(games[::-1], terms[::-1], strict=True):
            chances = softmax(snapshot @ model, axis=1)
            centred = (snapshot - chances[:, None] @ snapshot).reshape(-1, len(model))
            slope += (targets[running] - chances).ravel() @ centred
            curvature += centred.T * chances.ravel() @ centred
            targets[running] = decay * targets[running] + (1 - decay) * chances
        model += np.linalg.solve(curvature, slope)
    return model.reshape(STAGES, TERMS)


def save_profile(name: str, weights: Floats, model: Floats) -> None:
    profiles = json.loads(PROFILES_FILE.read_bytes())["profiles"] if PROFILES_FILE.exists() else {}
    rounded = [float(f"{weight:.4g}") for weight in np.exp(weights)]
    profiles[name] = {"weights": rounded, "model": (model.round(4) + 0.0).tolist()}
    text = json.dumps({"format": FORMAT, "profiles": profiles}, indent=1, sort_keys=True)
    one_line_a_list = re.sub(r"\s+(?=[-\d])|(?<=\d)\s+(?=\])", " ", text)
    PROFILES_FILE.write_text(one_line_a_list + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("profiles", nargs="*", help=f"any of {', '.join(ROUNDS)}; default: all")
    parser.add_argument("--rounds", type=int, help="in place of each profile's own number")
    arguments = parser.parse_args()
    for name in set(arguments.profiles) - set(ROUNDS):
        parser.error(f"there is no profile {name!r}; choose from {', '.join(ROUNDS)}")
    for name in arguments.profiles or ROUNDS:
        started, random = time.process_time(), np.random.default_rng(0)
        variant, players = name.split("-")
        rules = load_rules(variant, players=int(players))
        rounds = ROUNDS[name] if arguments.rounds is None else arguments.rounds
        weights = tune_weights(rules, rounds, random)
        save_profile(name, weights, fit_model(rules, weights, random))
        print(f"{name}: {rounds} rounds in {time.process_time() - started:.0f} s of CPU time")


if __name__ == "__main__":
    main()
