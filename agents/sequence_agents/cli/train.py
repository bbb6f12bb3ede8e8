"""`sequence train`"""

import argparse
import shlex
from pathlib import Path
from typing import Any

from sequence_agents.cli.rules_options import add_rules_options, rule_overrides
from sequence_agents.training import require_training
from sequence_agents.training.config_file import read_config
from sequence_agents.training.settings import SETTINGS, merge_settings
from sequence_env import Rules, load_rules
from sequence_env.support.arguments import check_count


def _number(text: str) -> int | float:
    """So that --steps takes 2e6 and 2_000_000."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    raise argparse.ArgumentTypeError(f"{text!r} is not a number")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", help="the run's folder (default: runs/VARIANT)")
    parser.add_argument("--config", type=Path, help="a TOML file of settings; flags override it")
    parser.add_argument("--resume", action="store_true", help="go on with the run in --out")
    parser.add_argument("--overwrite", action="store_true", help="replace the run in --out")
    add_rules_options(parser)
    group = parser.add_argument_group("settings")
    for name, setting in SETTINGS.items():
        default = "" if setting.default is None else f" (default: {setting.default})"
        is_text = setting.metadata["kind"] is str
        group.add_argument(
            f"--{name.replace('_', '-')}",
            type=str if is_text else _number,
            metavar=None if is_text else "N",
            help=setting.metadata["help"] + default,
        )
    group = parser.add_argument_group("several seeds")
    group.add_argument("--seeds", type=int, metavar="N", help="train N seeds, from --seed up")
    group.add_argument("--workers", type=int, metavar="N", help="processes (default: one a core)")
    group.add_argument("--cluster", metavar="ADDRESS", help="train them on this Dask cluster")


def _rules(arguments: argparse.Namespace, config: dict[str, Any]) -> Rules | None:
    """`None` if nothing names any, which on resuming means the run's own."""
    counts = {key: config[key] for key in ("players", "teams") if key in config}
    if arguments.players not in (None, counts.get("players")):
        counts.pop("teams", None)
    overrides = config.get("rules", {}) | counts | rule_overrides(arguments)
    variant = arguments.variant or config.get("variant")
    return load_rules(variant or "classic", **overrides) if variant or overrides else None


def run(arguments: argparse.Namespace) -> None:
    config = read_config(arguments.config) if arguments.config else {}
    flags = {name: value for name in SETTINGS if (value := getattr(arguments, name)) is not None}
    settings = merge_settings({key: config[key] for key in config.keys() & SETTINGS}, flags)
    rules = _rules(arguments, config)
    name = "".join(c if c.isalnum() else "-" for c in rules.name) if rules else "classic"
    out = Path(arguments.out or config.get("out") or Path("runs", name)).expanduser()
    count = config.get("seeds") if arguments.seeds is None else arguments.seeds
    for flag, value in (("--seeds", count), ("--workers", arguments.workers)):
        if value is not None:
            check_count(flag, value)
    options: dict[str, Any] = {
        "resume": arguments.resume,
        "overwrite": arguments.overwrite,
        "command": shlex.join(["sequence", *arguments.words]),
    }

    require_training()
    from sequence_agents.training import seeds, train

    if count or arguments.cluster or (arguments.resume and seeds.saved_seeds(out)):
        options |= {"workers": arguments.workers, "cluster": arguments.cluster}
        summary = seeds.train_seeds(rules, out, count, settings, **options)
        scores = ", ".join(f"{score:.1%}" for score in summary["scores"])
        print(f"Against {summary['scored_against']}: {summary['mean']:.1%} on average ({scores}).")
    else:
        summary = train(rules, out, progress=True, **options, **settings)
        latest = summary["latest"]
        print(
            f"After {summary['steps']:,} steps it scores {latest['score']:.1%} "
            f"[{latest['ci95_low']:.1%}, {latest['ci95_high']:.1%}] "
            f"against {summary['scored_against']}."
        )
    print(f"Saved in {out}")
