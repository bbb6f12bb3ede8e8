"""The tokens that the window network embeds. Stored weights depend on their numbers.

A window's token says whose chips are in it and how easily its open cells can be filled. Nothing
names a cell or a card, so one vocabulary serves every board.
"""

from itertools import combinations_with_replacement, product

import numpy as np

# What an open cell's card is to the observer.
HELD_ALONE, HELD_CONTESTED, NONE_UNSEEN, ONE_UNSEEN, MORE_UNSEEN = range(5)
PROSPECTS = 5
MAX_NEED = 5

# A window's open cells are a multiset of prospects. Its code numbers these, the smallest first.
MULTISETS = [
    cells
    for need in range(MAX_NEED + 1)
    for cells in combinations_with_replacement(range(PROSPECTS), need)
]
PROSPECT_DIGIT = (MAX_NEED + 1) ** np.arange(PROSPECTS)
CODE_OF_DIGITS = np.zeros((MAX_NEED + 1) ** PROSPECTS, np.uint8)
CODE_OF_DIGITS[[PROSPECT_DIGIT[list(cells)].sum() for cells in MULTISETS]] = range(len(MULTISETS))
FAR, FAR_DIGITS = len(MULTISETS), len(CODE_OF_DIGITS) - 1
CODE_OF_DIGITS[FAR_DIGITS] = FAR

# Whose window it is. A blocked one has a single removable chip in the way.
UNCLAIMED, OURS, NEXT_TEAMS, LATER_TEAMS, OURS_BLOCKED, THEIRS_BLOCKED, USELESS = range(7)


def _owner(locked: int, *chips: int) -> int:
    """From counts capped at 2, the observer's team first. A locked chip counts as two chips."""
    present = [team for team, number in enumerate(chips) if number]
    if locked > 1:
        return USELESS
    if len(present) < 2:
        return (OURS, NEXT_TEAMS, LATER_TEAMS, LATER_TEAMS)[present[0]] if present else UNCLAIMED
    if sorted(chips) == [0, 0, 1, 2]:
        return OURS_BLOCKED if chips[0] == 2 else THEIRS_BLOCKED
    return USELESS


OWNER_OF_COUNTS = np.array([_owner(*counts) for counts in product(range(3), repeat=5)], np.uint8)


def _window_tokens(most_open: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Each owner's first token, and its last code, which windows with more open cells share."""
    last = np.array([*(sum(len(cells) <= most for cells in MULTISETS) for most in most_open), 0])
    return np.cumsum(last + 1) - (last + 1), last


BOARD_FIRST, BOARD_LAST = _window_tokens((5, 4, 4, 4, 2, 2))
MOVE_FIRST, MOVE_LAST = _window_tokens((4, 3, 3, 3, 2, 2))  # without the move's own cell
BOARD_WINDOW_TOKENS, MOVE_WINDOW_TOKENS = int(BOARD_FIRST[USELESS]), int(MOVE_FIRST[USELESS])

# The board's tokens: windows, then open cells that are close to deciding one, then counts.
URGENCIES = 9  # windows through a cell that lack one chip (0-2) x that lack two (0-2)
CELL_TOKENS = BOARD_WINDOW_TOKENS
COUNT_TOKENS = CELL_TOKENS + 3 * URGENCIES * PROSPECTS  # for us, the next team and later ones
COUNTS, COUNT_VALUES = 16, 16
PLAIN_BOARD_TOKENS = COUNT_TOKENS + COUNTS * COUNT_VALUES

# A move's tokens: the windows through its cell, in one of three roles, then its kind.
PLACING, FORGOING, REMOVING = (role * MOVE_WINDOW_TOKENS for role in range(3))
KIND_TOKENS = 3 * MOVE_WINDOW_TOKENS
DETAILS = 4 * PROSPECTS
PLAIN_MOVE_TOKENS = KIND_TOKENS + 7 * DETAILS

# A window's description is its owner times CODES, plus its code. These give its tokens.
CODES, NO_TOKEN = 256, -1


def _tokens(first: np.ndarray, last: np.ndarray, codes: list[int]) -> np.ndarray:
    tokens = first[:, None] + np.minimum(codes + [FAR] * (CODES - len(codes)), last[:, None])
    tokens[USELESS] = NO_TOKEN
    return tokens.astype(np.int16).ravel()


def _codes_without(prospect: int) -> list[int]:
    digits = [PROSPECT_DIGIT[list(cells)].sum() - PROSPECT_DIGIT[prospect] for cells in MULTISETS]
    pairs = zip(MULTISETS, digits, strict=True)
    return [int(CODE_OF_DIGITS[rest]) if prospect in cells else FAR for cells, rest in pairs]


BOARD_TOKEN = _tokens(BOARD_FIRST, BOARD_LAST, list(range(FAR)))
_NEAR = np.zeros((USELESS + 1, CODES), np.uint8)  # somebody's, and it lacks two chips at most
_NEAR[OURS:USELESS, : sum(len(cells) <= 2 for cells in MULTISETS)] = 1
IS_NEAR = _NEAR.ravel()
# By the prospect of the open cell that is left out, and last with none left out.
MOVE_TOKEN = np.stack(
    [
        _tokens(MOVE_FIRST, MOVE_LAST, codes)
        for codes in (*map(_codes_without, range(PROSPECTS)), list(range(FAR)))
    ]
)

# The rest occur only with a draft or a heart. Weights from before those have zeros for them.
WE_HOLD, THEY_HOLD, FACE_UP, STATUSES = 1, 2, 4, 8  # the bits of a card's status
# A window's open cells are also a multiset of holders, which the status decides.
NO_HOLDER, OUR_TEAM, RIVALS, BOTH_SIDES, THE_DRAFT = range(5)
MOST_HOLDERS = 3
HOLDER_SETS = [cells for cells in MULTISETS if len(cells) <= MOST_HOLDERS]
HOLDERS_TOKENS = USELESS * len(HOLDER_SETS)
_DIGIT = np.array([0, 1, 4, 16, 64])  # The cells with no holder are the rest of the need.
HOLDER_DIGIT = _DIGIT[[status % FACE_UP or THE_DRAFT * (status > 0) for status in range(STATUSES)]]
# By owner, need and digits.
HOLDERS_TOKEN = np.full((USELESS + 1, MOST_HOLDERS + 2, 256), NO_TOKEN, np.int16)
for _token, (_whose, _cells) in enumerate(product(range(USELESS), HOLDER_SETS)):
    HOLDERS_TOKEN[_whose, len(_cells), _DIGIT[list(_cells)].sum()] = _token

HEART_LACKS = 5  # a side lacks 1, 2, 3 or more of its cells, or is barred by a locked chip
HEART_STATES, HEART_DETAILS = HEART_LACKS**2, STATUSES + 16
DRAFT_COUNTS = 7
BOARD_HOLDERS = PLAIN_BOARD_TOKENS
HELD_CELLS = BOARD_HOLDERS + HOLDERS_TOKENS
DRAFT_COUNT_TOKENS = HELD_CELLS + 3 * URGENCIES * STATUSES
BOARD_HEART = DRAFT_COUNT_TOKENS + DRAFT_COUNTS * COUNT_VALUES
BOARD_TOKENS = BOARD_HEART + HEART_STATES * HEART_DETAILS

# A move's uses of a cell: the three kinds of play, then these. The first two are one role.
GIVING_UP, TAKING_FOR, USES, ROLES = 3, 4, 5, 4
TAKING = PLAIN_MOVE_TOKENS  # a role of windows, as PLACING is
MOVE_HOLDERS = TAKING + MOVE_WINDOW_TOKENS
MOVE_STATUS = MOVE_HOLDERS + ROLES * HOLDERS_TOKENS
MOVE_HEART = MOVE_STATUS + USES * STATUSES
TAKE_KINDS, TAKE_DETAILS = MOVE_HEART + ROLES * HEART_STATES * 4, 16
MOVE_TOKENS = TAKE_KINDS + 5 * TAKE_DETAILS  # no open cell, one, two, a wild and a remove card
