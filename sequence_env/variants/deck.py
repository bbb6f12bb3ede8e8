"""Reading a variant's `deck`: how many copies there are of each card."""

from collections.abc import Sequence
from typing import Any

from sequence_env.errors import brief, suggest
from sequence_env.variants.checks import SettingError
from sequence_env.variants.names import JACKS, fold_card, read_playing_card
from sequence_env.variants.overrides import SETTINGS

_GENERAL = ("copies", "wild", "remove")


def count_copies(
    cards: Sequence[str], deck: Any, base_deck: dict[str, int], *, new_board: bool
) -> tuple[Any, ...]:
    """A count for each of `cards`, which ends with the wild and the remove card.

    The base's deck fills the gaps, but not those in a list of a new board's cards.
    """
    counts = _read_counts(deck, cards)
    inherited = [*_GENERAL] if new_board else [*base_deck]
    if new_board and not counts.keys().isdisjoint(cards[:-2]):
        inherited.remove("copies")
    kept = {key: base_deck[key] for key in inherited if key in base_deck}
    counts = _read_counts(kept, cards) | counts
    return tuple(counts.get(card, 0) for card in cards)


def recount(cards: Sequence[str], copies: Sequence[Any], deck: Any) -> tuple[Any, ...]:
    """The `copies` of `cards`, but for those that `deck` counts."""
    return tuple((dict(zip(cards, copies, strict=True)) | _read_counts(deck, cards)).values())


def counted_names(deck: Any) -> set[str]:
    """The folded names, in each spelling, of the cards that a file's deck counts one by one."""
    written = (
        [name for name in deck if fold_card(name) not in _GENERAL] if type(deck) is dict else []
    )
    return {fold_card(form) for name in written for form in (name, read_playing_card(name) or name)}


def _read_counts(deck: Any, cards: Sequence[str]) -> dict[str, Any]:
    if not isinstance(deck, dict):
        example = "{ copies = 2, wild = 2, remove = 2 }"
        raise SettingError(f"deck must be a table such as {example}, not {brief(deck)}", "deck")
    known = {fold_card(card): card for card in cards}
    known |= {jack: known[name] for jack, name in JACKS.items() if name in known}
    known |= {"wild": cards[-2], "remove": cards[-1]}
    counts: dict[str, Any] = {}
    spellings: dict[str, str] = {}
    for written, copies in deck.items():
        name = fold_card(written)
        if name == "copies":
            counts = dict.fromkeys(cards[:-2], copies) | counts
            continue
        if name not in known:
            name = fold_card(read_playing_card(written) or name)
        if name not in known:
            raise SettingError(_explain_unknown(written, cards), "deck")
        card = known[name]
        if card in spellings:
            cause = f"the deck counts {card!r} twice, as {spellings[card]!r} and as {written!r}"
            raise SettingError(cause, "deck")
        counts[card], spellings[card] = copies, written
    return counts


def _explain_unknown(written: str, cards: Sequence[str]) -> str:
    if written.lower() in (*SETTINGS, "board", "name"):
        return f"{written!r} has landed in the deck; move it above the line [deck]"
    hint = suggest(written[:70], (*_GENERAL, *cards))
    return f"the deck has {brief(written)}, which is not on the board; {hint}"
