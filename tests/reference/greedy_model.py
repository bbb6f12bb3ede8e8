"""The definition of `greedy`, taken literally. Quarters and halves are exact in floats."""


def worth(model, team, window):
    if any(model.chips.get(cell, team) != team for cell in window):
        return 0
    if not model.fits_beside_sequences(team, window):
        return 0
    return 4 ** sum(model.counts_for(team, cell) for cell in window)


def score(model, move):
    rules, mover = model.rules, model.to_move % model.rules.teams
    card, cell = move.split()
    total = -(4 ** (rules.line - 1)) / 2 if card in (rules.wild, rules.remove) else 0
    for window in (window for direction in model.windows_through(cell) for window in direction):
        if card == rules.remove:
            total += 0.75 * worth(model, model.chips[cell], window)
            continue
        completes = all(other == cell or model.counts_for(mover, other) for other in window)
        total += worth(model, mover, window) * (8 if completes else 1)
        total += sum(0.75 * worth(model, t, window) for t in range(rules.teams) if t != mover)
    return total


def greedy_moves(model):
    """The moves among which `greedy` must choose uniformly."""
    if model.phase == "lock":
        return {f"lock {model.choices[0][0]} {model.choices[0][-1]}"}
    if model.phase != "play":
        return {"draw"}
    if model.exchanges():
        return model.exchanges()
    scores = {move: score(model, move) for move in model.plays()}
    best = max(scores.values(), default=None)
    return {move for move, value in scores.items() if value == best} or {"pass"}
