"""Train the baselines of docs/your-model.md on three seeds each, and print their table.

It goes on with whatever is already in --out.
"""

import argparse
from pathlib import Path

from tabulate import tabulate

from sequence_agents.training import train

EXAMPLES = Path(__file__).parents[1] / "examples"
BASELINES = {
    "Stock `MlpPolicy`": ("mlp", {"algorithm": "sb3", "policy": "mlp@width=64"}),
    "A CNN on `Planes`": ("cnn", {"policy": f"{EXAMPLES / 'residual_cnn.py'}:ResidualCnn"}),
    "`Net` on `Lines`": ("lines", {"policy": f"{EXAMPLES / 'lines_network.py'}:Net"}),
    "`window`": ("window", {}),
}
VARIANTS = ("classic", "kids", "travel")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/baselines"))
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    common = {"steps": arguments.steps, "seeds": 3, "workers": arguments.workers}
    common |= {"threads": 1, "evaluations": 1}

    rows = []
    for title, (name, settings) in BASELINES.items():
        rows.append([title])
        for variant in VARIANTS:
            out = arguments.out / f"{name}-{variant}"
            runs = train(variant, out, resume=(out / "seeds.json").exists(), **common | settings)
            mean, low, high = (100 * score for score in (runs["mean"], *runs["ci95"]))
            rows[-1].append(f"{mean:.1f} [{low:.1f}, {high:.1f}]")
    print(tabulate(rows, ["Network", *VARIANTS], "github"))


if __name__ == "__main__":
    main()
