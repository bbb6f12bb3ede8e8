"""Put a finished run's latest weights into the package, with their record.

    python scripts/ship_weights.py runs/kids expert/kids
    python scripts/ship_weights.py runs/one runs/two expert/classic  # two started from one

The latest, and not the best, because the best is chosen by its score against `greedy`. If the first
run started from the very weights that it replaces, the record keeps the runs that made those.
"""

import argparse
import json
import re
from pathlib import Path

from sequence_agents.bots.loading.shipped import FOLDER
from sequence_agents.network.tensor_files import compacted
from sequence_agents.network.weights import LATEST
from sequence_agents.training.folder import RunFolder, summarise
from sequence_env.support.files import write_atomically

_CURVE = ("steps", "seconds", "score", "ci95_low", "ci95_high")
_UNUSED = 1e-7  # The paired learner moves a token that never occurs by less.
_STAGE = ("steps", "cpu_seconds", "settings")


def _continues(start_from: str | None, shipped: Path) -> bool:
    if not (start_from and Path(start_from).is_file() and shipped.is_file()):
        return False
    return Path(start_from).read_bytes() == shipped.read_bytes()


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
        {key: summarise(stage)[key] for key in _STAGE} for stage in states[:-1]
    ]
    target = FOLDER / arguments.name
    if _continues(states[0].settings.start_from, target.with_suffix(".safetensors")):
        earlier = json.loads(target.with_suffix(".json").read_text())
        record["commands"][:0] = earlier["commands"]
        record["earlier_runs"][:0] = [*earlier["earlier_runs"], {k: earlier[k] for k in _STAGE}]
    record["curve"] = {key: [round(row[key], 4) for row in state.history] for key in _CURVE}
    del record["best"], record["rules"]
    target.parent.mkdir(exist_ok=True)
    content = compacted("network", (arguments.runs[-1] / LATEST).read_bytes(), _UNUSED)
    write_atomically(target.with_suffix(".safetensors"), content)
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    write_atomically(target.with_suffix(".json"), "{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
