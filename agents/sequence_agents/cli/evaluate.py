"""`sequence evaluate`: play bots against each other and rate them."""

import argparse
import hashlib
import itertools
import os
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from sequence_agents import bot_names
from sequence_agents.cli.rules_options import add_rules_options, chosen_rules, rule_overrides
from sequence_env import Rules, load_rules
from sequence_env.errors import InputError
from sequence_env.support.files import user_path
from sequence_env.variants import rules_to_dict

_OUTPUTS = {
    "json": "the whole result",
    "csv": "one row a match",
    "html": "a self-contained report",
    "records": "every game, as JSON Lines",
    "arrays": "every move with its position and its return, as NumPy's .npz",
}
_SPRT = {
    "elo0": "the first bot's lead under H0 (default: 0)",
    "elo1": "its lead under H1 (default: 20)",
    "alpha": "the chance of accepting H1 when H0 holds (default: 0.05)",
    "beta": "the chance of accepting H0 when H1 holds (default: 0.05)",
}
_SWITCHES = {
    "--mixed": "seat all the bots at one table, by seat or by team",
    "--cross-play": "play every pair of the bots as partners, against the last one",
    "--contest": "use a seed that cannot be guessed, and no deal twice",
    "--remove-luck": "also score each game less the luck of its cards, which takes fewer games",
}
_SETTINGS = (
    *("games", "seed", "mixed", "move_timeout", "precision", "minutes"),
    *("cross_play", "contest", "remove_luck", "luck_value"),
)
_RUNNING = ("league", "drop", "focus", "workers", "cluster", "send", "resume", "overwrite")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Users' bots are trusted code: they run with your rights, in no sandbox."
    parser.add_argument(
        "bots",
        nargs="*",
        metavar="BOT",
        help=f"{', '.join(bot_names())}, a run's folder, a .safetensors file, sb3@model=FILE or "
        "file.py:Class; settings follow an @, as in search@simulations=200; A+B is a team",
    )
    add_rules_options(parser)
    add = parser.add_argument_group("games").add_argument
    add(
        "--games",
        type=int,
        metavar="N",
        help="for each pair of bots, rounded up to whole rotations (default: 1000); "
        "with --precision, --minutes or --sprt the most to play (with --sprt alone: 1000000)",
    )
    add("--precision", type=float, metavar="POINTS", help="play until each score is within this")
    add("--minutes", type=float, metavar="N", help="play until this time is spent")
    add("--seed", type=int, help="decides every deal and every bot's seed (default: 0)")
    for flag, summary in _SWITCHES.items():
        add(flag, action="store_true", default=None, help=summary)
    add("--luck-value", metavar="FILE", help="remove the luck as this value judges it")
    add("--move-timeout", type=float, metavar="SECONDS", help="a slower move forfeits the game")
    add = parser.add_argument_group("league").add_argument
    add(
        "--league",
        metavar="FOLDER",
        help="keep the entrants and games there, and play only what is missing; "
        "with no bot, show its table",
    )
    add("--drop", action="append", default=[], metavar="NAME", help="take this entrant out of it")
    add("--focus", action="store_true", help="play only the matches between the bots named")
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
    add(
        "--workers",
        type=int,
        default=1,
        metavar="N",
        help="local processes; with 0 the bots play in this one, for a debugger (default: 1)",
    )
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
    from sequence_agents.arena.events.single import OtherBots
    from sequence_agents.arena.journal import JournalInUse

    rules = _rules(arguments)
    test = _given(arguments, _SPRT)
    if test and not arguments.sprt:
        raise InputError(f"--{next(iter(test))} needs --sprt")
    outputs, saved = _given(arguments, _OUTPUTS), _games_to_save(arguments)
    settings = _given(arguments, _SETTINGS)
    if saved and not outputs and _is_numbered(arguments):
        assert rules is not None
        _save_alone(arguments, rules, saved)
        return
    settings["sprt"] = Sprt(**test) if arguments.sprt else None
    running = _given(arguments, _RUNNING)
    running |= {"save_games": saved, "progress": not arguments.quiet}
    play = partial(evaluate, arguments.bots, rules, **settings, **running, **outputs)
    if outputs or saved or arguments.league is not None:
        print(play())
        return
    assert rules is not None
    *journals, last = _cached_journals(arguments, rules, settings)
    for journal in journals:
        try:
            print(play(journal=journal))
            return
        except (OtherBots, JournalInUse):  # Another version's games are left alone.
            if arguments.resume and journal == journals[-1]:
                raise
    try:
        print(play(journal=last))
    except JournalInUse:  # by the same command, begun at the same moment
        print(play())


def _rules(arguments: argparse.Namespace) -> Rules | None:
    """With seats for the bots named, unless the players are given. None stands for a league's."""
    from sequence_agents.arena.competitors import split_team
    from sequence_agents.arena.events.league_folder import is_league

    overrides = rule_overrides(arguments)
    sizes = [len(split_team(bot)) for bot in arguments.bots]
    partners = 2 if arguments.cross_play else max(sizes, default=1)
    is_open = arguments.league is not None and not (arguments.variant or overrides)
    if is_open and (partners == 1 or is_league(user_path(arguments.league))):
        return None
    if "players" not in overrides:
        if partners > 1:
            teams = len(sizes) if arguments.mixed else overrides.get("teams")
            seated = load_rules(arguments.variant or "classic")
            teams = teams if isinstance(teams, int) else seated.teams
            if teams != seated.teams or seated.players // teams < partners:
                arguments.players, arguments.teams = partners * teams, arguments.teams or teams
        elif arguments.mixed and len(sizes) > 2:
            arguments.players = len(sizes)
    return chosen_rules(arguments)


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


def _is_numbered(arguments: argparse.Namespace) -> bool:
    """Whether a game's number alone says which it is, so that it can be played here by itself."""
    others = ("precision", "minutes", "league", "cluster", "luck_value", "remove_luck", "drop")
    is_secret = arguments.contest and arguments.seed is None
    return not (is_secret or any(getattr(arguments, name) not in (None, []) for name in others))


def _save_alone(arguments: argparse.Namespace, rules: Rules, saved: dict[int, str]) -> None:
    from sequence_agents.arena.events.single import earlier_result
    from sequence_agents.arena.goal import SPRT_GAMES
    from sequence_agents.arena.saving import Outputs
    from sequence_agents.arena.tournament import play_record
    from sequence_agents.outputs import as_path, check_outputs
    from sequence_env.record import save_game

    outputs = Outputs({}, {number: as_path(path) for number, path in saved.items()})
    check_outputs(outputs.kinds)
    if arguments.resume:
        earlier_result(outputs)
    settings = _given(arguments, _SETTINGS)
    if arguments.sprt:
        settings.setdefault("games", SPRT_GAMES)
    settings["workers"] = arguments.workers
    for number, path in outputs.games.items():
        save_game(path, play_record(arguments.bots, rules, number, **settings))
        print(f"Played game {number} alone, and saved it as {saved[number]}.")


def _cached_journals(
    arguments: argparse.Namespace, rules: Rules, settings: dict[str, Any]
) -> list[Path | None]:
    """Those that this command, run in this folder, has left in the user's cache; then a new one.

    Asked for no file, a command leaves none in the folder.
    """
    # The keys and the order that name earlier releases' journals, too.
    named = {key: settings[key] for key in ("games",) if key in settings}
    named |= {"seed": 0, "mixed": False} | settings
    named.pop("minutes", None)
    try:
        command = ascii([Path.cwd(), arguments.bots, rules_to_dict(rules), named])
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sequence-env"
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):  # no home, or a read-only one
        return [None]
    name = hashlib.sha256(command.encode()).hexdigest()[:16]
    left = sorted(folder.glob(f"{name}*.resume"), key=os.path.getmtime, reverse=True)
    places = (folder / f"{name}-{number}.resume" for number in itertools.count())
    return [*left, next(place for place in places if place not in left)]
