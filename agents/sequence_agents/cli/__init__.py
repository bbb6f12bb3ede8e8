"""The `sequence` command.

Each command is a module here with `add_arguments(parser)` and `run(arguments)`, which makes its
heavy imports itself. An `InputError` or `OSError` from `run` is the user's bad input.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from sequence_env import __version__
from sequence_env.errors import InputError, suggest
from sequence_env.support.extras import MissingExtra

COMMANDS = {
    "train": "train an agent",
    "evaluate": "play bots against each other and rate them",
    "play": "play against the bots, in a browser or a terminal",
    "advise": "suggest a move at a real table",
    "replay": "draw a recorded game",
    "review": "find the costliest moves in recorded games",
    "bench": "time the environment beside its peers",
}
BAD_INPUT, INTERRUPTED = 2, 130


def _unknown_word(word: str, flags: list[str]) -> str:
    if not word.startswith("-"):
        return f"unexpected argument {word!r}; see --help"
    flag = word.partition("=")[0]
    return f"there is no option {flag}; {suggest(flag, flags)}"


def main(words: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if words is None else words)
    parser = argparse.ArgumentParser(prog="sequence", description="The board game Sequence.")
    parser.add_argument("--version", action="version", version=f"sequence-env {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    flags: list[str] = []
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if words[:1] == [name]:
            import_module(f"{__name__}.{name}").add_arguments(command)
            flags = [flag for action in command._actions for flag in action.option_strings]
    arguments, unknown = parser.parse_known_args(words, argparse.Namespace(words=words))
    try:
        if unknown:
            raise InputError(_unknown_word(unknown[0], flags))
        import_module(f"{__name__}.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader has had enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError, MemoryError, MissingExtra) as error:
        print(f"sequence {arguments.command}: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt as interrupt:
        print(f"\nInterrupted. {interrupt}".rstrip(), file=sys.stderr)
        return INTERRUPTED
    return 0
