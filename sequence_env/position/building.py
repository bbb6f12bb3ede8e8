"""Building a state from a position that a user describes, and refusing impossible ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries import one_game
from sequence_env.core.layout import MAX_CARDS, NOBODY, fields, new_states
from sequence_env.core.tables import pack
from sequence_env.errors import InputError, PositionError
from sequence_env.moves import NO_CARD, notation
from sequence_env.support.arguments import check_index
from sequence_env.variants.rules import Rules

Piles = Sequence[Sequence[str]]
Sequences = Sequence[tuple[int, Sequence[str]]]


def build_position(
    rules: Rules,
    *,
    chips: Mapping[str, int],
    sequences: Sequences,
    hands: Piles | None,
    discards: Piles | None,
    deck: Sequence[str],
    to_move: int,
    seed: int,
    is_locking: bool = False,
    draft: Sequence[str] | None = None,
    known: Piles | None = None,
) -> Bytes:
    state = new_states(1)
    one_game.open_one(rules.table, state, seed)
    try:
        record = fields(state)[0]
        record["to_move"] = record["turn_seat"] = check_index("to_move", to_move, rules.players)
        _place_chips(rules, record, chips)
        _lock_sequences(rules, state, sequences)
        if not is_locking:
            _refuse_unlisted_lines(rules, state)
        _place_cards(rules, state, hands, discards, deck, draft, known)
        _judge(rules, state)
    except (ValueError, TypeError) as error:
        raise PositionError(f"impossible position: {error}") from None
    one_game.refresh_one(rules.table, state)
    return state


def as_list(what: str, value: Any) -> list[Any]:
    if isinstance(value, str | bytes | Mapping) or not hasattr(value, "__iter__"):
        raise TypeError(f"{what} must be a list, not {value!r:.40}")
    return list(value)


def _place_chips(rules: Rules, record: Any, chips: Mapping[str, int]) -> None:
    if not isinstance(chips, Mapping):
        raise TypeError(f"chips must map cells to teams, not {chips!r:.40}")
    owners: dict[int, int] = {}
    for name, team in chips.items():
        cell = notation(rules).cell(name)
        if rules.cell_faces[cell] is None:
            raise InputError(f"{name} {NO_CARD[rules.shown[rules.cells[cell]]]} and takes no chip")
        if cell in owners:
            raise InputError(f"{rules.cells[cell]} has two chips")
        owners[cell] = check_index(f"the team on {name}", team, rules.teams)
    for team, supply in enumerate(rules.chip_supply):
        cells = [cell for cell, owner in owners.items() if owner == team]
        if len(cells) > supply:
            raise InputError(f"team {team} has {len(cells)} chips, but its supply is {supply}")
        record["chips"][team] = pack(cells)
        record["chips_left"][team] = supply - len(cells)


def _lock_sequences(rules: Rules, state: Bytes, sequences: Sequences) -> None:
    for sequence in as_list("sequences", sequences):
        if len(as_list("a sequence", sequence)) != 2:
            raise InputError(f"a sequence is (team, cells), not {sequence!r:.60}")
        team = check_index("a sequence's team", sequence[0], rules.teams)
        names = as_list("a sequence's cells", sequence[1])
        cells = tuple(sorted(map(notation(rules).cell, names)))
        if cells not in rules.windows:
            raise InputError(f"sequence {' '.join(names)} is not {rules.line} cells in a row")
        if not one_game.lock_one(rules.table, state, team, rules.windows.index(cells)):
            raise InputError(
                f"sequence {' '.join(names)} is not complete for team {team}, or shares more "
                "than one cell with another"
            )


def _judge(rules: Rules, state: Bytes) -> None:
    have_won = one_game.judge_one(rules.table, state)
    if have_won.bit_count() > 1:
        winners = [team for team in range(rules.teams) if have_won >> team & 1]
        heart = " or the heart" * bool(rules.heart)
        raise InputError(f"teams {winners} each have enough sequences{heart} to win")


def _refuse_unlisted_lines(rules: Rules, state: Bytes) -> None:
    for team in range(rules.teams):
        window = one_game.find_unclaimed(rules.table, state, team)
        if window != NOBODY:
            line = " ".join(rules.cells[cell] for cell in rules.windows[window])
            raise InputError(f"team {team} has a complete line, {line}, that is not in sequences")


def faces_by_seat(rules: Rules, what: str, piles: Piles | None) -> list[list[int]]:
    listed = [[] for _ in range(rules.players)] if piles is None else as_list(what, piles)
    if len(listed) != rules.players:
        raise InputError(f"{what} lists {len(listed)} seats, but there are {rules.players} players")
    return [list(map(notation(rules).face, as_list(f"each of {what}", pile))) for pile in listed]


def face_up(
    rules: Rules, draft: Sequence[str] | None, known: Piles | None
) -> tuple[list[int], list[list[int]]]:
    """The faces of the draft, and of each seat's known cards."""
    laid = list(map(notation(rules).face, as_list("draft", [] if draft is None else draft)))
    taken = faces_by_seat(rules, "known", known)
    if not rules.draft and (laid or any(taken)):
        raise InputError("only rules with a draft have face-up or known cards")
    if len(laid) > rules.draft:
        raise InputError(f"{len(laid)} cards lie face up, but draft is {rules.draft}")
    return laid, taken


def secret_count(rules: Rules, record: Any, seat: int) -> int:
    """How many of a hand's cards only its seat knows. They come first in it."""
    return int(record["hand_sizes"][seat]) - (int(record["known"][seat]) if rules.draft else 0)


def without_known(rules: Rules, seat: int, hand: list[int], known: list[int]) -> list[int]:
    secret = hand[::-1]
    for face in known:
        if face not in secret:
            raise InputError(f"seat {seat}'s hand lacks a {rules.cards[face]} that is known")
        secret.remove(face)
    return secret[::-1]


def _shuffle_unnamed(rules: Rules, state: Bytes, named: Counter[int]) -> list[int]:
    for face, copies in named.items():
        if copies > rules.copies[face]:
            raise InputError(
                f"{rules.cards[face]} appears {copies} times, but the deck has {rules.copies[face]}"
            )
    rest = list((Counter(dict(enumerate(rules.copies))) - named).elements())
    pile = fields(state)[0]["pile"]
    pile[: len(rest)] = rest
    one_game.shuffle_one(state, len(rest))
    return list(pile[: len(rest)].tolist())


def _place_cards(
    rules: Rules,
    state: Bytes,
    hands: Piles | None,
    discards: Piles | None,
    deck: Sequence[str],
    draft: Sequence[str] | None,
    known: Piles | None,
) -> None:
    laid, taken = face_up(rules, draft, known)
    held = taken if hands is None else faces_by_seat(rules, "hands", hands)
    discarded = faces_by_seat(rules, "discards", discards)
    top = list(map(notation(rules).face, as_list("deck", deck)))
    named = Counter(face for pile in (*held, *discarded, top, laid) for face in pile)
    rest = _shuffle_unnamed(rules, state, named)
    if hands is None:
        if len(rest) < rules.players * rules.hand_size - sum(map(len, held)):
            raise InputError(f"only {len(rest)} cards are left to deal the hands from; give hands")
        held = [[rest.pop() for _ in range(rules.hand_size - len(hand))] + hand for hand in held]
    if draft is None:
        if len(rest) < rules.draft:
            raise InputError(f"only {len(rest)} cards are left to lay the draft from; give draft")
        laid = [rest.pop() for _ in range(rules.draft)]

    record = fields(state)[0]
    for seat, hand in enumerate(held):
        if len(hand) > rules.hand_size:
            raise InputError(f"seat {seat} holds {len(hand)} cards; hand_size is {rules.hand_size}")
        known_last = without_known(rules, seat, hand, taken[seat]) + taken[seat]
        record["hands"][seat * rules.hand_size :][: len(hand)] = known_last
        record["hand_sizes"][seat] = len(hand)
    if rules.draft:
        record["draft"][: len(laid)], record["draft_size"] = laid, len(laid)
        record["known"][: rules.players] = list(map(len, taken))
    record["deck_size"] = len(rest) + len(top)
    record["pile"][: len(rest) + len(top)] = rest + top[::-1]
    in_order = [(seat, face) for seat, pile in enumerate(discarded) for face in pile]
    record["discard_count"] = len(in_order)
    for age, (seat, face) in enumerate(in_order, start=1):
        record["pile"][MAX_CARDS - age], record["discarded_by"][MAX_CARDS - age] = face, seat
        record["undiscarded"][face] -= 1
