"""`sequence evaluate`: play bots against each other and rate them."""

import argparse
import hashlib
import os
import sys
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from sequence_agents.cli.rules_options import add_rules_options, chosen_rules
from sequence_env import Rules
from sequence_env.errors import InputError
from sequence_env.variants import rules_to_dict

_OUTPUTS = {
    "json": "the whole result",
    "csv": "one row a match",
    "html": "a self-contained report",
    "records": "every game, as JSON Lines",
    "arrays": "every move's observation, mask, action and return, as NumPy's .npz",
}
_SPRT = {
    "elo0": "the first bot's lead under H0 (default: 0)",
    "elo1": "its lead under H1 (default: 20)",
    "alpha": "the chance of accepting H1 when H0 holds (default: 0.05)",
    "beta": "the chance of accepting H0 when H1 holds (default: 0.05)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Users' bots are trusted code: they run with your rights, in no sandbox."
    parser.add_argument(
        "bots",
        nargs="+",
        metavar="BOT",
        help="random, greedy, heuristic, search, ppo, champion, ismcts, a name that a package "
        "registers, a run's folder, a .safetensors file or file.py:Class; settings follow an @, "
        "as in search@simulations=200",
    )
    add_rules_options(parser)
    add = parser.add_argument_group("games").add_argument
    add(
        "--games",
        type=int,
        metavar="N",
        help="for each pair of bots, rounded up to whole rotations (default: 1000); "
        "with --sprt the most to play (default: 1000000)",
    )
    add("--seed", type=int, default=0, help="decides every deal and every bot's seed (default: 0)")
    add("--mixed", action="store_true", help="seat all the bots at one table, by seat or by team")
    add("--move-timeout", type=float, metavar="SECONDS", help="a slower move forfeits the game")
    add = parser.add_argument_group("sequential test").add_argument
    add("--sprt", action="store_true", help="play two bots until the test decides")
    for name, summary in _SPRT.items():
        add(f"--{name}", type=float, help=summary)
    add = parser.add_argument_group("output").add_argument
    for name, summary in _OUTPUTS.items():
        add(f"--{name}", metavar="FILE", help=summary)
    add(
        "--save-game",
        nargs=2,
        action="append",
        default=[],
        metavar=("N", "FILE"),
        help="the record of game N, counted from 0; with no other output, only it is played",
    )
    add("--quiet", action="store_true", help="show no progress bar")
    add = parser.add_argument_group("running").add_argument
    add("--workers", type=int, default=1, metavar="N", help="local processes (default: 1)")
    add("--cluster", metavar="ADDRESS", help="a Dask scheduler, as in tcp://127.0.0.1:8786")
    add(
        "--send",
        action="append",
        default=[],
        metavar="PATH",
        help="a further file or folder that the bots need on the cluster",
    )
    add = (
        parser.add_argument_group("after an interruption")
        .add_mutually_exclusive_group()
        .add_argument
    )
    add("--resume", action="store_true", help="finish the same command's games")
    add("--overwrite", action="store_true", help="discard them and start again")


def run(arguments: argparse.Namespace) -> None:
    from sequence_agents.arena import Sprt, evaluate
    from sequence_agents.arena.reports.outputs import as_path, check_paths
    from sequence_agents.arena.store.journal import JournalInUse

    if arguments.mixed and arguments.players is None and len(arguments.bots) > 2:
        arguments.players = len(arguments.bots)
    rules = chosen_rules(arguments)
    if arguments.workers < 1:
        raise InputError(f"--workers must be 1 or more, not {arguments.workers}")
    test = _given(arguments, _SPRT)
    if test and not arguments.sprt:
        raise InputError(f"--{next(iter(test))} needs --sprt")
    outputs, saved = _given(arguments, _OUTPUTS), _games_to_save(arguments)
    variants = [arguments.variant] if arguments.variant and Path(arguments.variant).exists() else []
    check_paths(map(as_path, [*outputs.values(), *saved.values()]), variants)
    settings = _given(arguments, ("games", "seed", "mixed", "move_timeout"))
    if saved and not outputs and not arguments.cluster:
        _save_alone(arguments, rules, settings, saved)
        return
    settings["sprt"] = Sprt(**test) if arguments.sprt else None
    running = _given(arguments, ("workers", "cluster", "send", "resume", "overwrite"))
    running |= {"save_games": saved, "progress": not arguments.quiet}
    play = partial(evaluate, arguments.bots, rules, **settings, **running, **outputs)
    if outputs or saved:
        result = play()
    else:
        # Asked for no file, the command leaves none in the folder, and never refuses over one.
        try:
            result = play(journal=_cached_journal(arguments.bots, rules, settings), overwrite=True)
        except JournalInUse:
            if arguments.resume:
                raise
            result = play()
    encoding = sys.stdout.encoding or "utf-8"
    print(str(result).encode(encoding, "backslashreplace").decode(encoding))


def _given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _games_to_save(arguments: argparse.Namespace) -> dict[int, str]:
    saved = {}
    for number, path in arguments.save_game:
        if not number.isdecimal():
            raise InputError(f"--save-game takes a game's number and then a file, not {number!r}")
        if int(number) in saved:
            raise InputError(f"--save-game names game {number} twice")
        saved[int(number)] = path
    return saved


def _save_alone(
    arguments: argparse.Namespace, rules: Rules, settings: dict[str, Any], saved: dict[int, str]
) -> None:
    from sequence_agents.arena import play_game
    from sequence_agents.arena.entrants import find_entrants
    from sequence_agents.arena.reports.outputs import as_path, check_paths
    from sequence_agents.arena.tournament import SPRT_GAMES

    inputs = [path for entrant in find_entrants(arguments.bots) for path in entrant.digests]
    check_paths(map(as_path, saved.values()), inputs)
    if arguments.sprt:
        settings.setdefault("games", SPRT_GAMES)
    for number, path in saved.items():
        play_game(arguments.bots, rules, number=number, **settings).save(as_path(path))
        print(f"Played game {number} alone, and saved it as {path}.")


def _cached_journal(bots: list[str], rules: Rules, settings: dict[str, Any]) -> Path | None:
    """A place in the user's cache that the same command, run in the same folder, finds again."""
    try:
        command = ascii([Path.cwd(), bots, rules_to_dict(rules), settings])
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sequence-env"
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):  # no home, or a read-only one
        return None
    return folder / f"{hashlib.sha256(command.encode()).hexdigest()[:16]}.resume"
