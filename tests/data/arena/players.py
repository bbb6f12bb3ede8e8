"""Bots as users write them, well-behaved and not."""

import ctypes
import os
import random
import re
import sys
import time
from pathlib import Path

import numpy as np

from sequence_env.opponents import GreedyBot


class Dice:
    def __init__(self, rules, seed):
        self.dice = random.Random(seed)

    def choose(self, view):
        return self.dice.choice(view.legal_moves())


class Careless:
    """Ignores its seed, and depends on the order of a set."""

    def __init__(self, rules, seed):
        pass

    def choose(self, view):
        moves = list({str(move) for move in view.legal_moves()})
        return moves[(random.randrange(99) + np.random.randint(99)) % len(moves)]


class Faulty(Dice):
    """Misbehaves on its second move as seat 0, so in every other game."""

    def __init__(self, rules, seed, fault):
        super().__init__(rules, seed)
        self.fault, self.moves = fault, 0
        if fault == "construct":
            raise RuntimeError("no weights")

    def choose(self, view):
        self.moves += 1
        if view.seat == 0 and self.moves == 2:
            return getattr(self, self.fault)(view)
        return super().choose(view)

    def divide(self, view):
        return 1 / 0

    def cheat(self, view):
        return "pass"

    def mumble(self, view):
        return None

    def leave(self, view):
        sys.exit(0)

    def die(self, view):
        os._exit(7)

    def segfault(self, view):
        ctypes.string_at(0)

    def hang(self, view):
        time.sleep(1000)

    def spin(self, view):
        re.fullmatch("(a+)+b", "a" * 99)  # never lets go of the interpreter's lock


class Logged(Dice):
    """Notes its process and seed, and stalls after `after` games for as long as `gate` exists."""

    def __init__(self, rules, seed, log, gate, after=0):
        super().__init__(rules, seed)
        with Path(log).open("a") as file:
            print(os.getpid(), seed, file=file)
        while Path(gate).exists() and len(Path(log).read_text().splitlines()) > after:
            time.sleep(0.02)


class DiesInBatch(GreedyBot):
    """Ends its process whenever one of the games in its batch has an unlucky seed."""

    def _choose_many(self, views, seeds):
        if (seeds % 101 == 0).any():
            os._exit(1)
        return super()._choose_many(views, seeds)


class RaisesInBatch(GreedyBot):
    def _choose_many(self, views, seeds):
        if (seeds % 101 == 0).any():
            raise RuntimeError("unlucky")
        return super()._choose_many(views, seeds)
