"""The records that the bots think with: the tuned numbers, and room to work."""

from typing import Any, TypeAlias

import numpy as np

from sequence_agents.search.heuristic.lanes import LANES
from sequence_env.core import api as core

NEAR, FAR = range(2)  # the next few turns, and the rest of the game
HORIZONS = 2
OWN, RIVAL = range(2)


def _floats(*names: str) -> list[tuple[str, str]]:
    return [(name, "<f4") for name in names]


# How one side's chances are judged over one horizon, and how much they matter to the mover.
OUTLOOK = np.dtype(
    _floats(
        # The odds of filling a cell add up from these.
        "base",
        "draws",  # times the cell's card's share of the unseen cards
        "wild_draws",  # times the wild cards' share
        # The chance to fill a cell that another team covers is lower, by these odds.
        "removal",
        "removal_draws",  # times the remove cards' share
        # What a cell's windows add to a move's score.
        "fork",  # above 1, windows in several directions count more than their sum
        "placing",
        "likely",  # the less so for one's own side, and the more for a rival, as the cell is likely
        "removing",
    )
)
# What the mover's own cards add to its odds over one horizon.
HOLDING = np.dtype(_floats("card", "wild", "remove", "spending"))
WEIGHTS = np.dtype(
    [
        ("outlook", OUTLOOK, (HORIZONS, 2)),
        ("holding", HOLDING, HORIZONS),
        ("closing", "<f4", 2),  # multiplies the stakes of a side that needs just one more sequence
        *_floats(
            "damping",  # of the rise in the cards' shares as the deck runs down
            "later_rival",  # the stakes of a rival that does not move next
            "refilling",  # how much each unseen copy of its card lowers the use of a removal
            "sequence",  # the bonus for making one
            "wild_cost",
            "remove_cost",
            "closing_cost",  # multiplies both costs once any side needs just one more sequence
        ),
    ]
)

STAGES, TERMS = 4, 16
MODEL = np.dtype(("<f4", (STAGES, TERMS)))  # the coefficients of the chance to win

MIND = np.dtype(
    [
        # One float a cell. The two longer arrays have room for windows that leave the board.
        ("unseen", "<f4", core.MAX_CELLS),  # copies of the cell's card
        ("chance", "<f4", 2 * core.MAX_CELLS),  # that the team in question fills the cell
        # By MAX_CELLS + the first cell.
        ("window_chance", "<f4", (core.DIRECTIONS, 2 * core.MAX_CELLS)),
        ("placing", "<f4", core.MAX_CELLS),  # the score of a chip on the cell
        ("removing", "<f4", core.MAX_CELLS),  # the score of taking its chip off
        ("keeping", "<f4", core.MAX_CELLS),  # what holding its card is worth
        ("completing", "<f4", core.MAX_CELLS),  # 1 or more where a chip might make a sequence
        # Over a team's windows: the sums of their chances, and of the squares of those.
        ("sums", "<f4", (HORIZONS, core.MAX_TEAMS, LANES)),
        ("squares", "<f4", (HORIZONS, core.MAX_TEAMS, LANES)),
        ("trial", core.STATE),
        ("locked", core.STATE),
        ("open_starts", core.BITBOARD, core.DIRECTIONS),  # of the team in question
        ("heart_chance", "<f4"),  # likewise, and weighted as a win
        ("unused", "<f4"),
        # As far as the mover knows: each team's cards' cells, and its wild and remove cards.
        ("held_cells", core.BITBOARD, core.MAX_TEAMS),
        ("held_jacks", "u1", (core.MAX_TEAMS, 2)),
        ("face_up_cells", core.BITBOARD),
        ("unseen_cards", "<i8"),
        ("held", "u1", core.MAX_FACES),  # by the mover
        ("unseen_copies", "u1", core.MAX_FACES),
        ("terms", "<f4", TERMS),
        # The plays or takes, as `score_plays` lists them: at most one for each cell.
        ("plays", "<i8"),
        ("actions", "<i2", core.MAX_CELLS),
        ("scores", "<f4", core.MAX_CELLS),
        ("kept", "u1", (core.MAX_PLAYERS, core.MAX_FACES)),  # how likely a seat was to keep a card
        ("rollout", core.STATE),
    ]
)

Mind: TypeAlias = Any  # a MIND record inside a kernel
Weights: TypeAlias = Any  # a WEIGHTS record inside a kernel
Model: TypeAlias = Any  # a MODEL array inside a kernel

model_at = core.accessor("Model", MODEL)
mind_at = core.accessor("Mind", MIND)
weights_at = core.accessor("Weights", WEIGHTS)
