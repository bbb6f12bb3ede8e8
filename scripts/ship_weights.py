"""Put a finished run's latest weights into the package, with their record.

    python scripts/ship_weights.py runs/classic classic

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
    parser.add_argument("run", type=Path)
    parser.add_argument("name")
    arguments = parser.parse_args()
    state = RunFolder(arguments.run).load()
    if not state.is_finished or state.settings.steps is None:
        parser.error("only a finished run with --steps can be repeated")
    record = summarise(state)
    out = f"--out runs/{arguments.name}"
    record["commands"] = [re.sub(r"--out \S+", out, command) for command in state.commands]
    record["curve"] = {key: [round(row[key], 4) for row in state.history] for key in _CURVE}
    del record["best"], record["rules"]
    target = FOLDER / arguments.name
    write_atomically(target.with_suffix(".safetensors"), (arguments.run / LATEST).read_bytes())
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items())
    write_atomically(target.with_suffix(".json"), "{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
