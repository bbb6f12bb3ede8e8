"""A result as tables of text, which the terminal and the HTML report share."""

from typing import NamedTuple

from sequence_agents.arena.result import Course, Interval, Rating, Result, Standing

_FAULTS = {"error": "raised", "illegal": "illegal move", "timeout": "time-out", "crash": "crash"}


class Section(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    names: int  # how many columns, from the left, hold words and not numbers


def printable(text: str) -> str:
    """Users' text, with whatever would steer a terminal spelt out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def labels(result: Result) -> list[str]:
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


def headline(result: Result) -> str:
    rules = result.settings["rules"]
    teams = f" in {rules['teams']} teams" if rules["teams"] != rules["players"] else ""
    return (
        f"{printable(rules['name'])}, {rules['players']} players{teams}, "
        f"seed {result.settings['seed']}; par is {percent(result.par)}"
    )


def verdict(result: Result) -> list[str]:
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


def sections(result: Result) -> list[Section]:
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
    else:
        teams = result.table.teams
        rows = [[" + ".join(names[e] for e in team.entrants), *_standing(team)] for team in teams]
        found = [Section("Scores", ["team", *scores], rows, 1)]
        courses = [("mixed table", result.table)]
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
                names[cause.entrant],
                _FAULTS[cause.kind],
                f"{cause.forfeits:,}",
                str(cause.first_game),
            ]
            for cause in result.faults
        ]
        found.append(Section("Forfeits", ["bot", "cause", "forfeits", "first in game"], rows, 2))
    return found


def as_text(result: Result) -> str:
    parts = [headline(result), *map(_lay_out, sections(result)), "\n".join(verdict(result))]
    return "\n\n".join(filter(None, parts))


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
    widths = [max(map(len, column)) for column in zip(section.header, *section.rows, strict=True)]
    rule = ["-" * width for width in widths]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if column < section.names else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in (section.header, rule, *section.rows)
    )
