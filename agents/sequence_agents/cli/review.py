"""`sequence review`: what each bot's moves cost, and its worst ones."""

import argparse
import sys

from sequence_env.support.files import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "records", type=user_path, help="a saved game, or a file from evaluate --records"
    )
    parser.add_argument(
        "--bot",
        action="append",
        default=[],
        metavar="NAME",
        help="judge only the moves of this name in the records; may be repeated",
    )
    parser.add_argument(
        "--coach", metavar="BOT", help="who judges (default: champion, or else search)"
    )
    parser.add_argument("--games", type=int, help="stop after so many games (default: all)")
    parser.add_argument("--worst", type=int, default=5, help="moves listed for a bot (default: 5)")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the tables")
    parser.add_argument("--quiet", action="store_true", help="show no progress")


def run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from sequence_agents.review.report import as_json, as_text
    from sequence_agents.review.reviewing import Review, add_games
    from sequence_env.record import RecordFile

    path, total = arguments.records, arguments.games
    if not arguments.quiet and not arguments.bot and path.is_file():  # A pipe reads only once.
        total = min(len(RecordFile(path)), total or sys.maxsize)
    review = Review(str(path))
    choices = {key: getattr(arguments, key) for key in ("coach", "games", "worst")}
    pause = 0.5 if sys.stderr.isatty() else 10  # A log file needs few lines.
    try:
        for _ in tqdm(
            add_games(review, bots=arguments.bot, **choices),
            desc="Judging (Ctrl-C reports the games so far)",
            total=total,
            unit=" games",
            delay=pause,
            mininterval=pause,
            disable=arguments.quiet,
        ):
            pass
    finally:  # Neither Ctrl-C nor a failing coach should cost the games before it.
        if review.games:
            print(as_json(review) if arguments.json else as_text(review))
