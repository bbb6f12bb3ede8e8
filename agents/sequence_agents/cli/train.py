"""`sequence train`"""

import argparse
import inspect
import re
from typing import Any

from sequence_agents import training
from sequence_agents.bots.loading.arguments import split_at
from sequence_agents.cli.rules_options import add_rules_options, rule_overrides
from sequence_agents.training.config_file import config_rules, default_folder, read_config
from sequence_agents.training.console import as_command
from sequence_agents.training.settings import (
    BUILT_IN_DEFAULTS,
    DEFAULTS,
    SETTINGS,
    Settings,
    check_setting,
)
from sequence_agents.training.sweep import RULE
from sequence_env import Rules, load_rules
from sequence_env.adapters.pool import read_pool
from sequence_env.errors import InputError
from sequence_env.support.arguments import check_count
from sequence_env.variants.source import parse_toml

_OTHER_KEYWORDS = ("out", "config", "seeds", "sweep", "workers", "cluster", "resume", "overwrite")
_FOR_A_VALUE = {"steps", "seed", "opponent", "start_from"}
_NEXT_VALUE = r",(?!\s*[\w-]+\s*=)"  # not before a bot's or a network's next setting


def _number(text: str) -> int | float | str:
    """So that --steps takes 2e6 and 2_000_000. The setting's own check refuses other text."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def _help(name: str) -> str:
    """What `Settings` says of it, and its defaults."""
    said = re.search(rf"(?s) {name}: (.*?)\n(?! {{8}})", inspect.getdoc(Settings) or "")
    found = {kind: values[name] for kind, values in DEFAULTS.items() if name in values}
    if name in BUILT_IN_DEFAULTS:
        found["window and mlp under ppo or sb3"] = BUILT_IN_DEFAULTS[name]
    default = ", ".join(f"{value} for {kind}" for kind, value in found.items())
    if len(set(found.values())) <= 1:
        default = str(found.get("ppo", SETTINGS[name].default))
    text = said[1].replace("`", "") if said else ""
    return text if default == "None" else f"{text} (default: {default})"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", help="the run's folder (default: runs/VARIANT)")
    parser.add_argument("--config", help="a TOML file of settings; flags override it")
    parser.add_argument("--resume", action="store_true", help="go on with the run in --out")
    parser.add_argument("--overwrite", action="store_true", help="replace the run in --out")
    add_rules_options(parser)
    group = parser.add_argument_group("settings")
    for name, setting in SETTINGS.items():
        is_text = setting.metadata["kind"] is str
        group.add_argument(
            f"--{name.replace('_', '-')}",
            action="append" if name in ("opponent", "partner") else "store",
            type=str if is_text else _number,
            metavar=None if is_text else "N",
            help=_help(name),
        )
    group = parser.add_argument_group("several runs")
    group.add_argument("--seeds", type=int, metavar="N", help="train N seeds, from --seed up")
    group.add_argument(
        "--sweep",
        action="append",
        metavar="NAME=A,B",
        help="compare values of a setting, the network's, or rules.KEY; may be repeated",
    )
    group.add_argument("--workers", type=int, metavar="N", help="processes (default: one a core)")
    group.add_argument("--cluster", metavar="ADDRESS", help="train them on this Dask cluster")
    parser.add_argument(
        "--all-hands",
        action="store_true",
        help="instead, fit the value that evaluate --remove-luck uses, into the file --out",
    )


def _rule_values(text: str) -> list[Any]:
    """Each as --rule reads it: TOML, or else a bare word."""
    values = []
    for piece in re.split(r",(?![^\[{]*[\]}])", text.rstrip(", ")):  # not inside brackets
        try:
            values.append(parse_toml(f"value = {piece.lower()}")["value"])
        except ValueError:
            values.append(piece.strip())
    return values


def _read_sweep(flags: list[str]) -> dict[str, list[Any]]:
    sweep: dict[str, list[Any]] = {}
    for flag in flags:
        name, _, text = (part.strip() for part in flag.partition("="))
        name = name.lstrip("-").replace("-", "_")
        if not text:
            raise InputError(
                f"--sweep takes NAME=A,B, as in learning_rate=0.001,0.004, not {flag!r}"
            )
        if name.startswith(RULE):
            sweep.setdefault(name, []).extend(_rule_values(text))
            continue
        values = split_at(_NEXT_VALUE, text.rstrip(", "))
        is_number = name.lower() in SETTINGS and SETTINGS[name.lower()].metadata["kind"] is not str
        sweep.setdefault(name, []).extend(map(_number, values) if is_number else values)
    return sweep


def _train_value(rules: Rules, given: dict[str, Any], command: str) -> None:
    for name in sorted(given.keys() - {*_FOR_A_VALUE, "out", "overwrite"}):
        raise InputError(f"--all-hands cannot go with --{name.replace('_', '-')}")
    settings = {name: check_setting(name, given[name]) for name in given.keys() & _FOR_A_VALUE}
    check_count("steps", settings.setdefault("steps", 1_000_000))
    out = given.get("out", f"{default_folder(rules)}-value.safetensors")
    record = training.train_value(
        rules,
        out,
        bots=read_pool(settings.pop("opponent", "heuristic"))[0],
        overwrite="overwrite" in given,
        progress=True,
        command=command,
        **settings,
    )
    print(
        f"After {record['steps']:,} steps, {record['variance_left']:.1%} of the variance is left."
    )
    flags = as_command(["--remove-luck", "--luck-value", out])
    print(f"Use it with: sequence evaluate A B {flags}")


def run(arguments: argparse.Namespace) -> None:
    config = read_config(arguments.config) if arguments.config else {}
    rules = config_rules(config, arguments.variant, **rule_overrides(arguments))
    given = {
        name: value
        for name in (*SETTINGS, *_OTHER_KEYWORDS)
        if (value := getattr(arguments, name)) is not None and value is not False
    }
    if "partner" in given:
        given["partner"], *others = given["partner"]
        if others:
            raise InputError("--partner takes one bot; only --opponent may be repeated")
    if "sweep" in given:
        given["sweep"] = _read_sweep(given["sweep"])
    command = as_command(["sequence", *arguments.words])
    if arguments.all_hands:
        _train_value(rules or load_rules("classic"), given, command)
    else:
        training.train(rules, progress=True, command=command, **given)
