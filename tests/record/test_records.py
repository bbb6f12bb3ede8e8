"""Records: every kind of game comes back whole, and a damaged one is refused with the move."""

import json
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.fuzzing import damaged
from reference.setups import DRAFTING, SAMPLE, everything, finished, label, midgame, random_play

import sequence_env as se
from sequence_agents.cli import main
from sequence_env.record import Record, RecordFile, Seat, dumps, load_games, loads, save_games

SAMPLES = Path(__file__).parents[1] / "data" / "records-version-1.jsonl"
NAMED_SAMPLES = SAMPLES.with_name("records-version-2.jsonl")
SEATS = (Seat("Zoë {", person=True), Seat("search@simulations=16"), Seat("mine.py:Bot"))


def kinds_of_game():
    dealt = midgame("kids", {"players": 3, "first": "cut", "sequences_to_win": 3})
    placed = se.Game.from_position(se.load_rules("tiny"), {"a1": 0}, hands=[["lion"], ["fox"]])
    sampled = midgame("travel", {"draw": "manual"}, moves=13).view().sample(seed=2**62)
    sampled.play(sampled.legal_moves()[0])
    forfeited = midgame("kids", {}, moves=5, seed=2**60)
    forfeited.forfeit()
    return [dealt, placed, sampled, forfeited, finished(se.Game(se.load_rules("kids"), 1), 1)]


def test_the_samples_of_version_1_open_and_go_on_identically():
    for loaded, game in zip(load_games(SAMPLES), kinds_of_game(), strict=True):
        assert loaded.rules == game.rules and everything(loaded) == everything(game)
        assert everything(finished(loaded, 3)) == everything(finished(game, 3))


def test_a_record_that_names_nobody_is_written_as_version_1_was():
    assert list(map(dumps, kinds_of_game())) == SAMPLES.read_text("utf-8").splitlines()
    assert {record.seats for record in RecordFile(SAMPLES)} == {None}


def test_the_samples_of_version_2_name_who_sat_where():
    for record, game in zip(RecordFile(NAMED_SAMPLES), kinds_of_game()[:2], strict=True):
        assert record.seats == SEATS[: game.rules.players]
        assert everything(finished(record.game, 3)) == everything(finished(game, 3))


def test_the_sample_of_version_3_says_who_made_each_move():
    earlier = (Seat("mine.py:Bot"), Seat("Zoë", person=True, since=1))
    seats = (Seat("ppo"), Seat("greedy", since=3, earlier=earlier))
    sample = SAMPLES.with_name("records-version-3.jsonl")
    assert dumps(Record(kinds_of_game()[4], seats)) + "\n" == sample.read_text("utf-8")
    (record,) = RecordFile(sample)
    assert record.seats == seats
    names = [record.seats[1].at(step).name for step in range(5)]
    assert names == ["mine.py:Bot", "Zoë", "Zoë", "greedy", "greedy"]


def test_the_sample_under_house_rules_opens_and_goes_on_identically():
    game = midgame(DRAFTING[0], DRAFTING[1] | {"breakable": True}, moves=9).view().sample(seed=0)
    game.play(game.legal_moves()[0])
    (loaded,) = load_games(SAMPLES.with_name("records-house-rules.jsonl"))
    assert everything(finished(loaded, 3)) == everything(finished(game, 3))


def test_each_goes_on_past_a_damaged_game():
    first, second, *_ = SAMPLES.read_bytes().splitlines()
    damaged, whole = RecordFile(first[:-50] + b"\n" + second).each()
    assert "game 0: the record is cut off" in str(damaged) and dumps(whole).encode() == second


def test_seats_are_checked():
    game = kinds_of_game()[1]
    with pytest.raises(se.InputError, match="has 2 seats, not 3"):
        Record(game, SEATS)
    with pytest.raises(TypeError, match="must be a Seat"):
        Record(game, ["ppo", "greedy"])
    with pytest.raises(se.InputError, match="begin at move 0"):
        Record(game, [Seat("ppo"), Seat("greedy", since=3)])
    with pytest.raises(se.RecordError, match="the seats: they were edited"):
        loads(dumps(Record(game, SEATS[:2])).replace("Zoë", "Zoe"))
    undecodable = dumps(Record(game, [Seat("b\udcf6t"), Seat("")])).encode()
    assert RecordFile(undecodable).record(0).seats[0].name == "b\\udcf6t"


LAYOUTS = {
    "lines": lambda record: dumps(record) + "\n",
    "spaced lines": lambda record: f"\n  {dumps(record)} \r\n",
    "saved files joined": lambda record: "\ufeff" + dumps(record, pretty=True),
    "no indent": lambda record: json.dumps(json.loads(dumps(record)), indent=0) + "\n",
    "braces below": lambda record: dumps(record, pretty=True).replace(": {", ":\n{"),
    "wrapped": lambda record: dumps(record).replace('},"', '},\n "') + "\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_way_in_finds_the_same_games_under_the_same_numbers(layout, tmp_path):
    path, records = tmp_path / "games", list(RecordFile(NAMED_SAMPLES))
    expected = [everything(record.game) for record in records]
    path.write_bytes("".join(map(LAYOUTS[layout], records)).encode())
    assert list(map(everything, load_games(path))) == expected
    for file in (RecordFile(path), RecordFile(path.read_bytes())):
        assert [everything(file.game(number)) for number in range(len(file))] == expected
    with pytest.raises(se.RecordError, match="more follows"):
        se.Game.load(path)
    path.write_bytes(LAYOUTS[layout](records[0]).encode())
    assert [everything(se.Game.load(path))] == list(map(everything, load_games(path)))


def test_a_damaged_record_leaves_the_others_their_numbers():
    file = RecordFile(b"\n".join([LINES[0][:500], LINES[1], b"oops", LINES[2]]), "mine")
    assert len(file) == 4 and everything(file.game(3)) == everything(loads(LINES[2]))
    file.game(3).forfeit()
    assert not file.game(3).is_over
    for number, cause in [(0, "game 0: .*cut off"), (4, "the last is 3"), (-1, "no game -1")]:
        with pytest.raises(se.RecordError, match=f"mine.*{cause}"):
            file.game(number)


def test_replay_holds_one_record_of_a_large_file(tmp_path, capsys):
    path = tmp_path / "games.jsonl"
    path.write_bytes((LINES[4] + b"\n") * 4000)
    assert main(["replay", str(path)]) == 0
    tracemalloc.start()
    try:
        assert main(["replay", str(path), "--game", "3999"]) == 0
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 10
    finally:
        tracemalloc.stop()


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    GAME.save("~/game.json")
    save_games("~/games.jsonl", [se.Game.load("~/game.json")])
    assert everything(load_games("~/games.jsonl")[0]) == everything(GAME)
    assert main(["replay", "~/game.json", "--out=~/game.svg"]) == 0
    assert main(["replay", "~/game.json", "--out=~/game.svg"]) == 2
    assert {path.name for path in tmp_path.iterdir()} == {"game.json", "games.jsonl", "game.svg"}


@pytest.mark.parametrize(("variant", "overrides"), [*SAMPLE, DRAFTING], ids=label)
def test_a_game_saved_at_any_move_goes_on_identically(variant, overrides, tmp_path):
    rules, path = se.load_rules(variant, **overrides), tmp_path / "game.json"
    batch = se.Batch(rules, 1)
    for step, game in enumerate(random_play(se.Game(rules, 4), seed=4)):
        if step % 7 == 0:
            batch.fill(game)
            for original in (game.clone(), game.view().sample(step), batch.game(0)):
                original.save(path)
                loaded = se.Game.load(path)
                assert everything(finished(loaded, 0)) == everything(finished(original, 0))


def test_a_game_keeps_which_chips_were_chosen_to_lock():
    rules, locks = se.load_rules("kids", claims="choose", line=3, sequences_to_win=6), set()
    for seed in range(6):
        for game in random_play(se.Game(rules, seed), seed=seed):
            last = game.history[-1][1] if game.history else None
            if game.phase == "lock" or (last and last.kind == "lock"):
                locks.add(game.phase == "lock")
                for original in (game.clone(), game.view().sample(seed)):
                    loaded = loads(dumps(original))
                    assert loaded.history == original.history
                    assert everything(finished(loaded, 0)) == everything(finished(original, 0))
    assert locks == {True, False}


def test_json_lines_holds_many_and_names_the_line_at_fault(tmp_path):
    path, games = tmp_path / "games.jsonl", kinds_of_game()
    save_games(path, games)
    assert list(map(everything, load_games(path))) == list(map(everything, games))
    with pytest.raises(TypeError):
        save_games(path, [games[0], None])
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(se.RecordError, match=r"line 5: the record is cut off after move \d+"):
        load_games(path)
    assert list(tmp_path.iterdir()) == [path]


GAME = midgame("kids", {}, moves=8)
TEXT = dumps(GAME, pretty=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_reads_after_another_program_has_saved_it(encoding, tmp_path):
    text = json.dumps(json.loads(TEXT), indent="\t", sort_keys=True).replace("\n", "\r\n")
    (tmp_path / "game.json").write_bytes(f"\r\n{text}\r\n\r\n".encode(encoding))
    assert everything(se.Game.load(tmp_path / "game.json")) == everything(GAME)


def another_legal_move(record):
    before = list(GAME.replay())[2]
    record["moves"][2] = next(t for t in map(str, before.legal_moves()) if t != record["moves"][2])


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (another_legal_move, "move 3: .* does not match its check"),
        (lambda record: record["moves"].insert(4, "pass"), "move 5: .*pass"),
        (lambda record: record["moves"].pop(), "move 8: it is missing"),
        (lambda record: record["start"].update(seed=1), "before the first move: its seed"),
        (lambda record: record["rules"].update(max_turns=99), "the rules: they were edited"),
        (lambda record: record["result"].update(winner=1), "after move 8: it has winner 1"),
        (lambda record: record.update(version=4), "version 4, which is newer.*upgrade"),
        (lambda record: record.pop("checks"), "lack the key 'checks'"),
    ],
)
def test_an_edited_record_is_refused_with_the_cause_and_the_move(edit, cause):
    record = json.loads(TEXT)
    edit(record)
    with pytest.raises(se.RecordError, match=cause):
        loads(json.dumps(record))


def test_a_record_cut_off_anywhere_is_refused():
    text = dumps(GAME)
    for size in range(1, len(text)):
        with pytest.raises(se.RecordError, match="cut off"):
            loads(text[:size])
    with pytest.raises(se.RecordError, match="cut off after move 3"):
        loads(text[: text.index(f'"{GAME.history[3][1]}"') + 3])


LINES = SAMPLES.read_bytes().splitlines() + NAMED_SAMPLES.read_bytes().splitlines()[1:]


def assert_refused_or_unchanged(content, line):
    try:
        game = loads(content)
    except se.RecordError:
        return
    assert everything(game) == everything(loads(line))


@settings(max_examples=400)
@given(st.sampled_from(LINES), st.data())
def test_damaged_bytes_are_refused_or_change_nothing(line, data):
    assert_refused_or_unchanged(data.draw(damaged(line)), line)


ODD_VALUES = [None, True, -1, 0, 1, 200, 2**70, 0.5, "", "fox", [], [[]], [0, "x"], {}, {"a1": 9}]


@settings(max_examples=500)
@given(st.sampled_from(LINES), st.data())
def test_any_value_in_any_place_is_refused_or_changes_nothing(line, data):
    record = holder = json.loads(line)
    while True:
        key = data.draw(
            st.sampled_from(list(holder) if type(holder) is dict else range(len(holder)))
        )
        if not (type(holder[key]) in (dict, list) and holder[key] and data.draw(st.integers(0, 4))):
            break
        holder = holder[key]
    holder[key] = data.draw(st.sampled_from(ODD_VALUES))
    assert_refused_or_unchanged(json.dumps(record), line)
