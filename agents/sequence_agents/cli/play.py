"""`sequence play`: play against the bots, in a browser or a terminal."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from sequence_agents.cli.rules_options import add_rules_options, rule_overrides
from sequence_env.errors import InputError
from sequence_env.support.files import user_path

if TYPE_CHECKING:
    from sequence_agents.play.menu import Menu
    from sequence_env import Game, Rules

_PEOPLE = ("person", "human", "me", "you")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--terminal", action="store_true", help="play here, with typed moves")
    parser.add_argument(
        "--bot",
        action="append",
        default=[],
        help="your own bot: file.py:Class, a run's folder or name@settings; may be repeated",
    )
    parser.add_argument(
        "--seats",
        nargs="+",
        metavar="WHO",
        help="start at once, with `person` or a bot in each seat (default: you against --bot)",
    )
    parser.add_argument("--seed", type=int, help="makes the deals and the bots repeat")
    parser.add_argument(
        "--move-timeout",
        type=float,
        default=120,
        metavar="SECONDS",
        help="after which greedy takes over a bot's seat (default: 120)",
    )
    files = parser.add_argument_group("records")
    record = files.add_mutually_exclusive_group()
    record.add_argument("--open", type=user_path, metavar="FILE", help="step through a record")
    record.add_argument(
        "--resume", type=user_path, metavar="FILE", help="play on from a saved game"
    )
    files.add_argument(
        "--save-folder",
        type=user_path,
        default=Path("games"),
        metavar="FOLDER",
        help="for saved games (default: games)",
    )
    page = parser.add_argument_group("the page")
    page.add_argument("--port", type=int, help="default: 8150, or any free one if that is taken")
    page.add_argument("--no-browser", action="store_true", help="serve it without opening it")
    add_rules_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from sequence_agents.play.menu import Menu
    from sequence_env.support.seeds import check_seed

    _check(arguments)
    seed = check_seed(arguments.seed)
    overrides = rule_overrides(arguments)
    if arguments.seats and not arguments.resume:
        overrides.setdefault("players", len(arguments.seats))
    menu = Menu(arguments.variant or "classic", overrides)
    saved = _saved_game(arguments.resume) if arguments.resume else None
    if arguments.terminal:
        _play_in_terminal(arguments, menu, saved, seed)
    else:
        _serve_page(arguments, menu, saved, seed)


def _check(arguments: argparse.Namespace) -> None:
    if not arguments.move_timeout > 0:
        raise InputError(f"--move-timeout must be above 0, not {arguments.move_timeout:g}")
    if arguments.port is not None and not 0 <= arguments.port <= 65535:
        raise InputError(f"--port must be from 0 to 65535, not {arguments.port}")
    if arguments.open and arguments.terminal:
        raise InputError("--open needs the page; in a terminal, use: sequence replay FILE")
    if arguments.open and arguments.seats:
        raise InputError("--open only shows a record; to play on from one, use --resume")
    if arguments.resume and (arguments.variant or rule_overrides(arguments)):
        raise InputError("a saved game has its own rules; with --resume, leave out the rule flags")


def _saved_game(path: Path) -> Game:
    from sequence_env.record import RecordFile

    game = RecordFile(path).game(0)
    if game.is_over:
        raise InputError(f"the game in {path} is over; see it with --open")
    return game


def _seats(arguments: argparse.Namespace, menu: Menu, rules: Rules) -> list[str]:
    from sequence_agents.play.menu import PERSON

    bots = arguments.bot or ["heuristic"]
    wanted = arguments.seats or [PERSON, *(bots * rules.players)[: rules.players - 1]]
    seats = [PERSON if who.lower() in _PEOPLE else menu.add_bot(who) for who in wanted]
    for label in dict.fromkeys(seats):
        if label != PERSON:
            menu.require_playable(label, [rules])
    return seats


def _play_in_terminal(
    arguments: argparse.Namespace, menu: Menu, saved: Game | None, seed: int
) -> None:
    from sequence_agents.play.card_table import CardTable
    from sequence_agents.play.terminal import Terminal
    from sequence_env import Game

    for name in arguments.bot:
        menu.add_bot(name)
    seats = _seats(arguments, menu, saved.rules if saved else menu.default)
    game = saved or Game(menu.default, seed)
    table = CardTable(game, seats, menu.factories, seed, arguments.move_timeout)
    Terminal(table, menu, arguments.save_folder).run()


def _serve_page(arguments: argparse.Namespace, menu: Menu, saved: Game | None, seed: int) -> None:
    from sequence_agents.web.lobby import Lobby
    from sequence_agents.web.server import listen, serve
    from sequence_env.record import RecordFile

    own = [menu.add_bot(name) for name in arguments.bot]
    offered = [rules for set_ups in menu.variants.values() for rules in set_ups]
    for label in own:
        menu.require_playable(label, [saved.rules if saved else menu.default, *offered])
    lobby = Lobby(menu, seed, arguments.save_folder, arguments.move_timeout, own)
    key = None
    if arguments.open:
        key = lobby.open_record(RecordFile(arguments.open))
    elif saved or arguments.seats:
        rules = saved.rules if saved else menu.default
        key = lobby.open_table(rules, _seats(arguments, menu, rules), saved)
    with listen(arguments.port) as listener:
        menu.add_installed_bots()
        serve(lobby, listener, key, open_browser=not arguments.no_browser)
