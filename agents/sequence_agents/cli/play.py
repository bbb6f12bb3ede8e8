"""`sequence play`: play against the bots, in a browser or a terminal."""

from __future__ import annotations

import argparse
import itertools
import re
from pathlib import Path
from typing import TYPE_CHECKING

from sequence_agents.cli.rules_options import add_rules_options, rule_overrides
from sequence_env.errors import InputError, brief
from sequence_env.support.files import user_path

if TYPE_CHECKING:
    from sequence_agents.play.menu import Menu
    from sequence_agents.web.lobby import Lobby
    from sequence_env.record import Record

_PEOPLE = ("person", "human", "me", "you")
# The one setting that a saved game may bring with it. Any other could name a file.
_SIMULATIONS = re.compile(r"@simulations=[0-9]{1,8}$")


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
        help="for one move; then greedy takes over a bot's seat, or a coach stops (default: 120)",
    )
    files = parser.add_argument_group("records")
    record = files.add_mutually_exclusive_group()
    record.add_argument("--open", type=user_path, metavar="FILE", help="step through a record")
    record.add_argument(
        "--resume", type=user_path, metavar="FILE", help="play on from a saved game"
    )
    files.add_argument("--game", type=int, help="which of many, from 0 (default: the first)")
    files.add_argument("--move", type=int, help="with --open: start after so many moves")
    files.add_argument("--seat", type=int, help="with --open: whose hand shows, from 0")
    files.add_argument("--coach", metavar="BOT", help="with --open: who judges the moves")
    files.add_argument(
        "--save-folder",
        type=user_path,
        default=Path("games"),
        metavar="FOLDER",
        help="for saved games and boards (default: games)",
    )
    page = parser.add_argument_group("the page")
    page.add_argument("--port", type=int, help="default: 8150, or any free one if that is taken")
    page.add_argument("--no-browser", action="store_true", help="serve it without opening it")
    page.add_argument(
        "--lan",
        action="store_true",
        help="also serve the local network, behind a secret link that is shown as a QR code",
    )
    add_rules_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from sequence_agents.play.menu import Menu, usual_variant
    from sequence_env.support.seeds import check_seed

    _check(arguments)
    seed = check_seed(arguments.seed)
    overrides = rule_overrides(arguments)
    if arguments.seats and not arguments.resume:
        overrides.setdefault("players", len(arguments.seats))
    bots = [who for who in arguments.seats or () if who.lower() not in _PEOPLE] + arguments.bot
    menu = Menu(arguments.variant or usual_variant(bots), overrides)
    saved = _saved_game(arguments.resume, arguments.game or 0) if arguments.resume else None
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
    if arguments.lan and arguments.terminal:
        raise InputError("--lan serves the page, so leave out --terminal")
    if arguments.open and arguments.seats:
        raise InputError("--open only shows a record; to play on from one, use --resume")
    for flag in ("move", "seat", "coach"):
        if getattr(arguments, flag) is not None and not arguments.open:
            raise InputError(f"--{flag} goes with --open FILE")
    if arguments.game and not (arguments.open or arguments.resume):
        raise InputError("--game goes with --open FILE or --resume FILE")
    if arguments.resume and (arguments.variant or rule_overrides(arguments)):
        raise InputError("a saved game has its own rules; with --resume, leave out the rule flags")


def _saved_game(path: Path, number: int) -> Record:
    from sequence_env.record import RecordFile

    saved = RecordFile(path).record(number)
    if saved.game.is_over:
        raise InputError(f"the game in {path} is over; see it with --open")
    return saved


def _seats(arguments: argparse.Namespace, menu: Menu, saved: Record | None) -> list[str]:
    from sequence_agents.play.seating import PERSON

    rules = saved.game.rules if saved else menu.default
    if arguments.seats:
        seats = [PERSON if who.lower() in _PEOPLE else menu.add_bot(who) for who in arguments.seats]
    else:
        known = _saved_seats(menu, saved) if saved else [PERSON, *[None] * (rules.players - 1)]
        bots = itertools.cycle(arguments.bot or ["heuristic"])
        seats = [who or menu.add_bot(next(bots)) for who in known]
    for label in dict.fromkeys(seats):
        if label != PERSON:
            menu.require_playable(label, [rules])
    return seats


def _saved_seats(menu: Menu, saved: Record) -> list[str | None]:
    from sequence_agents.bots.loading.registry import bot_names
    from sequence_agents.play.seating import reseat

    for seat in saved.seats or ():
        if not seat.person and _SIMULATIONS.sub("", seat.name) in bot_names():
            menu.add_bot(seat.name)
    seats = reseat(saved, menu.factories)
    if saved.seats and None in seats:
        missing = brief(saved.seats[seats.index(None)].name)
        raise InputError(
            f"the game was played by {missing}, and a saved game loads no code; "
            "name that bot with --bot, or all seats with --seats"
        )
    return seats


def _play_in_terminal(
    arguments: argparse.Namespace, menu: Menu, saved: Record | None, seed: int
) -> None:
    from sequence_agents.play.card_table import CardTable
    from sequence_agents.play.terminal import Terminal
    from sequence_env import Game
    from sequence_env.record import Record

    for name in arguments.bot:
        menu.add_bot(name)
    start = saved or Record(Game(menu.default, seed))
    seats = _seats(arguments, menu, saved)
    table = CardTable(start, seats, menu.factories, seed, arguments.move_timeout)
    Terminal(table, menu, arguments.save_folder).run()


def _serve_page(arguments: argparse.Namespace, menu: Menu, saved: Record | None, seed: int) -> None:
    from sequence_agents.play.boards import saved_boards
    from sequence_agents.web.lobby import Lobby
    from sequence_agents.web.server import listen, serve

    menu.add_boards(saved_boards(arguments.save_folder))
    rules = saved.game.rules if saved else menu.default
    own = [menu.add_bot(name) for name in arguments.bot]
    offered = [rules for set_ups in menu.variants.values() for rules in set_ups]
    for label in own:
        menu.require_playable(label, [rules, *offered])
    lobby = Lobby(menu, seed, arguments.save_folder, arguments.move_timeout, own)
    place = {}
    if arguments.open:
        place = _open_record(arguments, lobby)
    elif saved or arguments.seats:
        seats = _seats(arguments, menu, saved)
        place = {"game": lobby.open_table(rules, seats, saved)}
    with listen(arguments.port, lan=arguments.lan) as listener:
        menu.add_installed_bots()
        serve(lobby, listener, place, open_browser=not arguments.no_browser)


def _open_record(arguments: argparse.Namespace, lobby: Lobby) -> dict[str, str]:
    """The fields of the page's address."""
    from sequence_agents.play.coach import make_coach, position_at
    from sequence_agents.play.seating import open_hands
    from sequence_agents.web.lobby import OpenFile
    from sequence_env.record import RecordFile
    from sequence_env.support.arguments import check_index

    room = OpenFile(RecordFile(arguments.open))
    record = room.file.record(room.first if arguments.game is None else arguments.game)
    rules, label = record.game.rules, None
    if arguments.move is not None:
        position_at(record.game, arguments.move)
    seat = arguments.seat
    if seat is not None and check_index("--seat", seat, rules.players) not in open_hands(record):
        raise InputError(f"the hand of seat {seat} is secret until that game ends")
    if arguments.coach is not None:
        label = lobby.menu.add_bot(arguments.coach)
        make_coach(lobby.menu.factories[label], rules)
    place = {
        "game": lobby.admit(room),
        "number": arguments.game,
        "move": arguments.move,
        "seat": arguments.seat,
        "coach": label,
    }
    return {name: str(value) for name, value in place.items() if value is not None}
