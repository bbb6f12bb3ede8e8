"""What looks like a slip in a board that can be played as it stands."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import product

from sequence_env.variants.board.playing_cards import (
    are_playing_cards,
    blocking_word,
    corner_places,
    is_usual_mark,
)
from sequence_env.variants.names import BLOCKED, FREE, PLAYING_CARD, Board, fold_card, name_cell

_PACK = ["".join(card) for card in product("23456789TQKA", "SHDC")]
_FEWEST_CARDS = 8  # to tell how often a card usually shows
_MOST_LISTED = 12
_PAIRED = re.compile(r"\([^()]*\)|\[[^][]*\]|\{[^{}]*\}")
_PUNCTUATED = re.compile(r"""[][{}()]|^['"|]|["|]$""")

_Places = dict[str, list[str]]  # each card's cells


def find_slips(board: Board, counted: Collection[str]) -> Iterator[str]:
    """Sentences that name cards and their cells. The folded names in `counted` are meant."""
    shown = [card for row in board for card in row]
    cells = [name_cell(*divmod(place, len(board[0]))) for place in range(len(shown))]
    places: _Places = defaultdict(list)
    for cell, card in zip(cells, shown, strict=True):
        places[card].append(cell)
    places.pop(FREE, None)
    places.pop(BLOCKED, None)
    corners = [shown[place] for place in corner_places(board)]
    cornered = corners[0] if len(set(corners)) == 1 else None
    is_pack = are_playing_cards([card for card in shown if card != cornered])

    def is_strange(card: str) -> bool:
        if is_pack:
            return not PLAYING_CARD.fullmatch(card)
        is_mark = card == cornered and len(places[card]) == 4
        is_mark &= is_usual_mark(card) or blocking_word(card) is not None
        is_word = any(map(str.isalnum, card))
        return is_mark or (is_word and _PUNCTUATED.search(_PAIRED.sub("", card)) is not None)

    doubted = [card for card in places if fold_card(card) not in counted]
    if strange := list(filter(is_strange, doubted)):
        among = ", among playing cards" * is_pack
        marks = f"a free space is {FREE}, and a blocked cell is blocked"
        yield f"these are read as cards{among}: {_listed(strange, places)}; {marks}"
    doubted = [card for card in doubted if card not in strange and card != cornered]
    counts = Counter(len(places[card]) for card in doubted)
    usual = max(counts, key=lambda count: (counts[count], count), default=0)
    size = sum(map(len, places.values()))
    if is_pack and size in (len(_PACK), 2 * len(_PACK)) and len(places) > len(_PACK) * 0.6:
        usual = size // len(_PACK)
        odd = [card for card in doubted if len(places[card]) != usual]
        odd += [card for card in _PACK if card not in places and (odd or strange)]
    else:
        odd = [card for card in doubted if len(places[card]) != usual]
        is_rare = len(doubted) >= _FEWEST_CARDS and 4 * len(odd) <= len(doubted)
        # A slip takes a cell from one card and gives it to another.
        is_moved = len(odd) > 1 and any(len(places[card]) < usual for card in odd)
        if not (is_rare and (is_moved or is_pack)):
            odd = []
            if not is_pack and (alike := _misspelt(doubted, places)):
                yield f"these are read as different cards: {_listed(alike, places)}"
    covered = shown.count(BLOCKED) - corners.count(BLOCKED)  # which may lie where a card was
    if odd and not 0 < sum(abs(usual - len(places.get(card, []))) for card in odd) <= covered:
        yield f"most cards show on {usual} cell{'s' * (usual > 1)}, unlike {_listed(odd, places)}"


def _misspelt(cards: list[str], places: _Places) -> list[str]:
    """Names that show once, each with the more common name that it nearly is."""
    common = [card for card in places if len(places[card]) > 1]
    pairs = []
    for card in cards:
        if len(places[card]) == 1 and not re.search(r"\d", card):
            pairs += [(card, near) for near in difflib.get_close_matches(card, common, 1, 0.8)]
    return list(dict.fromkeys(card for pair in pairs for card in pair))


def _listed(cards: list[str], places: _Places) -> str:
    parts = [f"{card} ({', '.join(places.get(card, ['none']))})" for card in cards[:_MOST_LISTED]]
    more = len(cards) - len(parts)
    return ", ".join(parts) + (f" and {more} more" if more else "")
