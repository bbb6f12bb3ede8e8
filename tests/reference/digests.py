"""Digests of what seeds give. Run as a script, this prints them, for a test in another process."""

import hashlib
import json

import numpy as np

import sequence_env as se

SETUPS = {
    "travel": {"draw": "manual"},
    "kids": {"players": 3, "first": "cut", "sequences_to_win": 3},
    "classic": {"players": 4, "first": "cut", "sequences_to_win": 3},
}


def digest(chunks):
    return hashlib.sha256(b"".join(chunks)).hexdigest()[:16]


def deals(rules):
    for seed in (0, 1, 2**40, 2**70):
        game = se.Game(rules, seed)
        yield json.dumps([game.to_move, game.hands, game.deck]).encode()


def batch_steps(rules):
    """Through reshuffles and restarts. No generator picks the actions."""
    batch = se.Batch(rules, size=4, seed=0, version=0)
    yield batch.observe()[0].tobytes()  # The trainer plays the games that are dealt before a reset.
    step = batch.reset()
    for index in range(250):
        yield step.observation.tobytes() + step.action_mask.tobytes()
        legal = map(np.flatnonzero, step.action_mask)
        step = batch.step([actions[index * 7 % len(actions)] for actions in legal])


def random_steps(batch, answers=None):
    """A child process puts its digest in the queue `answers`."""
    played = digest(batch.step(batch.random_actions()).observation.tobytes() for _ in range(50))
    if answers is not None:
        answers.put(played)
    return played


def promised():
    """What environment version 0 promises never to change."""
    digests = {}
    for variant, overrides in SETUPS.items():
        rules = se.load_rules(variant, **overrides)
        scale = np.rint(1 / se.observation_layout(rules, version=0).scale).astype(np.uint8)
        digests[variant] = [digest(deals(rules)), digest([scale.tobytes(), *batch_steps(rules)])]
    return digests


def repeatable():
    """What must be the same in every process, though a release may change it."""
    rules = se.load_rules("classic", players=3)
    batch = se.Batch(rules, size=8, seed=5)
    chunks = [batch.step(batch.random_actions()).observation.tobytes() for _ in range(20)]
    chunks.append(json.dumps(batch.game(0).view().sample(seed=1).deck).encode())
    batch.play_out("greedy")
    return digest([*chunks, batch.observe()[0].tobytes()])


if __name__ == "__main__":
    print(json.dumps([promised(), repeatable()]))
