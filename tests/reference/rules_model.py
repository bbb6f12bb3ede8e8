"""The rules, sentence by sentence, on dicts and lists. Moves are text."""

from collections import Counter
from functools import cache

FREE, BLOCKED = "**", "(blocked)"


@cache
def cell_name(row, column):
    return f"{'abcdefghijklmnopqrstuvwxyz'[column]}{row + 1}"


@cache
def windows_by_direction(rows, columns, line):
    """For each direction, every `line` cells in a row, by their start: top first, then left."""
    return [
        [
            [cell_name(row + down * step, column + right * step) for step in range(line)]
            for row in range(rows)
            for column in range(columns)
            if row + down * (line - 1) < rows and 0 <= column + right * (line - 1) < columns
        ]
        for down, right in [(0, 1), (1, 0), (1, 1), (1, -1)]
    ]


@cache
def windows_through(rows, columns, line, cell):
    directions = windows_by_direction(rows, columns, line)
    return [[window for window in direction if cell in window] for direction in directions]


def shared(first, second):
    return len(set(first) & set(second))


class RulesModel:
    """Starts from a game's position, and from then on asks it for nothing but shuffles."""

    def __init__(self, game):
        self.rules = rules = game.rules
        self.shown = {
            cell_name(row, column): BLOCKED if card == FREE and not rules.free_spaces else card
            for row, cards in enumerate(rules.board)
            for column, card in enumerate(cards)
        }
        self.spaces = {cell for cell, card in self.shown.items() if card not in (FREE, BLOCKED)}
        self.board_cards = list(
            dict.fromkeys(c for cell, c in self.shown.items() if cell in self.spaces)
        )
        self.chips, self.sequences = game.chips, game.sequences
        self.hands, self.discards, self.deck = game.hands, game.discards, game.deck
        self.draft, self.known = game.draft, game.known
        self.agenda = [("play", game.to_move)]  # the decisions to come; the last is a turn
        self.waited = None  # the seat that is still owed its last chance to draw
        self.choices = []  # the windows of which the mover must lock one
        self.turns = self.passes = self.exchanged = 0
        self.winner, self.is_over, self.truncated = None, False, False
        self.ending = None
        self.events = Counter()  # lets a test show that the rare rules came up

    @property
    def phase(self):
        return self.agenda[0][0]

    @property
    def to_move(self):
        return self.agenda[0][1]

    @property
    def rewards(self):
        teams = self.rules.teams
        if self.winner is None:
            return [0] * self.rules.players
        seats = range(self.rules.players)
        return [1 if seat % teams == self.winner else -1 / (teams - 1) for seat in seats]

    def chips_left(self, team):
        return self.rules.chip_supply[team] - list(self.chips.values()).count(team)

    def locked(self):
        return {cell for _, cells in self.sequences for cell in cells if cell in self.chips}

    def open_cells(self):
        return self.spaces - self.chips.keys()

    def windows_through(self, cell):
        directions = windows_through(self.rules.rows, self.rules.columns, self.rules.line, cell)
        return [[w for w in each if BLOCKED not in map(self.shown.get, w)] for each in directions]

    def removable(self, team):
        theirs = {cell for cell, owner in self.chips.items() if owner != team}
        return theirs if self.rules.breakable else theirs - self.locked()

    def count(self, team):
        return sum(owner == team for owner, _ in self.sequences)

    def holds_heart(self, team):
        return {self.chips.get(cell) for cell in self.rules.heart} == {team}

    def can_draw(self):
        return bool(self.deck) or (self.rules.reshuffle and any(self.discards))

    def counts_for(self, team, cell):
        return self.shown[cell] == FREE or self.chips.get(cell) == team

    def fits_beside_sequences(self, team, window):
        return all(shared(window, cells) <= 1 for owner, cells in self.sequences if owner == team)

    def legal_moves(self):
        if self.is_over:
            return set()
        if self.phase == "lock":
            return {f"lock {window[0]} {window[-1]}" for window in self.choices}
        if self.phase == "take":
            return {f"take {card}" for card in self.draft}
        if self.phase != "play":
            return {"draw", "wait"}
        return (self.plays() or {"pass"}) | self.exchanges()

    def plays(self):
        rules, team = self.rules, self.to_move % self.rules.teams
        placeable = self.open_cells() if self.chips_left(team) else []
        hand = set(self.hands[self.to_move])
        plays = {f"{self.shown[cell]} {cell}" for cell in placeable if self.shown[cell] in hand}
        if rules.wild in hand:
            plays |= {f"{rules.wild} {cell}" for cell in placeable}
        if rules.remove in hand:
            plays |= {f"{rules.remove} {cell}" for cell in self.removable(team)}
        return plays

    def exchanges(self):
        has_cards = self.deck or self.rules.reshuffle or self.draft
        if self.exchanged == self.rules.exchanges or not has_cards:
            return set()
        alive = set(map(self.shown.get, self.open_cells()))
        held = set(self.hands[self.to_move]) & set(self.board_cards)
        return {f"dead {card}" for card in held - alive}

    def action_number(self, move):
        cells, cards = list(self.shown), self.board_cards
        if " " not in move:
            return 3 * len(cells) + len(cards) + ["pass", "draw", "wait"].index(move)
        first, second, *_ = move.split()
        if first == "take":
            by_cell = 4 if self.rules.claims == "choose" else 3
            kinds = [*cards, self.rules.wild, self.rules.remove]
            return by_cell * len(cells) + len(cards) + 1 + kinds.index(second)
        if first == "lock":
            words = 3 if self.rules.draw == "manual" else 1
            return 3 * len(cells) + len(cards) + words + cells.index(second)
        if first == "dead":
            return 3 * len(cells) + cards.index(second)
        block = {self.rules.wild: 1, self.rules.remove: 2}.get(first, 0)
        return block * len(cells) + cells.index(second)

    def play(self, move, shuffle):
        """`shuffle(cards, hand)` orders a new deck, of which `hand` or the draft gets the top."""
        phase, seat = self.agenda[0]
        if phase == "lock":
            self.lock_chosen(seat, move, shuffle)
        elif phase == "take":
            self.take(seat, move.split()[1], shuffle)
        elif phase != "play":
            self.events[f"{phase}: {move}"] += 1
            self.agenda.pop(0)
            if move == "draw":
                self.draw(seat, shuffle)
            elif phase == "draw":
                self.waited = seat
        elif move.startswith("dead "):
            self.discard(seat, move.split()[1])
            if self.rules.draft:
                self.agenda.insert(0, ("take", seat))
            else:
                self.draw(seat, shuffle)
            self.exchanged += 1
            self.events[f"exchange {self.exchanged}"] += 1
        else:
            self.take_turn(seat, move, shuffle)
        while "draw" in self.phase and not self.can_draw():
            self.events[f"{self.phase}: nothing to draw"] += 1
            self.agenda.pop(0)
        plays_on = (phase == "take" and self.to_move == seat) or move.startswith("dead ")
        if self.phase == "play" and not self.is_over and not plays_on:
            self.exchanged = 0  # a new turn

    def take_turn(self, seat, move, shuffle):
        team, earlier = seat % self.rules.teams, list(self.sequences)
        if move == "pass":
            self.events["pass" if self.chips_left(team) else "pass without chips"] += 1
            self.passes = 0 if self.exchanged else self.passes + 1
        else:
            card, cell = move.split()
            self.discard(seat, card)
            self.passes = 0
            if card == self.rules.remove:
                team = self.chips.pop(cell)  # which may win by what then locks
                self.break_sequences(team, cell)
            else:
                self.chips[cell] = team
                self.claim(team, cell, self.windows_through(cell))
        self.turns += 1
        self.judge(team)
        if self.is_over:
            return
        if self.rules.claims == "choose" and self.sequences != earlier and cell in self.chips:
            self.sequences = earlier  # Since the game goes on, they are the player's to choose.
            self.claim(team, cell, self.windows_through(cell), asks=True)
        self.end_turn(seat, move, shuffle)

    def lock_chosen(self, seat, move, shuffle):
        team, (cell, later) = seat % self.rules.teams, self.unfinished_claim
        (window,) = (w for w in self.choices if move == f"lock {w[0]} {w[-1]}")
        self.sequences, self.choices = [*self.sequences, (team, window)], []
        self.events["lock"] += 1
        self.claim(team, cell, later, asks=True)
        self.events["a second lock"] += bool(self.choices)
        self.end_turn(seat, move, shuffle)

    def end_turn(self, seat, move, shuffle):
        if self.choices:
            self.agenda = [("lock", seat)]
            return
        self.agenda = [] if self.waited is None else [("late_draw", self.waited)]
        self.waited = None
        if move != "pass" and self.rules.draw == "manual":
            self.agenda.append(("draw", seat))
        elif move != "pass" and self.rules.draft:
            self.agenda.append(("take", seat))
        elif move != "pass":
            self.draw(seat, shuffle)
        self.agenda.append(("play", (seat + 1) % self.rules.players))

    def claim(self, team, cell, directions, asks=False):
        for done, direction in enumerate(directions, start=1):
            complete = [
                window
                for window in direction
                if all(self.counts_for(team, other) for other in window)
                and self.fits_beside_sequences(team, window)
            ]
            pairs = [[a, b] for a in complete for b in complete if shared(a, b) == 1]
            if asks and len(complete) > 1 and not pairs:
                self.choices, self.unfinished_claim = complete, (cell, directions[done:])
                return
            self.sequences += [(team, window) for window in (pairs[0] if pairs else complete[:1])]
            if len(complete) > 1:
                self.events["two in one line" if pairs else "a choice of claims"] += 1

    def break_sequences(self, team, cell):
        self.events["a break"] += any(cell in cells for _, cells in self.sequences)
        self.sequences = [(owner, cells) for owner, cells in self.sequences if cell not in cells]
        for direction in windows_by_direction(self.rules.rows, self.rules.columns, self.rules.line):
            for window in direction:
                is_complete = all(self.counts_for(team, other) for other in window)
                if is_complete and self.fits_beside_sequences(team, window):
                    self.sequences.append((team, window))
                    self.events["a lock after a break"] += 1

    def judge(self, team):
        if self.count(team) >= self.rules.sequences_to_win:
            self.end("sequences", team)
        elif self.holds_heart(team):
            self.end("heart", team)
        elif self.passes == self.rules.players:
            self.end("passes")
        elif self.turns == self.rules.max_turns:
            self.end("max_turns")

    def end(self, ending, winner=None):
        self.is_over, self.ending, self.winner = True, ending, winner
        self.truncated = ending == "max_turns"
        result = "truncated" if self.truncated else "drawn" if winner is None else "won"
        self.events.update([result, f"{result} by {ending}"])

    def take(self, seat, card, shuffle):
        self.agenda.pop(0)
        self.events["a take for a dead card"] += self.to_move == seat
        self.draft.remove(card)
        self.hands[seat].append(card)
        self.known[seat].append(card)
        self.deal_to(self.draft, shuffle)
        if not self.draft:
            self.agenda = [("play", seat)]
            counts = list(map(self.count, range(self.rules.teams)))
            self.end("draft", counts.index(max(counts)) if counts.count(max(counts)) == 1 else None)

    def discard(self, seat, card):
        self.hands[seat].remove(card)
        if card in self.known[seat]:
            self.known[seat].remove(card)
            self.events["a known copy of two"] += self.hands[seat].count(card) > self.known[
                seat
            ].count(card)
        self.discards[seat].append(card)

    def draw(self, seat, shuffle):
        self.deal_to(self.hands[seat], shuffle)

    def deal_to(self, cards, shuffle):
        if not self.deck and self.rules.reshuffle:
            self.deck = shuffle([card for pile in self.discards for card in pile], cards)
            self.discards = [[] for _ in self.discards]
            self.events["reshuffle"] += 1
        if self.deck:
            cards.append(self.deck.pop(0))
