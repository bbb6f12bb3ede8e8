"""Draw the learning curves of ppo's two-player networks, from their records, for docs/bots.md."""

import json
from pathlib import Path

from matplotlib.figure import Figure

from sequence_agents.bots.loading.shipped import FOLDER
from sequence_agents.training.curves import plot_histories

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "curves.png"


def main() -> None:
    figure = Figure(figsize=(10, 3.2), dpi=110, layout="constrained")
    row = figure.subplots(1, 3, sharey=True)
    for axes, name in zip(row, ("classic", "kids", "travel"), strict=True):
        curve = json.loads((FOLDER / f"{name}.json").read_text())["curve"]
        points = zip(*curve.values(), strict=True)
        plot_histories(axes, [[dict(zip(curve, point, strict=True)) for point in points]], 0.5)
        axes.set(title=name, ylim=(0.45, 0.68))
    row[0].set_ylabel("score against greedy")
    row[-1].legend(loc="upper right", frameon=False, ncols=3, fontsize="small")
    figure.savefig(PICTURE)


if __name__ == "__main__":
    main()
