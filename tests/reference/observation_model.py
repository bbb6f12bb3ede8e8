"""What docs/environments.md says that a seat observes, in the order of its table."""

from collections import Counter

from reference.rules_model import FREE


def observed_parts(model, seat):
    rules, hand = model.rules, model.hands[seat]
    teams = [(seat + ahead) % rules.teams for ahead in range(rules.teams)]
    seats = [(seat + ahead) % rules.players for ahead in range(rules.players)]
    others = (held for other, held in enumerate(model.hands) if other != seat)
    unseen = Counter(card for cards in (model.deck, *others) for card in cards)
    unseen -= Counter(card for other in seats[1:] for card in model.known[other])
    locked = model.locked()
    placeable = model.open_cells() if model.chips_left(teams[0]) else set()
    owners = [owner for owner, _ in model.sequences]
    parts = {
        "chips": [model.chips.get(cell) == team for team in teams for cell in model.shown],
        "locked": [cell in locked for cell in model.shown],
        "free": [card == FREE for card in model.shown.values()],
        "playable": [cell in placeable and card in hand for cell, card in model.shown.items()],
        "hand": [hand.count(card) for card in model.board_cards],
        "wild_held": [hand.count(rules.wild)],
        "remove_held": [hand.count(rules.remove)],
        "unseen": [unseen[card] for card in model.board_cards],
        "wild_unseen": [unseen[rules.wild]],
        "remove_unseen": [unseen[rules.remove]],
        "sequences": [min(owners.count(team), rules.sequences_to_win) for team in teams],
        "chips_left": [model.chips_left(team) for team in teams],
        "hand_sizes": [len(model.hands[other]) for other in seats],
        "to_move": [other == model.to_move for other in seats],
        "phase": [phase == model.phase for phase in ("play", "draw", "late_draw")],
        "deck_size": [len(model.deck)],
        "exchanges_left": [rules.exchanges - model.exchanged],
        "passes": [model.passes],
        "draw_pending": [model.waited is not None or model.phase == "late_draw"],
    }
    if rules.claims == "choose":
        parts["locking"] = [model.phase == "lock"]
    if rules.draft:
        kinds, plays_on = (
            [*model.board_cards, rules.wild, rules.remove],
            model.agenda[-1][1] == model.to_move,
        )
        parts["taking"] = [model.phase == "take" and plays_on == dead for dead in (False, True)]
        parts["draft"] = [model.draft.count(card) for card in kinds]
        parts["known"] = [model.known[other].count(card) for other in seats for card in kinds]
    return parts


def observation(model, seat):
    return [value for part in observed_parts(model, seat).values() for value in part]
