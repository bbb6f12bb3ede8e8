"""Print the table in docs/bots.md that compares expert's chances to win with what then happens.

    python scripts/measure_calibration.py

`expert` plays itself. Each game gives one position, so that the outcomes are independent. There the
mover plays its best move, or in every other game any legal move.
"""

import argparse

import numpy as np

from sequence_agents import make_bot
from sequence_env import Batch, load_rules

SEED = 271_828
EDGES = (0.1, 0.3, 0.5, 0.7, 0.9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--variant", default="classic")
    parser.add_argument("--games", type=int, default=24_000)
    arguments = parser.parse_args()
    rules, games, rng = load_rules(arguments.variant), arguments.games, np.random.default_rng(SEED)
    bot, batch = make_bot("expert", rules), Batch(rules, games, seed=SEED, autoreset=False)
    plies_left = rng.integers(len(rules.cells) // 2, size=games)
    said, seats = np.full(games, np.nan), np.zeros(games, int)
    while len(slots := np.flatnonzero(~batch.is_over)):
        actions = bot.choose_many(batch.views(slots), slots)
        for row in np.flatnonzero(plies_left[slots] == 0):
            slot = int(slots[row])
            view = batch.game(slot).view()
            values = {move.action: value for move, value in bot.analyse(view).values.items()}
            actions[row] = rng.choice(list(values)) if slot % 2 else actions[row]
            said[slot], seats[slot] = values[actions[row]], view.seat
        batch.advance(actions, slots)
        plies_left -= 1
    scores = (batch.rewards[np.arange(games), seats] * (rules.teams - 1) + 1) / rules.teams
    bands, kinds = np.digitize(said, EDGES), np.where(np.isnan(said), -1, np.arange(games) % 2)
    for band, (low, high) in enumerate(zip((0, *EDGES), (*EDGES, 1), strict=True)):
        cells = [f"{100 * low:.0f} to {100 * high:.0f}"]
        for rows in ((bands == band) & (kinds == kind) for kind in (0, 1)):
            mean, error = 100 * scores[rows].mean(), 196 * scores[rows].std() / np.sqrt(rows.sum())
            cells += [f"{100 * said[rows].mean():.1f}", f"{mean:.1f} ± {error:.1f}"]
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
