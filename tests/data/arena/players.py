"""Bots as users write them, well-behaved and not."""

import ctypes
import os
import random
import re
import signal
import subprocess
import sys
import threading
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


class Gaussian:
    """Reads the history, reseeds a global generator, and leaves a spare deviate in both."""

    def __init__(self, rules, seed):
        np.random.seed(seed ^ random.getrandbits(32))

    def choose(self, view):
        moves, past = view.legal_moves(), sum(seat * m.action for seat, m in view.history)
        return moves[int(99 * (random.gauss(0, 1) + np.random.randn()) + past) % len(moves)]


class Faulty(Dice):
    """Misbehaves on its second move as seat 0, so in every other game."""

    FAULTS = ("divide", "leave", "cheat", "mumble", "die", "hang", "spin", "segfault")

    def __init__(self, rules, seed, fault):
        super().__init__(rules, seed)
        self.fault, self.moves = self.FAULTS[seed % 8] if fault == "any" else fault, 0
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
        ctypes.string_at(0) if sys.platform != "win32" else os.abort()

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


class Batched:
    """Plays by its seeds alone, and goes wrong in the given way on the rows with unlucky ones."""

    def __init__(self, rules, seed, fault="", log=""):
        self.fault, self.log = fault, log
        self.note("made")

    def note(self, text):
        if self.log:
            with Path(self.log).open("a") as file:
                print(text, file=file)

    def choose_batch(self, observations, masks, seeds):
        self.note(len(seeds))
        places = (seeds % masks.sum(axis=1).astype(np.uint64)).astype(int)
        actions = np.argmax(masks.cumsum(axis=1) > places[:, None], axis=1)
        unlucky = seeds % 211 == 0
        if self.fault == "slow":
            time.sleep(0.002 * len(seeds))
        elif self.fault == "small" and len(seeds) > 5:
            raise MemoryError("too many")
        elif self.fault == "cheat":
            actions[unlucky] = np.where(seeds % 2, np.argmin(masks, axis=1), 70_000)[unlucky]
        elif self.fault == "floats" and unlucky.any():
            return actions / 1
        elif self.fault == "short":
            return actions[~unlucky].tolist()
        elif self.fault in Faulty.FAULTS and unlucky.any():
            getattr(Faulty, self.fault)(self, None)
        return actions


class Saboteur(Dice):
    """Arranges at each game's first move for its process to fail a little later."""

    def __init__(self, rules, seed, fault):
        super().__init__(rules, seed)
        self.fault = fault

    def choose(self, view):
        if view.turns < 2 and self.fault == "thread":
            threading.Timer(0.02, os._exit, [3]).start()
        elif view.turns < 2:
            if self.fault == "handler":
                signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
            signal.setitimer(signal.ITIMER_REAL, 0.02)
        return super().choose(view)


class Slow(Dice):
    def choose(self, view):
        time.sleep(0.02)
        return super().choose(view)


class Parent(Dice):
    """Starts a child, says so, and then never lets go of the interpreter's lock."""

    def choose(self, view):
        subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(1000)"])
        Path("started").touch()
        Faulty.spin(self, view)
