"""`sequence replay`: draw a recorded game."""

import argparse
from pathlib import Path
from typing import Any

from sequence_env.errors import InputError
from sequence_env.support.files import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", type=Path, help="a saved game, or JSON Lines of many")
    parser.add_argument(
        "-o",
        "--out",
        type=user_path,
        help="a .svg or .png of one position, or a .gif of the game (default: print the board)",
    )
    parser.add_argument("--game", type=int, default=0, help="which of many, from 0 (default: 0)")
    parser.add_argument("--move", type=int, help="stop after so many moves (default: all)")
    parser.add_argument(
        "--seat", default="0", help="whose hand shows: a seat, all or none (default: 0)"
    )
    parser.add_argument(
        "--seconds", type=float, default=0.6, help="for each move of a GIF (default: 0.6)"
    )
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")


def run(arguments: argparse.Namespace) -> None:
    from sequence_agents.play.coach import position_at
    from sequence_env.record import RecordFile
    from sequence_env.render import save_picture, to_text
    from sequence_env.render.console import show

    if arguments.out is not None:
        _check_output(arguments.out, arguments.force)
    seat: Any = arguments.seat.lower()
    if seat not in ("all", "none"):
        if not seat.isdecimal() or len(seat) > 9:
            raise InputError(f"--seat takes a number from 0, all or none, not {arguments.seat!r}")
        seat = int(seat)
    game = RecordFile(arguments.record).game(arguments.game)
    if arguments.move is not None:
        game = position_at(game, arguments.move)
    if arguments.out is None:
        show(to_text(game, seat))
    else:
        save_picture(game, arguments.out, seat, seconds_per_move=arguments.seconds)
        show(f"Wrote {arguments.out}")


def _check_output(path: Path, force: bool) -> None:
    from sequence_env.render.raster import check_format

    check_format(path)
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and not force:
        raise InputError(f"{path} exists already; add --force to replace it")
