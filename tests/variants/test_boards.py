"""Boards as people have them: read as the game that was meant, or with a word on why not."""

import json
import re
import unicodedata
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.fuzzing import damaged

import sequence_env as se

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CLASSIC, KIDS, TRAVEL = map(se.load_rules, ("classic", "kids", "travel"))
NUMBERS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
RANKS = dict(zip("23456789TQKA", [*NUMBERS, "queen", "king", "ace"], strict=True))
SUITS = {"S": "spades", "H": "hearts", "D": "diamonds", "C": "clubs"}
EMOJI = {"S": "♠️", "H": "❤️", "D": "♦️", "C": "♣️"}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("boards") / "mine.toml"

    def from_board(board, base="classic", more=""):
        text = (
            f"'''\n{board}\n'''"
            if isinstance(board, str)
            else json.dumps(board, ensure_ascii=False)
        )
        path.write_bytes(f'base = "{base}"\nname = "{base}"\nboard = {text}\n{more}'.encode())
        return se.load_rules(path)

    return from_board


def ten(rank, written="10"):
    return rank.replace("T", written)


def spelt(spell=lambda rank, suit: rank + suit, mark="XX", rules=CLASSIC):
    return [[mark if card == "**" else spell(*card) for card in row] for row in rules.board]


def changed(rules, **cards):
    shown = zip(rules.cells, sum(rules.board, ()), strict=True)
    return np.reshape([cards.get(cell, card) for cell, card in shown], (rules.rows, -1)).tolist()


def lines(rows, row="{}", cell="{}", between=" "):
    return "\n".join(row.format(between.join(map(cell.format, cells))) for cells in rows)


def code(rows, row="    [{}],", cell='"{}"'):
    return lines(rows, row, cell, ", ")


def table(rows):
    head, *body = lines(rows, "| {} |", between=" | ").split("\n")
    return "\n".join([head, "|:--:" * len(rows[0]) + "|", *body])


def labelled(rows, columns="ABCDEFGHIJ", first=1):
    numbered = ([str(number), *row] for number, row in enumerate(rows, first))
    return [["", *columns[: len(rows[0])]], *numbered]


SPELLINGS = {
    "10": lambda rank, suit: (ten(rank) + suit).lower(),
    "0 for ten": lambda rank, suit: ten(rank, "0") + suit,
    "X for ten": lambda rank, suit: ten(rank, "X") + suit,
    "1 for ten": lambda rank, suit: ten(rank, "1") + suit,
    "suit first": lambda rank, suit: suit + ten(rank),
    "suit first, T": lambda rank, suit: suit.lower() + rank,
    "emoji": lambda rank, suit: ten(rank) + EMOJI[suit],
    "sign first": lambda rank, suit: "♤♡♢♧"["SHDC".index(suit)] + ten(rank),
    "words": lambda rank, suit: f"{RANKS[rank]} of {SUITS[suit]}".title(),
    "constants": lambda rank, suit: f"{SUITS[suit][:-1]}_{ten(rank)}".upper(),
    "pictures": lambda rank, suit: f"cards/{ten(rank)}_of_{SUITS[suit]}.png",
    "numbers": lambda rank, suit: f"{suit}-{'A23456789TJQK'.index(rank) + 1:02}",
    "characters": lambda rank, suit: unicodedata.lookup(
        f"playing card {RANKS[rank]} of {SUITS[suit]}"
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_playing_cards_read_in_the_usual_spellings(spelling, load):
    rows = spelt(SPELLINGS[spelling])
    assert load(lines(rows, between=",")) == load(rows) == load(json.dumps(rows)) == CLASSIC


MARKS = [
    "XX",
    "w",
    "corner",
    "⭐",
    "joker",
    "0",
    "-1",
    "--",
    "#",
    "?",
    "J2",
    "JD",
    "wild",
    "1B",
    "",
]


@pytest.mark.parametrize("mark", MARKS)
def test_any_mark_in_the_corners_is_a_free_space(mark, load):
    rows = spelt(mark=mark)
    for board in (lines(rows), lines(rows, between=";"), code(rows), table(rows), rows):
        assert load(board) == CLASSIC


@pytest.mark.parametrize("marks", ["F1 F2 F3 F4", "C1 C2 C3 C4", "TL TR BL BR", "** XX * W"])
def test_the_four_marks_may_differ(marks, load):
    corners = dict(zip(["a1", "j1", "a10", "j10"], marks.split(), strict=True))
    assert load(lines(changed(CLASSIC, **corners))) == CLASSIC


def flat(rows):
    return [cell for row in rows for cell in row]


LAYOUTS = {
    "Python": lambda rows: f"# Don't edit\nBOARD: list[list[str]] = [\n{code(rows)}  # row\n]",
    "one line": repr,
    "tuples": lambda rows: repr(tuple(map(tuple, rows))),
    "rows alone": lambda rows: code(rows, "[{}]", "'{}'"),
    "no last bracket": lambda rows: f"[\n{code(rows)}",
    "JSON": lambda rows: json.dumps({"size": [10, 10], "title": "mine", "grid": rows}, indent=2),
    "TypeScript": lambda rows: f"export const B: Card[][] = [ // it's\n{code(rows)}\n] as const;",
    "Java": lambda rows: f"String[][] b = new String[][] {{\n{code(rows, '{{{}}},')}\n}};",
    "Java lists": lambda rows: code(rows, "rows.add(Arrays.asList({}));"),
    "C": lambda rows: f"/* [0] */\nchar *b[10][10] = {{\n{code(rows, '{{ {} }}, /* a */')}\n}};",
    "C#": lambda rows: f"var b = new string[10, 10]\n{{\n{code(rows, '{{{}}},')}\n}};",
    "Rust": lambda rows: (
        "let b: [[&str; 10]; 10] = [" + code(rows, "vec![{}],", 'Some("{}")') + "];"
    ),
    "assignments": lambda rows: "\n".join(f"b[{n}] = {row}" for n, row in enumerate(rows)),
    "YAML": lambda rows: "board:\n" + code(rows, "  - [{}]", "{}"),
    "constants": lambda rows: f"{{\n{code(rows, '{{{}}},', 'Card.{}')}\n}}",
    "objects": lambda rows: "[" + code(rows, cell='{{ id: 2, card: "{}", chip: null }}') + "]",
    "NumPy": lambda rows: str(np.array(rows)),
    "curly quotes": lambda rows: f"[\n{code(rows, cell='“{}”')}\n]",
    "a flat list": lambda rows: f"b = [\n{code(rows, '{},')}\n]",
    "quotes alone": lambda rows: code(rows, "{}, // row", "'{}'"),
    "a text a row": lambda rows: json.dumps(lines(rows).split("\n"), indent=2),
    "Markdown": table,
    "Markdown with labels": lambda rows: "## Mine\n" + table(labelled(rows)),
    "Markdown with no heading": lambda rows: table([[""] * len(rows[0]), *rows]),
    "Markdown in bold": lambda rows: lines(rows, "|{}|", "**{}**", "|"),
    "bars": lambda rows: lines(rows, between=" | "),
    "boxes": lambda rows: lines(rows, "├──┼──┤\n│{}│", between="│"),
    "HTML": lambda rows: f"<table>{lines(rows, '<tr>{}</tr>', '<td class=a>{}</td>')}</table>",
    "a code fence": lambda rows: f"```text\n{lines(rows)}\n```",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_lists_and_tables_read_in_the_usual_punctuation(layout, load):
    assert load(LAYOUTS[layout](spelt())) == CLASSIC
    assert load(LAYOUTS[layout](spelt(rules=TRAVEL)), "travel") == TRAVEL
    animals = [[card.replace("**", "free") for card in row] for row in KIDS.board]
    assert load(LAYOUTS[layout](animals), "kids") == KIDS


def built(form, mark="null"):
    rows = spelt(lambda rank, suit: form.format(RANKS[rank].upper(), SUITS[suit]), mark)
    return f"[\n{code(rows, cell='{}')}\n]"


ONLY_PLAYING_CARDS = {
    "constructors": built("new Card(Rank.{}, Suit.{})"),
    "pairs": built("('{1}', '{0}')", "(None, None)"),
    "objects": built("{{ suit: '{1}', value: '{0}' }}", "{ suit: 'wild', value: '' }"),
    "one flat line": repr(flat(spelt())),
    "a card a line": json.dumps(flat(spelt()), indent=2),
    "twenty a line": f"[{code(np.reshape(spelt(), (5, 20)), '{},')}]",
    "a flat TOML list": flat(spelt()),
    "numbers in a TOML list": spelt(mark=0),
    "a title and comments": f"My board\n# the top row, from the left\n{lines(spelt())}",
    "comments after the rows": lines(spelt(mark="#"), "{}  # a row"),
    "labels from 0": lines(labelled(spelt(), "0123456789", 0), between="\t"),
    "a heading alone": table([[f"Col {n}" for n in range(1, 11)], *spelt()]),
    "boxed cells": lines(spelt(), cell="[{}]"),
}


@pytest.mark.parametrize("form", ONLY_PLAYING_CARDS)
def test_playing_cards_are_told_from_what_surrounds_them(form, load):
    assert load(ONLY_PLAYING_CARDS[form]) == CLASSIC


@pytest.mark.parametrize("between", ",;\t")
def test_a_sheets_title_and_notes_may_be_padded_to_its_width(between, load):
    def sheet(rows, title=("My board",)):
        padded = ([*row, *[""] * (len(rows[1]) - len(row))] for row in (title, [], *rows, ["v2"]))
        return lines(padded, between=between)

    for rows in (spelt(), spelt(mark=""), labelled(spelt())):
        assert load(sheet(rows)) == load(sheet(rows, ["", "Ours", "2024"])) == CLASSIC
    assert load(sheet(KIDS.board), "kids") == load(sheet(labelled(KIDS.board)), "kids") == KIDS
    assert load(table([["Mine", *[""] * 9], *spelt()])) == CLASSIC
    for rules, rest in ((CLASSIC, ["2S"]), (KIDS, ["tiger"]), (KIDS, ["yak", "gnu"])):
        with pytest.raises(se.RulesError, match=r"is empty|has . cells"):  # the rest of a row
            load(sheet(rules.board[1:], rest), rules.name)


@pytest.mark.parametrize(
    ("rows", "base"),
    [
        (spelt(mark="blocked"), "classic"),
        (spelt(mark="WALL"), "classic"),
        (changed(CLASSIC, e5="blocked"), "classic"),
        (changed(CLASSIC, a1="Blocked", j10="[blocked]"), "classic"),
        (changed(KIDS, a1="blocked"), "kids"),
    ],
)
def test_blocked_cells_are_blocked_and_never_made_free(rows, base, load):
    written = [card.lower().strip("[]") for row in rows for card in row]
    forms = [lines(rows), code(rows), table(rows), rows]
    for board in forms + [code(rows, cell="Cell.{}")] * ("**" not in written):
        rules = load(board, base)
        cells = dict(zip(rules.cells, written, strict=True))
        assert rules.blocked_cells == tuple(c for c in cells if cells[c] in ("blocked", "wall"))
        assert rules.free_cells == tuple(cell for cell in cells if cells[cell] == "**")
        assert rules.deck == se.load_rules(base).deck


def test_a_word_that_could_mean_either_is_named_in_a_warning(load):
    with pytest.warns(UserWarning, match=r"'off' is read as a free space; write \*\* or blocked"):
        assert load(spelt(mark="off")) == CLASSIC


def test_the_deck_may_spell_cards_as_the_board_does(load):
    rules = load(spelt(SPELLINGS["suit first"]), more="deck = { copies = 2, H10 = 3 }")
    assert rules.deck == CLASSIC.deck | {"TH": 3}


SMALL = "deck = { copies = 4 }\nline = 2\nhand_size = 1"


@pytest.mark.parametrize(
    ("rows", "more"),
    [
        (spelt(mark="AS"), ""),
        (spelt(mark="joker"), "deck = { copies = 2, Joker = 4 }"),
        (spelt(mark="blocked"), "deck = { copies = 2, blocked = 4 }"),
        ([["wall", "door"], ["roof", "block"]], SMALL),
        (spelt(mark="JD"), 'wild = "any"'),
        (changed(CLASSIC, c4="6S"), "deck = { copies = 2, 6S = 3, 6C = 1 }"),
        (changed(KIDS, a1="sun", g1="sun", a6="sun", g6="sun"), ""),
        ([["c2", "c3", "c4"], ["d2", "d3", "d4"]], SMALL),
        ([["1", "2", "3"], ["4", "5", "6"], ["7", "8", "9"]], SMALL),
        ([["kings", "queens"], ["aces", "tens"]], SMALL),
        ([["(a)", "b|c", ":("], ["[d]", "e|f", "o'clock"], ["a:b", "x=y", "{z}"]], SMALL),
        ([["pie (hot)", "tart (big)"], ["pie (cold)", "f(x)"]], SMALL),
    ],
)
def test_a_board_that_means_what_it_says_is_left_alone(rows, more, load):
    for board in (lines(rows, between=", " if " " in rows[0][0] else " "), code(rows, "{}"), rows):
        assert load(board, more=more).board == tuple(map(tuple, rows))


@pytest.mark.parametrize(
    ("rules", "cards", "words"),
    [
        (CLASSIC, {"c4": "6S"}, r"on 2 cells, unlike 6S \(f1, c4, c9\), 6C \(a2\)"),
        (CLASSIC, {"c4": "6X"}, r"6x \(c4\).*6C \(a2\)"),
        (CLASSIC, {"c4": "**"}, r"6C \(a2\)"),
        (CLASSIC, {"a1": "2S"}, r"2S \(a1, b1, g9\)"),
        (CLASSIC, {"a1": "joker", "j1": "joker"}, r"joker \(a1, j1\)"),
        (TRAVEL, {"a1": "7X"}, rf"7x \(a1\).*{TRAVEL.board[0][0]} \(none\)"),
        (TRAVEL, {"b1": TRAVEL.board[0][0]}, rf"\(a1, b1\), {TRAVEL.board[0][1]} \(none\)"),
        (KIDS, {"d1": "girafe"}, r"girafe \(d1\), giraffe \(c4\)"),
        (KIDS, {"d1": "'giraffe"}, r"'giraffe \(d1\)"),
        (KIDS, dict.fromkeys(["a1", "g1", "a6", "g6"], "XX"), r"xx \(a1, g1, a6, g6\)"),
    ],
)
def test_a_likely_slip_loads_as_written_with_a_warning(rules, cards, words, load):
    with pytest.warns(UserWarning, match="mine.toml, line 3") as caught:
        loaded = load(lines(changed(rules, **cards)), rules.name)
    assert re.search(words, " ".join(str(warning.message) for warning in caught))
    assert lines(loaded.board).lower() == lines(changed(rules, **cards)).lower()


NESTED = f"[\n{code(spelt())}\n]"


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        (NESTED.replace('"QS"],', '"QS",', 1), "outside the board's rows; is a bracket missing"),
        (NESTED.replace('["8C"', '"8C"', 1), "is a bracket missing"),
        (NESTED.replace('"7C", "AS",', '"7C",'), "line 7: row 3 of the board has 9 cells"),
        (NESTED.replace('"7C", "AS",', '"7C", "",'), "line 7: cell 2 .* is empty"),
        (repr(flat(TRAVEL.board)), "48 cards makes no square"),
        (lines(KIDS.board, between=",").replace("**", ""), "cell 1 .* is empty"),
        ('{"2S": [[0, 1], [8, 6]], "3S": [[0, 2], [8, 5]]}', "mine.toml"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_safely_is_refused(board, cause, load):
    with pytest.raises(se.RulesError, match=cause):
        load(board)


@settings(max_examples=200)
@given(st.sampled_from(list(LAYOUTS)), st.data())
def test_a_damaged_board_is_refused_or_loads(load, layout, data):
    board = data.draw(damaged(LAYOUTS[layout](spelt(rules=TRAVEL)).encode()))
    with warnings.catch_warnings(action="ignore"):
        try:
            rules = load(board.decode(errors="replace"), "travel")
        except se.RulesError as error:
            assert "mine.toml" in str(error)
        else:
            assert se.Game(rules, 0).legal_moves()
