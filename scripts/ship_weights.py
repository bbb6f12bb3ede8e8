"""Put a finished run's latest weights into the package, with their record.

    python scripts/ship_weights.py runs/kids expert/kids
    python scripts/ship_weights.py runs/one runs/two expert/classic  # two started from one

The latest, and not the best, because the best is chosen by its score against `greedy`.
"""

import argparse
import json
import re
from pathlib import Path

from sequence_agents.bots.loading.shipped import FOLDER
from sequence_agents.network.weights import LATEST
from sequence_agents.training.folder import RunFolder, summarise
from sequence_env.support.files import write_atomically

_CURVE = ("steps", "seconds", "score", "ci95_low", "ci95_high")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("name")
    arguments = parser.parse_args()
    states = [RunFolder(run).load() for run in arguments.runs]
    if not all(state.is_finished and state.settings.steps for state in states):
        parser.error("only a finished run with --steps can be repeated")
    state = states[-1]
    record = summarise(state)
    record["commands"] = [
        re.sub(r"--out \S+", f"--out runs/{run.name}", command)
        for run, stage in zip(arguments.runs, states, strict=True)
        for command in stage.commands
    ]
    record["earlier_runs"] = [
        {key: summarise(stage)[key] for key in ("steps", "cpu_seconds", "settings")}
        for stage in states[:-1]
    ]
    record["curve"] = {key: [round(row[key], 4) for row in state.history] for key in _CURVE}
    del record["best"], record["rules"]
    target = FOLDER / arguments.name
    target.parent.mkdir(exist_ok=True)
    write_atomically(target.with_suffix(".safetensors"), (arguments.runs[-1] / LATEST).read_bytes())
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    write_atomically(target.with_suffix(".json"), "{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
