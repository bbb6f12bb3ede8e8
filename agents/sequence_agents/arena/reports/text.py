"""A result as tables of text, which the terminal and the HTML report share."""

import itertools
from typing import NamedTuple

from tabulate import tabulate

from sequence_agents.arena.findings import (
    Cause,
    Course,
    Findings,
    Interval,
    Match,
    Rating,
    Standing,
)
from sequence_agents.arena.stats.precision import needed, reach

_FAULTS = {"error": "raised", "illegal": "illegal move", "timeout": "time-out", "crash": "crash"}
_SMALLEST_LEAD = 0.005  # that advice plans for
_SLOW_GAME = 0.002  # seconds of thought, from which measuring the luck costs less than it saves
_MOST_ADVICE = 3


class Section(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    names: int  # how many columns, from the left, hold words and not numbers


def printable(text: str) -> str:
    """Users' text, with whatever would steer a terminal spelt out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def labels(result: Findings) -> list[str]:
    """The entrants' names, numbered where they repeat."""
    names = result.settings["bots"]
    return [
        printable(name) + (f" #{names[: index + 1].count(name)}" if names.count(name) > 1 else "")
        for index, name in enumerate(names)
    ]


def percent(share: float) -> str:
    """Only a perfect score reads 100.0%, and only none at all 0.0%."""
    digits = 1
    while 0 < share < 1 and float(f"{100 * share:.{digits}f}") in (0, 100):
        digits += 1
    return f"{share:.{digits}%}"


def span(limits: Interval) -> str:
    return f"{percent(limits[0])} to {percent(limits[1])}"


def headline(result: Findings) -> str:
    rules = result.settings["rules"]
    teams = f" in {rules['teams']} teams" if rules["teams"] != rules["players"] else ""
    kind = next((f"{kind}: " for kind in ("league", "contest") if kind in result.settings), "")
    return (
        f"{kind}{printable(rules['name'])}, {rules['players']} players{teams}, "
        f"seed {result.settings['seed']}; par is {percent(result.par)}"
    )


def verdict(result: Findings) -> list[str]:
    """The sequential test's, if there was one."""
    if result.sprt is None:
        return []
    test, (first, second) = result.settings["sprt"], labels(result)
    lower, upper = result.sprt.bounds
    finding = {
        "H1": f"H1 accepted: {first} is more than {test['elo0']:g} Elo above {second}",
        "H0": f"H0 accepted: {first} is less than {test['elo1']:g} Elo above {second}",
        "undecided": "Undecided",
    }[result.sprt.decision]
    return [
        f"{finding}, after {result.matches[0].games:,} games.",
        f"SPRT of {test['elo0']:g} against {test['elo1']:g} Elo, alpha {test['alpha']:g}, beta "
        f"{test['beta']:g}: LLR {result.sprt.llr:+.2f}, bounds {lower:.2f} and {upper:.2f}.",
        "The intervals take no account of the early stop.",
    ]


def remarks(result: Findings) -> list[str]:
    """What a league lacks, and what it would take to decide the matches that are still open."""
    names, lines = labels(result), []
    if "league" in result.settings:
        met = {tuple(match.entrants) for match in result.matches}
        pairs = itertools.combinations(range(len(names)), 2)
        if unplayed := [f"{names[a]} v {names[b]}" for a, b in pairs if (a, b) not in met]:
            lines.append(f"Not played: {_some(unplayed)}.")
        if len(names) < 2:
            lines.append("The league needs two entrants for a match.")
    if "cross_play" in result.settings or (result.sprt and result.sprt.decision != "undecided"):
        return lines
    undecided = [
        m for m in result.matches if m.estimate.ci95[0] <= result.par <= m.estimate.ci95[1]
    ]
    undecided.sort(key=lambda match: (-match.games, -match.entrants[1]))  # the likeliest to matter
    lines += [_advice(result, match) for match in undecided[:_MOST_ADVICE]]
    if len(undecided) > _MOST_ADVICE:
        lines.append(f"Matches undecided in all: {len(undecided)}.")
    if any(not m.adjusted and _seconds_a_game(result, m) >= _SLOW_GAME for m in undecided):
        lines.append("With --remove-luck, which takes the cards' luck out, fewer games would do.")
    return lines


def cross_play(result: Findings) -> tuple[list[str], list[list[Match]]]:
    """The bots as named, and the match of each with each as partners."""
    names = list(map(printable, result.settings["cross_play"]))
    places = range(len(names))
    pairs = itertools.combinations_with_replacement(places, 2)
    matches = dict(zip(pairs, result.matches, strict=True))
    return names, [[matches[min(a, b), max(a, b)] for b in places] for a in places]


def sections(result: Findings) -> list[Section]:
    names = labels(result)
    scores = ["games", "wins", "draws", "losses", "forfeits", "score", "95% interval"]
    courses: list[tuple[str, Course]]
    if result.table is None:
        pairs = [([names[entrant] for entrant in m.entrants], m) for m in result.matches]
        rows = [[*pair, *_standing(match)] for pair, match in pairs]
        found = [Section("Scores", ["bot", "against", *scores], rows, 2)]
        courses = [(" v ".join(pair), match) for pair, match in pairs]
        rows = [[names[r.entrant], f"{round(r.elo):+d}", _limits(r)] for r in result.ratings]
        found.append(Section("Ratings", ["bot", "Elo", "95% interval"], rows, 1))
        sides: list[Standing] = list(result.matches)
    else:
        teams = result.table.teams
        rows = [[" + ".join(names[e] for e in team.entrants), *_standing(team)] for team in teams]
        found = [Section("Scores", ["team", *scores], rows, 1)]
        courses, sides = [("mixed table", result.table)], teams
    if "luck_value" in result.settings:
        who = found[0].names
        header = [*found[0].header[:who], "without luck", "95% interval", "a game is worth"]
        rows = [[*row[:who], *_adjusted(s)] for row, s in zip(found[0].rows, sides, strict=True)]
        found.insert(1, Section("Without luck", header, rows, who))
    if "cross_play" in result.settings:
        partners, matrix = cross_play(result)
        rows = [
            [name, *(percent(match.estimate.score) for match in row)]
            for name, row in zip(partners, matrix, strict=True)
        ]
        found.insert(0, Section("Cross-play", [f"partners v {partners[-1]}", *partners], rows, 1))
    header = ["match", "turns", "draws", "truncated", "first seat's score", "95% interval"]
    found.append(Section("Games", header, [[name, *_course(c)] for name, c in courses], 1))
    rows = [
        [name, f"{timing.moves:,}", _duration(timing.seconds_per_move)]
        for name, timing in zip(names, result.timing, strict=True)
    ]
    found.append(Section("Time", ["bot", "moves", "time per move"], rows, 1))
    if result.faults:
        rows = [
            [
                _culprit(result, cause),
                _FAULTS.get(cause.kind, printable(cause.kind)),
                f"{cause.forfeits:,}",
                str(cause.first_game),
            ]
            for cause in result.faults
        ]
        found.append(Section("Forfeits", ["bot", "cause", "forfeits", "first in game"], rows, 2))
    return [section for section in found if section.rows]


def as_text(result: Findings) -> str:
    ending = "\n".join([*verdict(result), *remarks(result)])
    parts = [headline(result), *map(_lay_out, sections(result)), ending]
    return "\n\n".join(filter(None, parts))


def _some(items: list[str]) -> str:
    more = f" and {len(items) - _MOST_ADVICE} more" if len(items) > _MOST_ADVICE else ""
    return ", ".join(items[:_MOST_ADVICE]) + more


def _advice(result: Findings, match: Match) -> str:
    """The games that would shrink the interval to the lead that the match shows so far."""
    score, limits = match.estimate.score, match.estimate.ci95
    reached = reach(score, limits)
    lead = max(abs(score - result.par), min(_SMALLEST_LEAD, reached / 2))
    more = max(needed(match.games, reached, lead) - match.games, match.games // 10, 2)
    more = int(float(f"{more:.2g}"))
    seconds = more * _seconds_a_game(result, match)
    cost = f", or {seconds / 60:,.0f} minutes on one core" if seconds >= 90 else ""
    first, second = (labels(result)[entrant] for entrant in match.entrants)
    return (
        f"{first} v {second} is undecided. A lead of {100 * lead:.2g} points would take about "
        f"{more:,} more games to show{cost}."
    )


def _seconds_a_game(result: Findings, match: Match) -> float:
    first, second = (result.timing[entrant].seconds_per_move or 0 for entrant in match.entrants)
    return match.mean_turns * (result.par * first + (1 - result.par) * second)


def _culprit(result: Findings, cause: Cause) -> str:
    label = labels(result)[cause.entrant]
    is_alone = cause.bot == result.settings["bots"][cause.entrant]
    return label if is_alone else f"{printable(cause.bot)} in {label}"


def _adjusted(side: Standing) -> list[str]:
    worth = side.adjusted and side.adjusted.worth
    plain_games = "-" if worth is None else f"{worth:.1f}"
    return [percent(side.estimate.score), span(side.estimate.ci95), plain_games]


def _standing(side: Standing) -> list[str]:
    counts = [f"{count:,}" for count in (side.games, side.wins, side.draws, side.losses)]
    return [*counts, " / ".join(map(str, side.forfeits)), percent(side.score), span(side.ci95)]


def _course(course: Course) -> list[str]:
    return [
        f"{course.mean_turns:.1f}",
        f"{course.draws:,}",
        f"{course.truncations:,}",
        percent(course.first_seat_score),
        span(course.first_seat_ci95),
    ]


def _limits(rating: Rating) -> str:
    if rating.is_anchor:
        return "anchor"
    ends = zip(rating.ci95, ("-inf", "+inf"), strict=True)
    return " to ".join(endless if elo is None else f"{round(elo):+d}" for elo, endless in ends)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    if seconds < 1e-3:
        return f"{seconds * 1e6:.1f} us"
    return f"{seconds * 1e3:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def _lay_out(section: Section) -> str:
    sides = ["left" if column < section.names else "right" for column in range(len(section.header))]
    return tabulate(section.rows, section.header, colalign=sides, disable_numparse=True)
