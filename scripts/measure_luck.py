"""Print what an adjusted game is worth, for docs/luck.md, and check that it has no bias."""

import time

from sequence_agents.arena import evaluate
from sequence_env import load_rules

SEED = 8_675_309  # no value was trained or chosen on it
TABLES = [
    ("classic", {}, 6000),
    ("kids", {}, 20_000),
    ("travel", {}, 10_000),
    ("melbourne", {}, 2000),
    ("melbourne", {"players": 4}, 1000),
    ("classic", {"players": 4}, 1000),
    ("classic", {"players": 3}, 1500),
    ("kids", {"players": 3}, 6000),
    ("kids", {"players": 4}, 4000),
]
STRANGERS = [
    ("classic", {}, 6000),
    ("kids", {}, 40_000),
    ("travel", {"draw": "manual"}, 20_000),
    ("kids", {"players": 3}, 15_000),
]
LONG_MATCH = 300_000


def play(bots, rules, games, seed=SEED, **options):
    """The match, and the milliseconds of CPU time that a game took."""
    evaluate(bots, rules, games=rules.teams, workers=0, **options)  # loads the kernels
    began = time.process_time()
    (match,) = evaluate(bots, rules, games=games, seed=seed, workers=0, **options).matches
    return match, 1000 * (time.process_time() - began) / match.games


def shown(result):
    low, high = result.ci95
    return f"{100 * result.score:.2f} [{100 * low:.2f}, {100 * high:.2f}]"


def main():
    print("Table | Games | Plain | Adjusted | Worth | Added ms a game | ppo against ppo, ms a game")
    for variant, overrides, games in TABLES:
        rules = load_rules(variant, **overrides)
        match, with_luck = play(["ppo", "greedy"], rules, games, remove_luck=True)
        added = with_luck - play(["ppo", "greedy"], rules, games)[1]
        figures = f"{match.adjusted.worth:.1f}", f"{added:.2f}"
        between_networks = f"{play(['ppo', 'ppo'], rules, games // 2)[1]:.2f}"
        row = variant, overrides, games, shown(match), shown(match.adjusted)
        print(*row, *figures, between_networks, sep=" | ", flush=True)
    print(f"\ngreedy against random | Games | Adjusted | Plain, {LONG_MATCH:,} other games")
    for variant, overrides, games in STRANGERS:
        rules, bots = load_rules(variant, **overrides), ["greedy", "random"]
        adjusted = play(bots, rules, games, remove_luck=True)[0].adjusted
        plain = play(bots, rules, LONG_MATCH, SEED + 1)[0]
        print(variant, overrides, games, shown(adjusted), shown(plain), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
