"""Pictures of how the score grew."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from sequence_agents.training.checkpoint import Checkpoint
from sequence_agents.training.sweep import mean_and_margin

History = Sequence[Mapping[str, float]]
_BLUE = "#1f5fa8"


def plot_histories(axes: Axes, histories: Sequence[History], par: float) -> None:
    """One run with its interval, or several with their mean and its interval."""
    steps, scores = (
        [[row[key] for row in rows] for rows in histories] for key in ("steps", "score")
    )
    if len(histories) == 1:
        low, high = ([row[key] for row in histories[0]] for key in ("ci95_low", "ci95_high"))
        axes.fill_between(steps[0], low, high, color=_BLUE, alpha=0.18, lw=0, label="95% interval")
        axes.plot(steps[0], scores[0], color=_BLUE, marker="o", markersize=3, label="score")
    else:
        grid, curves = _on_one_grid(histories, "steps")
        mean, margin = mean_and_margin(curves)
        band, label = np.clip([mean - margin, mean + margin], 0, 1), "95% interval across the seeds"
        axes.fill_between(grid, *band, color=_BLUE, alpha=0.18, lw=0, label=label)
        for run in zip(steps, scores, strict=True):
            axes.plot(*run, color=_BLUE, alpha=0.4, lw=0.8)
        axes.plot(grid, mean, color=_BLUE, lw=2, label=f"mean of {len(curves)} seeds")
    _dress(axes, "steps", par)


def draw_curves(runs: Sequence[Checkpoint]) -> bytes:
    """A PNG, for runs that differ only in their seed."""
    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    plot_histories(axes, [run.history for run in runs], 1 / runs[0].rules.teams)
    axes.legend(loc="lower right", frameon=False)
    return _titled_picture(figure, runs)


def draw_sweep(combinations: Mapping[str, Sequence[Checkpoint]]) -> bytes:
    """A PNG with each combination's mean over its seeds, and the 95% interval of that mean."""
    runs = [run for seeds in combinations.values() for run in seeds]
    clock = "seconds" if runs[0].settings.steps is None else "steps"
    figure = Figure(figsize=(8, 4.4 + 0.22 * len(combinations)), dpi=110, layout="constrained")
    axes = figure.subplots()
    for index, (label, seeds) in enumerate(combinations.items()):
        grid, curves = _on_one_grid([run.history for run in seeds], clock)
        mean, margin = mean_and_margin(curves)
        colour, dashes = colormaps["tab10"](index % 10), ("-", "--", ":", "-.")[index // 10 % 4]
        axes.plot(grid, mean, color=colour, ls=dashes, lw=2, label=label.replace("$", r"\$"))
        if margin is not None:
            band = np.clip([mean - margin, mean + margin], 0, 1)
            axes.fill_between(grid, *band, color=colour, alpha=0.15, lw=0)
    _dress(axes, clock, *{1 / run.rules.teams for run in runs})
    count = len(runs) // len(combinations)
    note = f"mean of {count} seeds, and its 95% interval" if count > 1 else "one seed"
    figure.legend(loc="outside lower center", frameon=False, title=note)
    return _titled_picture(figure, runs)


def _on_one_grid(histories: Sequence[History], clock: str) -> tuple[Any, Any]:
    """Points that every run has reached, and the scores there, [runs, points]."""
    grid = np.linspace(0, min(rows[-1][clock] for rows in histories), 400)
    tracks = (np.transpose([(row[clock], row["score"]) for row in rows]) for rows in histories)
    return grid, np.array([np.interp(grid, *track) for track in tracks])


def _dress(axes: Axes, clock: str, *pars: float) -> None:
    for par in pars:
        axes.axhline(par, color="0.4", ls="--", lw=1, label="par" if par == pars[0] else None)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel(clock)
    axes.set_axisbelow(True)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)


def _titled_picture(figure: Figure, runs: Sequence[Checkpoint]) -> bytes:
    rules, (against, *others) = runs[0].rules, {run.settings.yardstick for run in runs}
    label = "each one's opponent" if others else against if len(against) < 40 else "its opponents"
    players = " or ".join(map(str, sorted({run.rules.players for run in runs})))
    figure.axes[0].set_title(f"{rules.name}, {players} players", parse_math=False)
    figure.axes[0].set_ylabel(f"score against {label}", parse_math=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
