"""The heuristic's tuned numbers: one profile for each kind of game, in profiles.json."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sequence_agents.search.heuristic.mind import MIND
from sequence_env import Rules
from sequence_env.core.api import Bytes

PROFILES_FILE = Path(__file__).with_name("profiles.json")
FORMAT = 1


class Profile(NamedTuple):
    weights: Bytes  # one WEIGHTS record
    model: Bytes  # one MODEL array


def profile_name(rules: Rules) -> str:
    """The built-in set-up that these rules are most like."""
    if rules.line >= 5:
        if rules.teams > 2:
            return "classic-3"
        return "classic-2" if rules.players == 2 else "classic-6"
    if rules.teams > 2:
        return "kids-3"
    return "kids-2" if rules.sequences_to_win == 1 else "travel-2"


def as_records(numbers: ArrayLike) -> Bytes:
    """Rows of numbers as the rows of bytes that the kernels read."""
    return np.array(numbers, "<f4", ndmin=2, order="C").view(np.uint8)


@cache
def load_profile(name: str) -> Profile:
    stored = json.loads(PROFILES_FILE.read_text(encoding="utf-8"))["profiles"][name]
    return Profile(as_records(stored["weights"]), as_records(np.ravel(stored["model"])))


def blank_mind() -> Bytes:
    """A MIND record. Each call into a kernel needs its own."""
    return np.zeros((1, MIND.itemsize), np.uint8)
