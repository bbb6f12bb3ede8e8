"""Tune the heuristic's weights, fit its chance to win, and write both to profiles.json.

    python scripts/tune_bots.py                # every profile
    python scripts/tune_bots.py kids-2         # just one

The weights climb by an evolution strategy: each random change and its opposite play the same deal
from the same seat against the same opponent, drawn from the current weights, earlier ones and
`greedy`. The chance to win is then a softmax regression on games of the result against itself.
Every deal's seed is below 1,000,000, so that larger ones are fresh for measuring.
"""

import argparse
import json
import re
import time

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from tqdm import trange

from sequence_agents.bots.kernels.mind import FAR, NEAR, OWN, RIVAL, STAGES, TERMS, WEIGHTS
from sequence_agents.bots.kernels.practice import GREEDY, list_terms, play_games
from sequence_agents.bots.profiles import FORMAT, PROFILES_FILE, as_records, blank_mind
from sequence_env import Rules, load_rules
from sequence_env.core.layout import NOBODY, Bytes, fields, new_states

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# A profile is named for the variant and the players that it is tuned on.
ROUNDS = {
    "classic-2": 250,
    "classic-3": 80,
    "classic-6": 80,
    "kids-2": 250,
    "kids-3": 150,
    "travel-2": 250,
}
SEED_LIMIT = 1_000_000
CHANGES = 2000  # tried in each round, with their opposites
SPREAD = 0.4  # of a change, in the logarithm of each weight
STEP = 0.12  # the first round's typical step, likewise
POSITIONS = 60_000  # for the regression, one from each game
RIDGE = 1.0


def first_guess() -> Floats:
    """The logarithms of the weights that tuning starts from."""
    weights = np.ones(1, WEIGHTS)
    outlook, holding = weights["outlook"][0], weights["holding"][0]
    outlook[NEAR, OWN] = (0.03, 5, 3, 0.02, 1, 1, 1, 0.6, 1)
    outlook[NEAR, RIVAL] = (0.03, 10, 5, 0.02, 1, 1, 0.1, 1.5, 0.7)
    outlook[FAR, OWN] = (0.15, 20, 5, 0.05, 2, 1, 0.5, 0.6, 1)
    outlook[FAR, RIVAL] = (0.15, 25, 5, 0.05, 2, 1, 0.05, 0.6, 0.25)
    holding[NEAR] = (0.6, 0.1, 0.2, 0.15)
    holding[FAR] = (1.2, 0.1, 0.2, 0.08)
    guesses = {"damping": 0.4, "later_rival": 0.6, "refilling": 0.2, "wild_cost": 0.9}
    for name, guess in guesses.items():
        weights[name] = guess
    return np.log(weights.view("<f4"), dtype=float)


def play(
    rules: Rules,
    players: Floats,
    seeds: Integers,
    line_ups: Integers,
    turns: Integers | None = None,
) -> Bytes:
    """The games' states at their end, or after `turns`. `line_ups` index `players`."""
    states = new_states(len(seeds))
    turns = np.full(len(seeds), rules.max_turns) if turns is None else turns
    weights, deals = as_records(np.exp(players)), seeds.astype(np.uint64)
    play_games(rules.table, weights, blank_mind(rules), states, deals, line_ups, turns)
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


def fit_model(rules: Rules, weights: Floats, random: np.random.Generator) -> Floats:
    """The coefficients of the chance to win, [stages, terms], by Newton's method."""
    seeds = random.choice(SEED_LIMIT, POSITIONS, replace=False)
    line_ups = np.zeros((POSITIONS, rules.teams), np.int64)
    ends = play(rules, weights, seeds, line_ups)
    positions = play(rules, weights, seeds, line_ups, random.integers(fields(ends)["turns"]))
    listed = np.zeros((POSITIONS, rules.teams, STAGES, TERMS), np.float32)
    list_terms(rules.table, as_records(np.exp(weights)), blank_mind(rules), positions, listed)
    terms, scores = listed.reshape(POSITIONS, rules.teams, -1), team_scores(rules, ends)
    model = np.zeros(STAGES * TERMS)
    for _ in range(7):
        chances = softmax(terms @ model, axis=1)
        centred = (terms - chances[:, None] @ terms).reshape(-1, len(model))
        slope = (scores - chances).ravel() @ centred - RIDGE * model
        curvature = centred.T * chances.ravel() @ centred + RIDGE * np.eye(len(model))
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
