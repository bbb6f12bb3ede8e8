"""The definition of `greedy`, taken literally. Quarters and halves are exact in floats."""

from functools import partial


def worth(model, team, window):
    if any(model.chips.get(cell, team) != team for cell in window):
        return 0
    if not model.fits_beside_sequences(team, window):
        return 0
    return 4 ** sum(model.counts_for(team, cell) for cell in window)


def heart_worth(model, team):
    heart = model.rules.heart
    if any(model.chips.get(cell, team) != team for cell in heart):
        return 0
    return 4 ** (model.rules.line - sum(cell not in model.chips for cell in heart))


def cell_score(model, cell):
    """Of removing the chip on the cell, or else of placing one there."""
    rules, mover, total = model.rules, model.to_move % model.rules.teams, 0
    windows = [
        (window, partial(worth, model, window=window))
        for each in model.windows_through(cell)
        for window in each
    ]
    if cell in rules.heart:
        windows.append((rules.heart, partial(heart_worth, model)))
    for window, worth_to in windows:
        if cell in model.chips:
            total += 0.75 * worth_to(model.chips[cell])
            continue
        completes = all(other == cell or model.counts_for(mover, other) for other in window)
        total += worth_to(mover) * (8 if completes else 1)
        total += sum(0.75 * worth_to(team) for team in range(rules.teams) if team != mover)
    return total + 0.75 * 4**rules.line * sum(cell in cells for _, cells in model.sequences)


def score(model, move):
    rules, (card, cell) = model.rules, move.split()
    cost = 4 ** (rules.line - 1) / 2 if card in (rules.wild, rules.remove) else 0
    return cell_score(model, cell) - cost


def best_takes(model):
    rules, scores = model.rules, {}
    for card in model.draft:
        cells = [cell for cell in model.open_cells() if card in (model.shown[cell], rules.wild)]
        if card == rules.remove:
            cells = model.removable(model.to_move % rules.teams)
        scores[card] = max((cell_score(model, cell) for cell in cells), default=-1)
    best = [card for card, value in scores.items() if value == max(scores.values())]
    return {f"take {card}" for card in ([rules.wild] if rules.wild in best else best)}


def greedy_moves(model):
    """The moves among which `greedy` must choose uniformly."""
    if model.phase == "lock":
        return {f"lock {model.choices[0][0]} {model.choices[0][-1]}"}
    if model.phase == "take":
        return best_takes(model)
    if model.phase != "play":
        return {"draw"}
    if model.exchanges():
        return model.exchanges()
    scores = {move: score(model, move) for move in model.plays()}
    best = max(scores.values(), default=None)
    return {move for move, value in scores.items() if value == best} or {"pass"}
