"""Pictures of how the score grew."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from sequence_agents.training.checkpoint import Checkpoint

History = Sequence[Mapping[str, float]]
_BLUE = "#1f5fa8"


def plot_histories(axes: Axes, histories: Sequence[History], par: float) -> None:
    """One run with its interval, or several with their mean and range."""
    steps, scores = (
        [[row[key] for row in rows] for rows in histories] for key in ("steps", "score")
    )
    if len(histories) == 1:
        low, high = ([row[key] for row in histories[0]] for key in ("ci95_low", "ci95_high"))
        axes.fill_between(steps[0], low, high, color=_BLUE, alpha=0.18, lw=0, label="95% interval")
        axes.plot(steps[0], scores[0], color=_BLUE, marker="o", markersize=3, label="score")
    else:
        grid = np.linspace(0, min(run[-1] for run in steps), 400)
        curves = np.array([np.interp(grid, *run) for run in zip(steps, scores, strict=True)])
        spread = curves.min(0), curves.max(0)
        axes.fill_between(grid, *spread, color=_BLUE, alpha=0.18, lw=0, label="range of the seeds")
        for run in zip(steps, scores, strict=True):
            axes.plot(*run, color=_BLUE, alpha=0.4, lw=0.8)
        axes.plot(grid, curves.mean(0), color=_BLUE, lw=2, label=f"mean of {len(curves)} seeds")
    axes.axhline(par, color="0.4", ls="--", lw=1, label="par")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_xlabel("steps")
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)


def draw_curves(runs: Sequence[Checkpoint]) -> bytes:
    """A PNG, for runs that differ only in their seed."""
    rules, settings = runs[0].rules, runs[0].settings
    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    plot_histories(axes, [run.history for run in runs], 1 / rules.teams)
    axes.set_title(f"{rules.name}, {rules.players} players", parse_math=False)
    axes.set_ylabel(f"score against {settings.yardstick}", parse_math=False)
    axes.legend(loc="lower right", frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
