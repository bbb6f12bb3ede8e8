"""Play the matches behind docs/bots.md, and keep their results in docs/data/ladder.json.

    python scripts/measure_ladder.py                # all of them: about two hours of CPU time
    python scripts/measure_ladder.py "kids-2 ppo"   # those whose names match a pattern

No tuning or training has used the seed. `champion`'s matches have their luck taken out; for a quick
bot, more games cost less than that does.
"""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from sequence_agents.arena import evaluate
from sequence_env import load_rules
from sequence_env.support.files import write_atomically

RESULTS = Path(__file__).parents[1] / "docs" / "data" / "ladder.json"
FORMAT, SEED = 1, 314_159
CHAMPION_GAMES = {"classic": 3000, "kids": 5000, "travel": 3000}
SEARCH_GAMES = {"classic": 1000, "kids": 2000, "travel": 1200}
TABLE_GAMES = {"classic": 480, "kids": 1800}  # of champion, at each larger table
LARGER_TABLES = {
    "kids": [(3, 3), (4, 4)],
    "classic": [(3, 3), (4, 2), (6, 2), (6, 3), (8, 2), (9, 3), (10, 2), (12, 2), (12, 3)],
}


def matches() -> Iterator[tuple[str, int, int, str, str, int]]:
    """The variant, its players and teams, the two bots, and the number of games."""
    for variant, games in SEARCH_GAMES.items():
        for pair in ("random greedy", "heuristic greedy", "ppo greedy", "ppo heuristic"):
            yield variant, 2, 2, *pair.split(), 20_000
        for against, many in (("greedy", 20_000), ("heuristic", 20_000), ("ppo", 40_000)):
            yield variant, 2, 2, "expert", against, many
        yield variant, 2, 2, "search", "greedy", games
        yield variant, 2, 2, "champion", "ppo", CHAMPION_GAMES[variant]
    yield "classic", 2, 2, "search", "heuristic", SEARCH_GAMES["classic"]
    yield "kids", 2, 2, "ismcts", "greedy", 50
    for variant, tables in LARGER_TABLES.items():
        for players, teams in tables:
            for bot in ("heuristic", "ppo", "expert"):
                yield variant, players, teams, bot, "greedy", 6000
            yield variant, players, teams, "expert", "heuristic", 6000
            search, champion = "search@simulations=200", "champion@simulations=200"
            yield variant, players, teams, search, "greedy", 480
            for against in (search, "expert"):
                yield variant, players, teams, champion, against, TABLE_GAMES[variant]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    for variant, players, teams, bot, against, games in matches():
        table = f"{variant}-{players}" + (f"x{teams}" if teams != players else "")
        if not re.search(arguments.pattern, name := f"{table} {bot} {against}"):
            continue
        rules = load_rules(variant, players=players, teams=teams)
        options = {"remove_luck": bot.startswith("champion"), "workers": arguments.workers}
        match = evaluate([bot, against], rules, games=games, seed=SEED, **options).matches[0]
        judged = match.adjusted or match
        row = {
            "games": match.games,
            "score": round(judged.score, 4),
            "ci95": [round(limit, 4) for limit in judged.ci95],
            "pairing_saves": round(match.pairing_saves or 0, 2),
        } | ({"luck_removed": True} if match.adjusted else {})
        print(name, row, flush=True)
        with FileLock(RESULTS.with_suffix(".lock")):  # several copies may share out the matches
            rows = json.loads(RESULTS.read_text())["matches"] if RESULTS.exists() else {}
            lines = (
                f"{json.dumps(k)}: {json.dumps(v)}" for k, v in sorted((rows | {name: row}).items())
            )
            body = ",\n".join(lines)
            write_atomically(
                RESULTS, f'{{"format": {FORMAT}, "seed": {SEED}, "matches": {{\n{body}\n}}}}\n'
            )


if __name__ == "__main__":
    main()
