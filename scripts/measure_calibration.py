"""Print how far the coaches' chances are from what follows, for each kind of move.

    python scripts/measure_calibration.py              # every table: about ten minutes of CPU time
    python scripts/measure_calibration.py "kids-2$"    # those whose names match a pattern

The positions come from `expert`'s games with one move in ten at random. A move of the kind is drawn
at random, and then `expert` plays 300 games on, with the unseen cards dealt afresh for each. The
figures are root mean squares in points, and include those games' own noise of up to 2.9.
"""

import argparse
import re
import sys
from collections.abc import Iterator

import numpy as np
from tabulate import tabulate

from sequence_agents import make_bot
from sequence_env import Batch, Move, Rules, View, load_rules
from sequence_env.moves import notation

KINDS = ("best", "card", "wild", "remove", "dead", "lock", "draw", "wait", "take")
GAMES = 300
LARGER = [(3, 3), (4, 2), (6, 2), (6, 3), (8, 2), (9, 3), (10, 2), (12, 2), (12, 3)]
TABLES = {
    **{
        f"{variant}-2": load_rules(variant)
        for variant in ("classic", "kids", "travel", "tiny", "melbourne")
    },
    **{f"kids-{players}": load_rules("kids", players=players) for players in (3, 4)},
    **{f"classic-{p}x{t}": load_rules("classic", players=p, teams=t) for p, t in LARGER},
    **{
        f"{variant}-by-hand": load_rules(variant, claims="choose", draw="manual")
        for variant in ("classic", "travel")
    },
}


def sample_moves(rules: Rules, count: int, seed: int) -> Iterator[tuple[str, View, Move]]:
    """For each kind, up to `count` legal moves in positions of different games."""
    random, expert = np.random.default_rng(seed), make_bot("expert", rules)
    batch = Batch(rules, 20 * count, seed=seed, autoreset=False)
    kinds = np.array([move.kind for move in notation(rules).moves])
    seen, kept = np.zeros((len(KINDS), len(batch))), {kind: {} for kind in KINDS}
    while len(slots := np.flatnonzero(~batch.is_over)):
        masks, best = batch.observe(slots)[1], expert.choose_many(batch.views(slots), slots)
        for index, kind in enumerate(KINDS):
            offered = masks & (kinds == kind) if kind != "best" else np.eye(len(kinds))[best] > 0
            for row in np.flatnonzero(offered.any(axis=1)):
                slot = slots[row]
                seen[index, slot] += 1
                if random.random() * seen[index, slot] < 1:  # each of a game's is as likely
                    kept[kind][slot] = batch.game(slot), random.choice(np.flatnonzero(offered[row]))
        is_random = random.random(len(slots)) < 0.1
        batch.advance(np.where(is_random, batch.random_actions()[slots], best), slots)
    for kind, found in kept.items():
        for slot in sorted(found)[:count]:
            game, action = found[slot]
            yield kind, game.view(), next(m for m in game.legal_moves() if m.action == action)


def play_out(view: View, move: Move, games: int = GAMES) -> float:
    """The mover's mean score."""
    rules = view.rules
    batch = Batch(rules, games, autoreset=False)
    batch.fill(view, seed=1)
    batch.advance(np.full(games, move.action))
    reward = batch.play_out(make_bot("expert", rules))[:, view.seat].mean()
    return float(reward * (rules.teams - 1) + 1) / rules.teams


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--coaches", nargs="+", default=["champion", "expert"])
    parser.add_argument("--moves", type=int, default=30, help="of each kind at each table")
    parser.add_argument("--seed", type=int, default=271_828)
    arguments, rows = parser.parse_args(), []
    for table, rules in TABLES.items():
        if not re.search(arguments.pattern, table):
            continue
        moves = list(sample_moves(rules, arguments.moves, arguments.seed))
        scored = np.array([play_out(view, move) for _, view, move in moves])
        kinds = np.array([kind for kind, _, _ in moves])
        for name in arguments.coaches:
            coach = make_bot(name, rules)
            said = np.array([coach.compare(view, [move]).values[move] for _, view, move in moves])
            squares = [(100 * (said - scored)[kinds == kind]) ** 2 for kind in KINDS]
            rows.append([table, name, *(s.mean() ** 0.5 if len(s) else None for s in squares)])
            print(*rows[-1], file=sys.stderr)  # as progress
    print(tabulate(rows, ["Table", "Coach", *KINDS], "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
