"""The `sequence` command.

Each command is a module here with `add_arguments(parser)` and `run(arguments)`, which makes its
heavy imports itself. An `InputError` or `OSError` from `run` is the user's bad input. Any other
error is a fault of ours, and shows its traceback.
"""

import argparse
import contextlib
import gc
import io
import os
import re
import select
import sys
import warnings
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

from sequence_env import __version__
from sequence_env.errors import InputError, suggest
from sequence_env.support.extras import MissingExtra
from sequence_env.support.symbols import PLAIN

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


def main(words: Sequence[str] | None = None) -> int:
    """Run a command.

    Args:
        words: What follows `sequence` on the command line. By default, this process's.

    Returns:
        The exit status: 0, 2 for bad input, 130 after Ctrl-C, or 1 if the output's reader left.
    """
    words = list(sys.argv[1:] if words is None else words)
    name = f"sequence {words[0]}" if words and words[0] in COMMANDS else "sequence"
    with _any_console(), _short_warnings(name):
        try:
            arguments = _parse(words)
            if not gc.get_freeze_count():
                # Searching the imported modules for garbage would take a sixth of a short command.
                gc.freeze()
            import_module(f"{__name__}.{arguments.command}").run(arguments)
            print(end="", flush=True)
        except (InputError, OSError, MemoryError, MissingExtra) as error:
            if isinstance(error, BrokenPipeError) and _reader_has_left():  # as `head` does
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                return 1
            cause = re.sub(r"^\[(Errno|WinError) \w+\] ", "", str(error)) or type(error).__name__
            print(f"{name}: {cause}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
            return BAD_INPUT
        except KeyboardInterrupt as interrupt:
            print(f"\nInterrupted. {interrupt}".rstrip(), file=sys.stderr)
            return INTERRUPTED
    return 0


def _parse(words: list[str]) -> argparse.Namespace:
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
    if unknown and unknown[0].startswith("-"):
        flag = unknown[0].partition("=")[0]
        raise InputError(f"there is no option {flag}; {suggest(flag, flags or ['--help'])}")
    if unknown:
        raise InputError(f"unexpected argument {unknown[0]!r}; see --help")
    return arguments


@contextlib.contextmanager
def _any_console() -> Iterator[None]:
    """Let no character stop a command, whatever the encoding of its input and output."""

    def set_errors(stream: io.TextIOWrapper, errors: str | None) -> None:
        with contextlib.suppress(OSError, ValueError):  # It is closed, or has been read from.
            stream.reconfigure(errors=errors)

    with contextlib.ExitStack() as undo:
        for stream, errors in ((sys.stdin, "replace"), (sys.stdout, PLAIN), (sys.stderr, PLAIN)):
            if isinstance(stream, io.TextIOWrapper):
                undo.callback(set_errors, stream, stream.errors)
                set_errors(stream, errors)
        yield


@contextlib.contextmanager
def _short_warnings(name: str) -> Iterator[None]:
    """Show a warning to the user without the line of code that gave it."""
    usual = warnings.formatwarning

    def short(message: Any, category: type[Warning], *place: Any, **more: Any) -> str:
        if issubclass(category, UserWarning):
            return f"{name}: warning: {message}\n"
        return usual(message, category, *place, **more)

    warnings.formatwarning = short
    try:
        yield
    finally:
        warnings.formatwarning = usual


def _reader_has_left() -> bool:
    """Whether the pipe that broke is standard output, and not, say, a worker's."""
    if sys.platform == "win32":
        return False  # where a write to such a pipe gives EINVAL, and not this error
    poll = select.poll()
    with contextlib.suppress(OSError):
        poll.register(sys.stdout, 0)
    return bool(poll.poll(0))
