"""The kernels that let a chance node, and not the shuffle, decide which card is drawn."""

import numpy as np
from numpy.typing import NDArray

from sequence_env.core import api as core
from sequence_env.core.api import Bytes, entry


@entry
def put_back(table: Bytes, state: Bytes, seat: int, kept: int) -> int:
    """Return to the deck all but the first `kept` cards of a hand, and say how many went."""
    rules, game = core.table_at(table, 0), core.state_at(state, 0)
    returned = game.hand_sizes[seat] - kept
    for _ in range(returned):
        game.hand_sizes[seat] -= 1
        game.pile[game.deck_size] = game.hands[seat * rules.hand_size + game.hand_sizes[seat]]
        game.deck_size += 1
    return returned


@entry
def give(table: Bytes, state: Bytes, seat: int, face: int) -> bool:
    """Move a card from the deck to a hand with room for it, if the deck holds one."""
    rules, game = core.table_at(table, 0), core.state_at(state, 0)
    for index in range(game.deck_size):
        if game.pile[index] == face:
            game.deck_size -= 1
            game.pile[index] = game.pile[game.deck_size]
            game.hands[seat * rules.hand_size + game.hand_sizes[seat]] = face
            game.hand_sizes[seat] += 1
            core.refresh_legal(rules, game)
            return True
    return False


@entry
def reseed(state: Bytes, seed: int) -> None:
    """Shuffle the deck afresh, and give the game a generator for its reshuffles."""
    game = core.state_at(state, 0)
    game.rng = core.mix(np.uint64(seed))
    core.shuffle(game, game.deck_size)


@entry
def mark_playable(table: Bytes, state: Bytes, scratch: Bytes, playable: NDArray[np.uint8]) -> None:
    """Mark each face that, in the mover's hand, would forbid a pass."""
    rules, trial = core.table_at(table, 0), core.state_at(scratch, 0)
    core.copy_record(trial, core.state_at(state, 0))
    trial.hand_sizes[trial.to_move] = 1
    for face in range(len(playable)):
        trial.hands[trial.to_move * rules.hand_size] = face
        core.refresh_legal(rules, trial)
        playable[face] = trial.legal_other == 0
