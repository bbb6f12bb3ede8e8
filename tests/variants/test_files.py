"""Users' variant files: read alike however they are saved, and refused with the place."""

import re
import unicodedata
from pathlib import Path

import gymnasium
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.fuzzing import damaged
from reference.setups import finished

import sequence_env as se
from sequence_agents.cli import main
from sequence_env import sequence_v0
from sequence_env.render import to_svg
from sequence_env.variants import rules_from_dict, rules_to_dict

SAMPLE = Path(__file__).parents[1] / "data" / "variant-format-1.toml"
TEXT = SAMPLE.read_text(encoding="utf-8")
GRID = TEXT.split('"""')[1]
RULES = se.load_rules(SAMPLE)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("variants") / "mine.toml"

    def from_content(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return se.load_rules(path)

    return from_content


def regrid(change):
    return TEXT.replace(GRID, change(GRID))


def separated(mark):
    return regrid(lambda grid: re.sub(" +", mark, grid))


def test_the_sample_of_format_1_reads_whole():
    assert RULES.board[1] == ("TH", "éclair", "pie", "tart", "crêpe")
    assert RULES.deck == {
        "crêpe": 4,
        "pie": 3,
        "tart": 3,
        "TH": 3,
        "éclair": 3,
        "chef": 1,
        "mouse": 2,
    }
    assert (RULES.players, RULES.hand_size, RULES.line, RULES.first) == (2, 3, 3, "cut")
    assert se.load_rules(SAMPLE, players=3).hand_size == 2
    assert rules_from_dict(rules_to_dict(RULES)) == RULES


LABELLED = "\tA\tB\tC\tD\tE\n" + "".join(
    f"{number}\t" + "\t".join(row.split()) + "\n"
    for number, row in enumerate(GRID.strip().split("\n"), start=1)
)
SAVED = {
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "a code fence": f"```toml\n{TEXT}```\n",
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "tabs": separated("\t"),
    "commas": separated(", "),
    "semicolons": separated(";"),
    "no-break spaces": separated("\xa0"),
    "blank lines": TEXT.replace("\n", "\n\n"),
    "capitals": regrid(str.upper).replace("line =", "Line ="),
    "10H": TEXT.replace("TH", "10h"),
    "a suit's sign": TEXT.replace("TH", "10♥"),
    "accents apart": unicodedata.normalize("NFD", TEXT),
    "a spreadsheet's labels": regrid(lambda _: LABELLED),
    "a spreadsheet's quotes and spare cells": regrid(
        lambda grid: re.sub(r"(\S+) *", r'"\1";', grid).replace("\n", ";;\n")
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_the_same(form, load):
    assert load(SAVED[form]) == RULES


def test_a_misspelt_name_on_a_small_board_is_pointed_out(load):
    with pytest.warns(UserWarning, match=r"different cards: tarts \(d1\), tart \(d2, e3, a4\)"):
        load(TEXT.replace("tart ", "tarts", 1))


def test_a_file_can_start_from_a_built_in_variant(load):
    assert load('base = "Kids"\nname = "kids"\nline = 3') == se.load_rules("kids", line=3)


WIDE = 'board = """\n' + "a b c d e f g h i j k l m\n" * 10 + '"""\nbase = "kids"'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT.replace("TH    éclair", "éclair"), "line 6: row 2 of the board has 4 cells"),
        (separated(",").replace("TH,éclair", "TH,"), "line 6: cell 2 .* is empty"),
        (TEXT.replace("copies = 3", "pie = 3"), "line 13: the card 'tart' on d1 is missing"),
        (TEXT.replace("crêpe = 4", "crepes = 4"), "line 13: .*did you mean 'crêpe'"),
        (TEXT.replace("2 = 3", "2 = 10"), "line 15: too few cards to deal"),
        (TEXT.replace("line = 3", "line = 6"), "line 16: a line of 6 is longer than the 4 × 5"),
        (TEXT.replace("line =", "lines ="), "line 16: unknown key 'lines'; did you mean 'line'"),
        (TEXT.replace("format = 1", "format = 2"), "line 1: .*upgrade"),
        (TEXT.replace("[2, 3]", "[13]"), "line 14: players must be .* 2 to 12"),
        (TEXT + "teams = 5", "teams must be .* 2 to 4"),
        (TEXT.replace('"chef"', "chef"), 'not valid TOML.*line 11.*needs "quotes"'),
        (TEXT.replace("tart", "pass"), "line 5: .*would read as the move 'pass'"),
        ('board = [[None, "2S"],\n["3S", None]]', "paste a program's board between"),
        (WIDE, "130 cells; the limit is 128"),
        ("\n" + "a." * 20_000 + "a = 1", "more than 8 parts .*line 2"),
        ("[" + "'a' . " * 20_000 + "a]", "more than 8 parts"),
        ("deck = {" + '"a".' * 20_000 + "a = 1}", "more than 8 parts"),
        ("deck = " + "[" * 20_000, "nested too deeply"),
        ('name = "' + '\\"' * 100_000, "not valid TOML"),
        (TEXT + "#" * 1_000_000, "at most 1 MB"),
        (b"\x89PNG\0\0", "not UTF-8"),
        (TEXT.encode("cp1252", "replace"), "line \\d+: .*save it as UTF-8"),
        ('name = "кот"\nbase = "kids"'.encode("cp1251"), "line 1: .*save it as UTF-8"),
        (TEXT.encode("utf-16-le"), "save it as UTF-8"),
        ("", "'board' is missing"),
    ],
    ids=lambda value: "" if len(value) > 70 else None,
)
def test_a_fault_is_refused_with_its_place_and_cause(content, cause, load):
    with pytest.raises(se.RulesError, match=rf"mine\.toml.*{cause}"):
        load(content)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=400)
@given(damaged(TEXT.encode()))
def test_a_damaged_file_is_refused_or_can_be_played(load, content):
    try:
        rules = load(content)
    except se.RulesError as error:
        assert "mine.toml" in str(error)
    else:
        assert finished(se.Game(rules, 0), seed=0).is_over


@settings(max_examples=300)
@given(st.text() | damaged("crêpe b1".encode()).map(lambda text: text.decode(errors="replace")))
def test_any_text_is_a_legal_move_or_changes_nothing(text):
    game = se.Game.from_position(RULES, hands=[["crêpe", "chef"], []])
    legal = game.legal_moves()
    try:
        game.play(text)
    except se.IllegalMove:
        assert not game.history and game.legal_moves() == legal
    else:
        assert game.history[0][1] in legal


@pytest.mark.parametrize(
    ("typed", "move"),
    [("10h i2", "TH i2"), ("7♥ d6", "7H d6"), ("jd C4", "J2 c4"), ("JH a2", "J1 a2")],
)
def test_moves_read_as_people_type_them(typed, move):
    game = se.Game.from_position(se.load_rules(), {"a2": 1}, hands=[["TH", "7H", "J1", "J2"], []])
    game.play(f"  {typed.replace(' ', '   ')} ")
    assert str(game.history[0][1]) == move


def test_everything_works_on_a_users_variant(tmp_path):
    env = sequence_v0.env(variant=SAMPLE, players=3, render_mode="rgb_array")
    env.reset(seed=0)
    assert env.render().std() > 10 and "<svg" in to_svg(env.game)
    assert gymnasium.make_vec("Sequence-v0", 3, variant=SAMPLE).reset(seed=0)[0].shape[0] == 3
    run, variant = str(tmp_path / "run"), ["--variant", str(SAMPLE)]
    small = ["--steps=300", "--games=16", "--evaluations=1", "--evaluation-games=10"]
    assert main(["train", *variant, *small, "--out", run]) == 0
    record = ["--records", str(tmp_path / "games.jsonl")]
    assert main(["evaluate", run, "search@simulations=16", *variant, "--games=4", *record]) == 0
    assert main(["replay", record[1], "--out", str(tmp_path / "game.gif")]) == 0
