"""A result as CSV."""

import csv
import io
from typing import Any

from sequence_agents.arena.findings import VERSION, Course, Findings, Standing
from sequence_agents.arena.reports.text import printable


def as_csv(result: Findings) -> str:
    if result.table is None:
        elo = {rating.entrant: rating.elo for rating in result.ratings}
        rows = [
            _row(result, match.bots[:1], match.bots[1:], match, match, match.forfeits[0])
            | {"opponent_forfeits": match.forfeits[1]}
            | dict(zip(("elo", "opponent_elo"), map(elo.get, match.entrants), strict=True))
            for match in result.matches
        ]
    else:
        rows = []
        for team in result.table.teams:
            rivals = [
                bot for rival in result.table.teams if rival is not team for bot in rival.bots
            ]
            rows.append(_row(result, team.bots, rivals, team, result.table, sum(team.forfeits)))
    rules = result.settings["rules"]
    origin = {
        "variant": _text(rules["name"]),
        "players": rules["players"],
        "teams": rules["teams"],
        "seed": result.settings["seed"],
        "sequence_env": result.versions["sequence-env"],
        "format_version": VERSION,
    }
    file = io.StringIO()
    columns = [*(rows[0] if rows else ("bot", "opponent")), *origin]
    columns.sort(key=lambda column: column.startswith("adjusted_"))  # The others keep their places.
    writer = csv.DictWriter(file, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(row | origin for row in rows)
    return file.getvalue()


def _row(
    result: Findings,
    own: list[str],
    rivals: list[str],
    side: Standing,
    course: Course,
    forfeits: int,
) -> dict[str, Any]:
    row = {
        "bot": _text(" + ".join(own)),
        "opponent": _text(" + ".join(rivals)),
        "games": side.games,
        "wins": side.wins,
        "draws": side.draws,
        "losses": side.losses,
        "score": side.score,
        "ci95_low": side.ci95[0],
        "ci95_high": side.ci95[1],
        "par": result.par,
        "truncations": course.truncations,
        "mean_turns": course.mean_turns,
        "first_seat_score": course.first_seat_score,
        "forfeits": forfeits,
    }
    if adjusted := side.adjusted:
        row["adjusted_score"], row["adjusted_worth"] = adjusted.score, adjusted.worth
        row["adjusted_ci95_low"], row["adjusted_ci95_high"] = adjusted.ci95
    return row


def _text(name: str) -> str:
    """A name that a spreadsheet will not take for a formula."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
