"""A result as one HTML page, with no script and nothing to fetch."""

import json
from html import escape
from typing import NamedTuple

from sequence_agents.arena.findings import Findings
from sequence_agents.arena.reports.text import (
    Section,
    cross_play,
    headline,
    labels,
    percent,
    remarks,
    sections,
    span,
    verdict,
)

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2430; background: #fff;
       max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; } h2 { margin: 2rem 0 .3rem; font-size: 1.2rem; }
p { margin: .3rem 0 .7rem; color: #4b5565; } p.verdict { color: inherit; font-weight: 600; }
div, pre { overflow-x: auto; } pre { background: #f3f5f8; padding: .7rem; font-size: 13px; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .7rem; text-align: right; border-bottom: 1px solid #dfe3ea; }
td { white-space: nowrap; }
.name { text-align: left; white-space: normal; overflow-wrap: break-word; max-width: 18rem; }
.cross td, .cross thead th { text-align: center; border: 2px solid #fff; }
small { display: block; color: #39424f; }
svg { width: 100%; min-width: 34rem; max-width: 48rem; font-size: 13px; }
"""
_NOTES = {
    "Scores": "A win scores 1 and a draw par. Each deal is played with the bots in every seat, "
    "and the intervals treat the deal as the sample.",
    "Ratings": "Bradley-Terry ratings on the Elo scale. Each interval is of the difference from "
    "the anchor; an arrow means that the games set no limit on that side.",
    "Without luck": "Each game's score less the luck of its cards. It estimates what the plain "
    "score does, and a game is worth so many plain ones.",
    "Games": "The first seat's advantage is its team's score less par. Truncated games are draws.",
}
_CONTEST = "A win scores 1 and a draw par. The bots take the seats in turn, on new deals."
_COLOURS = "Blue is above par and orange below; grey means that the interval includes par."
_FIRST = ("Cross-play", "Ratings")
_WIDTH, _LEFT, _RIGHT, _ROW, _LONGEST_LABEL = 760, 220, 730, 30, 30


class _Point(NamedTuple):
    label: str
    value: float
    low: float | None
    high: float | None


def as_html(result: Findings) -> str:
    body = [f"<h1>Sequence tournament</h1><p>{escape(headline(result))}</p>"]
    if lines := verdict(result):
        body.append(
            f'<p class="verdict">{escape(lines[0])}</p><p>{escape(" ".join(lines[1:]))}</p>'
        )
    if "luck_value" in result.settings:
        body.append("<p>The ratings, plots and matrices have the cards' luck taken out.</p>")
    if lines := remarks(result):
        body.append(f"<p>{'<br>'.join(map(escape, lines))}</p>")
    notes = _NOTES | ({"Scores": _CONTEST} if "contest" in result.settings else {})
    for section in sorted(sections(result), key=lambda section: section.title not in _FIRST):
        note = f"<p>{notes[section.title]}</p>" if section.title in notes else ""
        body.append(f"<h2>{section.title}</h2>{note}")
        if section.title == "Cross-play":
            body.append(_partner_table(result))
        elif section.title == "Ratings":
            body += [_rating_plot(result), _table(section)]
            body += [] if "cross_play" in result.settings else [_cross_table(result)]
        elif section.title == "Scores" and result.table is not None:
            body += [_score_plot(result, section), _table(section)]
        else:
            body.append(_table(section))
    for cause in result.faults:
        told = f"{cause.bot}, game {cause.first_game}: it {cause.message}\n{cause.traceback}"
        body.append(f"<pre>{escape(told.rstrip())}</pre>")
    body.append(f"<h2>Settings and versions</h2><pre>{escape(_origin(result))}</pre>")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Sequence tournament: {escape(', '.join(labels(result)))}</title>"
        f"<style>{_STYLE}</style></head><body>\n" + "\n".join(body) + "\n</body></html>\n"
    )


def _origin(result: Findings) -> str:
    settings = result.settings | {"versions": result.versions}
    return "\n".join(f"{key}: {json.dumps(v, ensure_ascii=False)}" for key, v in settings.items())


def _table(section: Section) -> str:
    def row(cells: list[str], tag: str) -> str:
        kinds = (' class="name"' if column < section.names else "" for column in range(len(cells)))
        pairs = zip(kinds, cells, strict=True)
        return "<tr>" + "".join(f"<{tag}{k}>{escape(cell)}</{tag}>" for k, cell in pairs) + "</tr>"

    rows = "".join(row(cells, "td") for cells in section.rows)
    return f"<div><table><thead>{row(section.header, 'th')}</thead>{rows}</table></div>"


def _cross_table(result: Findings) -> str:
    names, order = labels(result), [rating.entrant for rating in result.ratings]
    rivals = result.settings["rules"]["teams"] - 1
    cells = {}
    for match in result.matches:
        (a, b), score, (low, high) = match.entrants, match.estimate.score, match.estimate.ci95
        cells[a, b] = _cell(score, low, high, result.par)
        score, low, high = ((1 - share) / rivals for share in (score, high, low))
        cells[b, a] = _cell(score, low, high, result.par)
    rows = [[cells.get((a, b), "<td></td>") for b in order] for a in order]
    each = " for each team that it played" if rivals > 1 else ""
    return (
        f"<h2>Cross table</h2><p>The row's score against the column{each}, with its 95% interval. "
        f"{_COLOURS}</p>{_matrix([names[entrant] for entrant in order], rows)}"
    )


def _partner_table(result: Findings) -> str:
    names, matches = cross_play(result)
    rows = [[_cell(m.estimate.score, *m.estimate.ci95, result.par) for m in row] for row in matches]
    return (
        f"<p>The score of the row and the column as partners, against {escape(names[-1])}, with "
        f"its 95% interval. {_COLOURS}</p>{_matrix(names, rows)}"
    )


def _matrix(names: list[str], cells: list[list[str]]) -> str:
    heads = [f'<th class="name">{escape(name)}</th>' for name in names]
    rows = "".join(f"<tr>{head}{''.join(row)}</tr>" for head, row in zip(heads, cells, strict=True))
    header = f"<thead><tr><th></th>{''.join(heads)}</tr></thead>"
    return f'<div><table class="cross">{header}{rows}</table></div>'


def _cell(score: float, low: float, high: float, par: float) -> str:
    colour = "#f0f1f4"
    if not low <= par <= high:
        hue, lead = (212, (score - par) / (1 - par)) if score > par else (28, 1 - score / par)
        colour = f"hsl({hue} 85% {93 - 20 * lead:.0f}%)"
    figures = f"<b>{percent(score)}</b><small>{span((low, high))}</small>"
    return f'<td style="background: {colour}">{figures}</td>'


def _rating_plot(result: Findings) -> str:
    names = labels(result)
    points = [_Point(names[rating.entrant], rating.elo, *rating.ci95) for rating in result.ratings]
    return _plot(points, 0.0, "Elo, with 95% intervals")


def _score_plot(result: Findings, section: Section) -> str:
    assert result.table is not None
    points = [
        _Point(row[0], *(100 * share for share in (team.estimate.score, *team.estimate.ci95)))
        for row, team in zip(section.rows, result.table.teams, strict=True)
    ]
    return _plot(points, 100 * result.par, "Score in percent, with 95% intervals")


def _plot(points: list[_Point], reference: float, title: str) -> str:
    """Drawn here and not by Matplotlib, so that names in any script stay text."""
    from matplotlib.ticker import MaxNLocator

    values = [reference, *(value for point in points for value in point[1:] if value is not None)]
    margin = max(0.06 * (max(values) - min(values)), 1.0)
    start, end = min(values) - margin, max(values) + margin
    bottom = _ROW * len(points) + 6

    def x(value: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (value - start) / (end - start), 1)

    parts = []
    for tick in MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(start, end):
        if start <= tick <= end:
            parts.append(f'<path d="M{x(tick)} 0V{bottom}" stroke="#e3e7ed"/>')
            parts.append(_label(x(tick), bottom + 16, "middle", f"{tick + 0.0:g}"))
    parts.append(f'<path d="M{x(reference)} 0V{bottom}" stroke="#6b7585" stroke-dasharray="4 3"/>')
    parts.append(_label((_LEFT + _RIGHT) / 2, bottom + 38, "middle", title))
    for row, (label, value, low, high) in enumerate(points):
        y = _ROW * row + 18
        left = f"M{_LEFT + 6} {y - 5}l-6 5l6 5" if low is None else f"M{x(low)} {y - 5}v10"
        right = f"M{_RIGHT - 6} {y - 5}l6 5l-6 5" if high is None else f"M{x(high)} {y - 5}v10"
        bar = f"M{x(start if low is None else low)} {y}H{x(end if high is None else high)}"
        parts.append(
            f'<path d="{left}{bar}{right}" fill="none" stroke="#2364b5" stroke-width="2"/>'
        )
        parts.append(f'<circle cx="{x(value)}" cy="{y}" r="5" fill="#17457f"/>')
        short = label if len(label) <= _LONGEST_LABEL else f"…{label[1 - _LONGEST_LABEL :]}"
        parts.append(_label(_LEFT - 12, y + 4, "end", short))
    return (
        f'<div><svg viewBox="0 0 {_WIDTH} {bottom + 48}" role="img" aria-label="{title}">'
        f"{''.join(parts)}</svg></div>"
    )


def _label(x: float, y: float, anchor: str, text: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="#1d2430">{escape(text)}</text>'
