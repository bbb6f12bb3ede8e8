"""A review as text for people, and as JSON."""

import dataclasses
import json
import os
import shlex
import subprocess
from typing import Any

from tabulate import tabulate

from sequence_agents.review.losses import Losses
from sequence_agents.review.reviewing import BotReview, CostlyMove, Review
from sequence_env.render.scene import printable

FORMAT, VERSION = "sequence-env review", 1
_KINDS = {
    "card": "board card",
    "wild": "wild card",
    "remove": "remove card",
    "dead": "dead card",
}


def as_text(review: Review) -> str:
    coaches = " and ".join(review.coaches)
    lines = [
        f"{_counted(review.games, 'game')} of {review.path}, judged by {coaches}.",
        "A move's loss is the points of winning chance that it gave away, as its mover saw it.",
    ]
    if review.skipped:
        lines += [f"Left out {_counted(review.skipped, 'damaged game')}:"]
        lines += [f"  {cause}" for cause in review.damage]
    for name, bot in _best_first(review):
        lines += ["", f"{name}, in {_counted(bot.losses.games, 'game')}", *_table(bot)]
        lines += ["", "  Worst moves:"] if bot.worst else []
        for move in bot.worst:
            place = f"game {move.game}, after {_counted(move.move, 'move')}"
            lines += [
                f"  {100 * move.loss:5.1f}  {place}: {move.played} ({move.played_chance:.1%}), "
                f"where {move.better} gives {move.better_chance:.1%}",
                f"         {_command(review, move)}",
            ]
    return "\n".join(map(printable, lines))


def as_json(review: Review) -> str:
    def numbers(losses: Losses) -> dict[str, Any]:
        counts = {"games": losses.games, "moves": losses.moves}
        return counts | {"mean_loss": losses.mean, "ci95": losses.ci95}

    def entry(move: CostlyMove) -> dict[str, Any]:
        return dataclasses.asdict(move) | {"loss": move.loss, "command": _command(review, move)}

    bots = [
        {
            "name": name,
            **numbers(bot.losses),
            "by_kind": {kind: numbers(losses) for kind, losses in bot.by_kind.items()},
            "worst": list(map(entry, bot.worst)),
        }
        for name, bot in _best_first(review)
    ]
    about = {"format": FORMAT, "version": VERSION, "file": review.path, "games": review.games}
    damage = {"skipped": review.skipped, "damage": review.damage}
    return json.dumps(about | damage | {"coaches": review.coaches, "bots": bots}, indent=2)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _best_first(review: Review) -> list[tuple[str, BotReview]]:
    return sorted(review.bots.items(), key=lambda entry: entry[1].losses.mean)


def _table(bot: BotReview) -> list[str]:
    kinds, rows = sorted(bot.by_kind.items(), key=lambda entry: -entry[1].total), []
    for kind, losses in [("all", bot.losses), *kinds]:
        span = " to ".join(f"{100 * limit:.2f}" for limit in losses.ci95 or ()) or "-"
        share = f"{losses.total / bot.losses.total:.0%}" if bot.losses.total else "-"
        rows.append([_KINDS.get(kind, kind), losses.moves, 100 * losses.mean, span, share])
    headers = ["Kind of move", "Moves", "Loss a move", "95% interval", "Share"]
    table = tabulate(rows, headers, "plain", ".2f", ",", colalign=["left", *["right"] * 4])
    return [f"  {line}" for line in table.splitlines()]


def _command(review: Review, move: CostlyMove) -> str:
    """What opens the position before the move in the page, quoted for this system's shell."""
    path = f"./{review.path}" if review.path.startswith("-") else review.path
    place = {"game": move.game, "move": move.move, "seat": move.seat, "coach": move.coach}
    words = ["sequence", "play", "--open", path]
    words += [word for flag, value in place.items() for word in (f"--{flag}", str(value))]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
