"""`sequence bench`"""

import argparse
import json

from sequence_agents.bench import report
from sequence_agents.bench.suite import FULL, GROUPS, QUICK, run_suite
from sequence_agents.outputs import as_path, check_outputs
from sequence_env.errors import InputError
from sequence_env.support.files import write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It takes six minutes and 4 GB of memory. Run nothing else meanwhile."
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS, help="time only these")
    parser.add_argument("--quick", action="store_true", help="few sizes and short, rough timings")
    parser.add_argument("--json", metavar="FILE", help="write every figure")
    parser.add_argument("--chart", metavar="FILE", help="draw speed against batch size, as a PNG")


def run(arguments: argparse.Namespace) -> None:
    if arguments.chart and not arguments.chart.lower().endswith(".png"):
        raise InputError(f"--chart writes a PNG, so its name must end in .png: {arguments.chart}")
    if arguments.chart and {"batch", "threads"}.isdisjoint(arguments.only):
        raise InputError("--chart draws the batch's timings; add batch to --only")
    outputs = {"benchmark": arguments.json, "benchmark's chart": arguments.chart}
    check_outputs((kind, as_path(path)) for kind, path in outputs.items() if path)
    result = run_suite(arguments.only, QUICK if arguments.quick else FULL)
    print(report.as_table(result))
    if arguments.json:
        write_atomically(as_path(arguments.json), json.dumps(result, indent=2) + "\n")
    if arguments.chart:
        write_atomically(as_path(arguments.chart), report.as_chart(result))
