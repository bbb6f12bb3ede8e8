"""Run the benchmark or the soak, and write what it found into docs/speed.md and the README.

python scripts/publish_speed.py bench
python scripts/publish_speed.py soak [--minutes 10]
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from sequence_agents.bench import report

ROOT = Path(__file__).resolve().parents[1]
PAGE, FIGURES = ROOT / "docs" / "speed.md", ROOT / "docs" / "data" / "speed.json"


def replace(path: Path, pattern: str, new: str) -> None:
    text, count = re.subn(pattern, lambda _: new, path.read_text("utf-8"), count=1, flags=re.DOTALL)
    if not count:
        sys.exit(f"{path} has no place for: {new}")
    path.write_text(text, "utf-8")


def bench() -> None:
    files = ["--json", FIGURES, "--chart", ROOT / "docs" / "images" / "speed.png"]
    subprocess.run([sys.executable, "-m", "sequence_agents.cli", "bench", *files], check=True)
    result = json.loads(FIGURES.read_text())
    replace(PAGE, r"(?<=```text\n).*?(?=\n```)", report.as_table(result))
    replace(ROOT / "README.md", r"One core makes .*? Connect Four", report.as_headline(result))


def soak(minutes: float) -> None:
    command = [sys.executable, "-m", "reference.soak", f"--minutes={minutes}"]
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"NUMBA_CACHE_DIR": cache}
        printed = subprocess.check_output(command, cwd=ROOT / "tests", env=variables, text=True)
    print(printed)
    counts = {name: count for count, name in re.findall(r"([\d,]+)  (.*)", printed)}
    found = f"no difference in {counts['moves']} moves over {counts['variants']} variants."
    replace(PAGE, r"no difference in .*? variants\.", found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["bench", "soak"])
    parser.add_argument("--minutes", type=float, default=10, help="of the soak")
    arguments = parser.parse_args()
    bench() if arguments.what == "bench" else soak(arguments.minutes)
