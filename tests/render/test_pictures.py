import copy
import io
import re
import weakref
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import sequence_env as se
from sequence_agents.cli import main
from sequence_env.record import save_games
from sequence_env.render import Renderer, raster, save_picture, to_pixels, to_svg, to_text
from sequence_env.render.cards import hand_card, tile
from sequence_env.render.chips import chip, team_colours
from sequence_env.render.raster import _png

KIDS = se.load_rules("kids")


def texts(svg):
    return "\n".join(ElementTree.fromstring(svg).itertext())


@pytest.mark.parametrize("variant", se.builtin_variants())
def test_every_frame_of_a_game_has_one_size_and_shows_its_move(variant, played):
    draw = "auto" if se.load_rules(variant).draft else "manual"
    frames = [to_pixels(state) for state in played(variant, moves=12, draw=draw).replay()]
    assert {(frame.shape, frame.dtype) for frame in frames} == {(frames[0].shape, np.dtype("u1"))}
    assert frames[0].shape[2] == 3
    assert len({frame.tobytes() for frame in frames}) == len(frames)
    assert to_pixels(played(variant)).shape == frames[0].shape


def test_the_pixels_are_the_svg(played):
    game = played("kids")
    whole = np.array(Image.open(io.BytesIO(_png(to_svg(game)))).convert("RGB"), int)
    assert (abs(whole - to_pixels(game)).max(axis=2) > 100).mean() < 0.02


@pytest.mark.parametrize("draw", [to_svg, to_text, lambda state, seat: to_pixels(state, seat).data])
def test_a_picture_tells_nothing_of_other_hands(draw, played):
    view = played("classic", moves=9).view(0)
    assert draw(view, None) == draw(view.sample(1), 0) == draw(view.sample(2), 0)
    assert draw(view.sample(1), "all") != draw(view.sample(2), "all")
    with pytest.raises(ValueError, match="only the hand of seat 0"):
        draw(view, 1)


def test_games_and_views_show_themselves_in_notebooks():
    game = se.Game.from_position(KIDS, hands=[["unicorn"], ["dragon"]])
    assert "unicorn" in texts(game._repr_svg_()) and "dragon" not in game._repr_svg_()
    assert "dragon" in texts(game.view(1)._repr_svg_())


def test_each_animal_has_a_picture_of_its_own():
    pictures = [re.sub("<text.*?</text>|<rect.*?/>", "", tile(KIDS, card)) for card in KIDS.cards]
    assert len(set(pictures)) == 21
    assert all(len(re.findall("<(path|circle|ellipse)", picture)) >= 5 for picture in pictures)
    classic = se.load_rules("classic")
    assert len({hand_card(classic, card) for card in classic.cards}) == 50


def test_teams_differ_without_colour_and_locked_chips_from_loose_ones():
    grey = (128, 128, 128)
    assert len({chip(team, grey, locked) for team in range(4) for locked in (False, True)}) == 8


def test_the_text_board_marks_chips_sequences_and_the_last_move():
    game = se.Game.from_position(KIDS, chips={"b1": 0, "c1": 0, "a2": 1}, hands=[["giraffe"], []])
    game.play("giraffe d1")
    plain = to_text(game, colour=False)
    assert re.search(r"\[●tiger *\]\[●kangaroo\]>●giraffe *\]", plain)
    assert " ■hippo" in plain and plain.endswith("blue wins")
    assert max(map(len, plain.splitlines())) <= 80
    coloured = to_text(game, colour=True)
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == plain != coloured


@pytest.mark.parametrize(
    ("terminal", "variable", "coloured"),
    [(False, "", False), (True, "", True), (True, "NO_COLOR", False), (False, "FORCE_COLOR", True)],
)
def test_text_has_colour_only_for_a_terminal(terminal, variable, coloured, monkeypatch):
    monkeypatch.setattr("os.environ", {"TERM_PROGRAM": "any", variable: "1"})
    monkeypatch.setattr("sys.stdout", SimpleNamespace(isatty=lambda: terminal))
    game = se.Game(KIDS, 0)
    assert to_text(game) == Renderer("ansi").render(game) == to_text(game, colour=coloured)


def test_the_score_stops_at_the_sequences_needed():
    chips = dict.fromkeys(["b1", "c1", "d2", "d3", "d4"], 0)
    game = se.Game.from_position(KIDS, chips=chips, hands=[["giraffe"], []])
    game.play("giraffe d1")
    assert len(game.sequences) == 2
    assert "sequences 1 of 1" in to_text(game) and "1 of 1" in texts(to_svg(game))


def test_a_choice_of_what_locks_is_shown():
    rules = se.load_rules("kids", claims="choose", sequences_to_win=2)
    game = se.Game.from_position(
        rules, dict.fromkeys(["b1", "c1", "e1"], 0), hands=[["giraffe"], []]
    )
    game.play("giraffe d1")
    assert to_text(game).endswith("to choose what locks") and "what locks" in texts(to_svg(game))
    game.play("lock b1 e1")
    assert re.search(r"\*\* +\[●tiger *\]\[●kangaroo\]>●giraffe *\]\[●wolf", to_text(game))


def test_a_gif_shows_every_move_and_holds_only_a_few_frames(played, tmp_path, monkeypatch):
    game, drawn, alive = played("kids", moves=10), [], []

    def watched(*arguments, draw=raster._image):
        alive.append((sum(image() is not None for image in drawn), partial_size()))
        drawn.append(weakref.ref(image := draw(*arguments)))
        return image

    def partial_size():
        return sum(path.stat().st_size for path in tmp_path.iterdir())

    monkeypatch.setattr(raster, "_image", watched)
    save_picture(game, tmp_path / "game.gif", 0, seconds_per_move=0.5)
    assert max(count for count, _ in alive) <= 3 and alive[-1][1] > partial_size() / 2
    with Image.open(tmp_path / "game.gif") as gif:
        assert (gif.n_frames, gif.info["loop"], gif.info["duration"]) == (11, 0, 500)
        for number, state in enumerate(game.replay()):
            gif.seek(number)
            assert abs(np.array(gif.convert("RGB"), int) - to_pixels(state, 0)).max() < 70
        assert gif.info["duration"] == 3000


def test_a_users_names_stay_text(awkward_variant, played):
    game = played(awkward_variant)
    shown = texts(to_svg(game, "all"))
    assert all(name in shown for name in ("<img src=x", "</svg><u>", "<b>x&amp", "brûlée"))
    assert len(set(team_colours(game.rules))) == 4
    assert to_pixels(game).shape == to_pixels(next(game.replay())).shape


def test_human_mode_prints_where_there_is_no_screen(capsys):
    import matplotlib

    matplotlib.use("agg")
    renderer = Renderer("human")
    assert renderer.render(se.Game(KIDS, 0), 0) is None
    assert "kangaroo" in capsys.readouterr().out
    assert copy.deepcopy(renderer).mode == "human"
    renderer.close()
    with pytest.raises(ValueError, match="did you mean 'rgb_array'"):
        Renderer("rgb")


@pytest.fixture
def record(tmp_path, monkeypatch, played):
    monkeypatch.chdir(tmp_path)
    game = played("kids", moves=6)
    game.save("game.json")
    return game


def test_replay_writes_each_format(record, tmp_path, capsys):
    for name in ("a.svg", "a.PNG", "a.gif"):
        assert main(["replay", "game.json", "--out", name, "--seat", "1"]) == 0
    assert (tmp_path / "a.svg").read_text("utf-8") == to_svg(record, 1)
    with Image.open("a.PNG") as png, Image.open("a.gif") as gif:
        assert np.array_equal(png, to_pixels(record, 1))
        assert gif.n_frames == 7
    assert main(["replay", "game.json", "--out", "a.svg", "--move", "2", "--force"]) == 0
    assert (tmp_path / "a.svg").read_text("utf-8") == to_svg(list(record.replay())[2], 0)


def test_replay_prints_one_game_of_many(record, played, capsys):
    save_games("many.jsonl", [played("travel", moves=1), record])
    assert main(["replay", "many.jsonl", "--game", "1", "--seat", "all"]) == 0
    assert capsys.readouterr().out == to_text(record, "all", colour=False) + "\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("missing.json", "No such file or directory: 'missing.json'"),
        ("kept.png", "not a game record"),
        ("game.json --out a.jpg", ".svg, .png or .gif"),
        ("game.json --out kept.png", "--force"),
        ("game.json --out nowhere/a.png", "no folder nowhere"),
        ("game.json --seat 2", "from 0 to 1"),
        ("game.json --seat left", "--seat takes"),
        ("game.json --move 7", "from 0 to 6"),
        ("game.json --game 1", "no game 1"),
        ("game.json --out a.gif --seconds nan", "seconds per move"),
    ],
)
def test_replay_refuses_bad_input(words, cause, record, tmp_path, capsys):
    (tmp_path / "kept.png").write_text("mine")
    assert main(["replay", *words.split()]) == 2
    assert cause in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["game.json", "kept.png"]
    assert (tmp_path / "kept.png").read_text() == "mine"
