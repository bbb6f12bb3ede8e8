"""Printing to whatever stands behind standard output: a terminal, a pipe or an old code page."""

import os
import sys

from sequence_env.support.symbols import PLAIN


def wants_colour() -> bool:
    """Whether standard output is a terminal that shows colours, unless the user says otherwise."""
    if os.environ.get("NO_COLOR") or sys.stdout is None:
        return False
    if os.environ.get("FORCE_COLOR", "") not in ("", "0"):
        return True
    # Of Windows' consoles, only Windows Terminal and editors' are sure to read the codes.
    capable = os.name != "nt" or "WT_SESSION" in os.environ or "TERM_PROGRAM" in os.environ
    return sys.stdout.isatty() and capable and os.environ.get("TERM") != "dumb"


def show(text: str = "", end: str = "\n") -> None:
    """Print, with letters in place of the symbols that the output cannot encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(text.encode(encoding, PLAIN).decode(encoding), end=end, flush=True)
