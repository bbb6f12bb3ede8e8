"""The page in headless Chromium, served from this process so that tests can see the hidden game."""

import io
import re
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from web.browsing import PHONE, chips_on_page, fits_the_screen, lit_cells, show_table, tap_again

import sequence_env as se
from sequence_agents.bots.analysis import Analysis
from sequence_agents.play.menu import Menu
from sequence_agents.play.narration import card_title
from sequence_env.moves import notation
from sequence_env.opponents import GreedyBot
from sequence_env.record import Record, RecordFile, Seat, dumps, save_games

KIDS = se.load_rules("kids")
pytestmark = pytest.mark.slow
WAITING_FOR_US = ".turn:is([data-stage=person], [data-stage=curtain], [data-stage=replay])"


def start(page, lobby):
    page.click("#start")
    return lobby.rooms[page.url.partition("game=")[2]]


def click_move(page, table, move):
    """Only the first turns are made with a pointer, which is much slower."""
    version = table.version
    click = page.click if table.game.turns < 4 else partial(page.dispatch_event, type="click")
    if move.card:
        click(f"#card-{table.game.view().hand.index(move.card)}")
    click(f"#cell-{move.cell}.lit" if move.cell else f"#{move.kind}")
    page.wait_for_selector(f'.turn:not([data-version="{version}"])')


@pytest.mark.parametrize(
    ("variant", "seats", "drawing"),
    [
        ("travel", ["random", "a person"], "by hand"),
        ("kids", ["a person", "a person", "greedy"], "automatic"),
    ],
)
def test_a_whole_game(variant, seats, drawing, page, lobby):
    page.goto("/")
    page.get_by_role("button", name=variant).click()
    page.select_option("#players", str(len(seats)))
    page.select_option("#drawing", label=drawing)
    for seat, who in enumerate(seats):
        page.select_option(f"#seat-{seat}", label=who)
    assert fits_the_screen(page, "#deal")
    page.click("#deal")
    expect(page.locator("h1")).to_have_text("The cut for deal")
    assert page.evaluate("scrollY") == 0
    cards_cut = page.locator(".cut figure").count()
    table = start(page, lobby)
    game, helper = table.game, GreedyBot(table.game.rules)
    assert (game.rules.name, game.rules.first) == (variant, "cut")
    assert cards_cut == sum(map(len, game.cut))
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    while page.locator(WAITING_FOR_US).get_attribute("data-stage") != "replay":
        if table.stage == "curtain":
            assert page.locator(".card").count() == 0
            page.click("#reveal")
            page.wait_for_selector(".card")
        click_move(page, table, helper.choose(game.view()))
    colours = game.rules.colours
    expect(page.locator("h1")).to_contain_text(f"won, playing {colours[game.winner]}")
    assert chips_on_page(page) == {cell: colours[team] for cell, team in game.chips.items()}
    assert page.locator(".bands .rim").count() == len(game.sequences)
    expect(page.locator("#chart")).to_be_visible()
    with page.expect_download() as download:
        page.click("#download")
    saved = RecordFile(download.value.path()).record(0)
    assert saved.game.history == game.history
    assert [seat.name for seat in saved.seats] == [who.removeprefix("a ") for who in seats]


def test_special_cards_are_explained_and_played(page, lobby):
    hands = [["fox", "dragon", "unicorn"], ["whale"]]
    game = se.Game.from_position(KIDS, chips={"f2": 1, "e5": 0}, hands=hands, deck=["lion"])
    table = show_table(page, lobby, game, "person", "greedy")
    prompt = page.locator(".prompt")
    page.click("#card-2")
    expect(prompt).to_contain_text("any open cell")
    assert len(lit_cells(page)) == 36
    page.click("#card-1")
    expect(prompt).to_contain_text("takes one chip of another team off")
    assert lit_cells(page) == ["f2"]
    page.click("#cell-e5")
    expect(page.locator("#message")).to_contain_text("your team's")
    page.tap("#card-1")
    assert lit_cells(page) == []
    page.click(".card.dead")
    expect(prompt).to_contain_text("The fox is dead")
    page.click("#dead")
    expect(page.get_by_role("button", name="lion", exact=True)).to_be_visible()
    click_move(page, table, next(move for move in game.legal_moves() if move.kind == "remove"))
    assert [str(move) for _, move in game.history[:2]] == ["dead fox", "dragon f2"]


def test_house_rules_are_shown_and_played(page, lobby):
    rules = se.load_rules("melbourne", free_spaces=False, breakable=True)
    line, draft = ["b2", "c2", "d2", "e2", "f2"], ["J2", "AH", "AD", "AC", "AS"]
    chips = dict.fromkeys(["e5", "f5", "e6"], 0) | dict.fromkeys(line, 1)
    game = se.Game.from_position(rules, chips, [(1, line)], [["J1"], ["2S"]], draft=draft)
    show_table(page, lobby, game, "person", "greedy")
    expect(page.locator(".heart")).to_have_count(4)
    assert "blocked" in page.get_attribute("#cell-a1", "title")
    assert "breaks" in page.text_content("#rules-text")
    page.click("#card-0")
    assert lit_cells(page) == line and "unless" not in page.inner_text(".prompt")
    page.click("#cell-d2")
    page.click("#coach")
    expect(page.locator("#take-0 .icon")).to_be_visible()
    assert page.locator(".bands .rim").count() == 0 and fits_the_screen(page, ".takes")
    page.click("#take-0")
    expect(page.locator(".known img")).to_have_count(2)
    shown = page.eval_on_selector_all(".draft img", "all => all.map(card => card.alt)")
    assert shown == list(map(card_title, game.draft)) and fits_the_screen(page, ".hand")
    page.click("#card-0")
    page.click("#cell-f6")
    expect(page.locator("h1")).to_contain_text("You won by covering the heart")
    page.goto(f"{page.url}&move=1")
    expect(page.locator("#verdict")).to_contain_text("Played: take the two-eyed jack")


def test_passing_and_forgetting_to_draw(page, lobby):
    rules = se.load_rules("kids", draw="manual")
    game = se.Game.from_position(rules, hands=[["dragon"], ["whale"]])
    show_table(page, lobby, game, "person", "greedy")
    expect(page.locator(".prompt")).to_contain_text("None of your cards can be played")
    page.click("#pass")
    expect(page.locator(".prompt")).to_contain_text("Choose a card")
    page.click("#card-0")
    page.click(".lit")
    page.click("#wait")
    expect(page.locator(".prompt")).to_contain_text("Last chance")
    page.click("#wait")
    expect(page.locator("#pass")).to_be_visible()
    assert game.hands[0] == []


def test_keyboard_coach_and_reload(page, lobby):
    game = se.Game.from_position(KIDS, chips={"b1": 0, "c1": 0}, hands=[["fox", "giraffe"], []])
    page.goto(f"#game={lobby.open_table(KIDS, ['person', 'greedy'], Record(game))}")
    expect(page.locator("#heading")).to_be_focused()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("Your turn")
    page.keyboard.press("c")
    expect(page.locator("#cell-d1 .heat")).to_have_text("1")
    expect(page.locator(".heat:visible")).to_have_count(4)
    page.keyboard.press("2")
    page.reload()
    expect(page.locator("#advice")).to_contain_text("giraffe on d1")
    assert lit_cells(page) == ["d1", "c4"]
    for key in ("2", "Tab", "ArrowRight", "ArrowUp", "ArrowUp", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("You won, playing blue!")


def luminances(page, clip):
    shades = np.asarray(Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB")) / 255
    linear = np.where(shades <= 0.04045, shades / 12.92, ((shades + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722] + 0.05


def assert_focus_stands_out(page):
    """As WCAG asks: an area as large as a frame of 2 pixels changes by 3 to 1 or more."""
    focused = page.evaluate_handle("document.activeElement")
    box = focused.bounding_box()
    clip = {key: value + (-9 if key in "xy" else 18) for key, value in box.items()}
    with_focus = luminances(page, clip)
    focused.evaluate("element => element.blur()")
    ratios = with_focus / luminances(page, clip)
    focused.focus()
    assert (np.maximum(ratios, 1 / ratios) >= 3).sum() >= 4 * (box["width"] + box["height"])


def test_a_whole_game_by_keyboard_with_locks_to_choose(page, lobby):
    page.set_viewport_size({"width": 1280, "height": 720})
    rules = se.load_rules("kids", claims="choose", draw="manual", line=3, sequences_to_win=2)
    hands = [["unicorn", "giraffe", "lion"], ["whale"]]
    game = se.Game.from_position(rules, chips={"b2": 0, "c2": 0, "e2": 0}, hands=hands)
    page.goto(f"#game={lobby.open_table(rules, ['person', 'random'], Record(game))}")
    helper, press = GreedyBot(rules), page.keyboard.press
    opening = [notation(rules).read(move) for move in ("unicorn d2", "lock c2 e2")]
    expect(page.locator("#heading")).to_be_focused()
    press("Tab")
    press("Enter")
    table = lobby.rooms[page.url.partition("game=")[2]]
    page.wait_for_selector("[data-stage=person]")
    while page.locator(WAITING_FOR_US).get_attribute("data-stage") != "replay":
        is_early, version = bool(opening), table.version
        expect(page.locator(".turn button:focus-visible")).to_be_visible()
        if is_early:
            assert_focus_stands_out(page)
        move = opening.pop(0) if opening else helper.choose(game.view())
        if move.card:
            press(str(game.view().hand.index(move.card) + 1))
        if move.card and move.cell:
            here = page.evaluate("document.activeElement.id")[5:]
            across, down = (ord(move.cell[part]) - ord(here[part]) for part in (0, 1))
            for key, count in {"Right": across, "Left": -across, "Down": down, "Up": -down}.items():
                for _ in range(count):
                    press(f"Arrow{key}")
            if is_early:
                assert_focus_stands_out(page)
        elif move.kind == "lock":
            while page.evaluate("document.activeElement.id") != f"lock-{move.cell}":
                press("Tab")
            press("Enter")
            assert (lit_cells(page)[0], lit_cells(page)[-1]) == (move.cell, move.last_cell)
            while page.evaluate("document.activeElement.id") != "lock":
                press("Tab")
        press("Enter")
        page.wait_for_selector(f'.turn:not([data-version="{version}"])')
    assert (0, ["c2", "d2", "e2"]) in game.sequences and game.is_over
    expect(page.locator("#heading")).to_be_focused()
    assert_focus_stands_out(page)


def test_a_shared_screen_shows_a_hand_only_to_whoever_lifts_the_curtain(page, lobby):
    rules = se.load_rules("kids", players=3)
    game = se.Game.from_position(rules, hands=[["unicorn", "unicorn"], ["fox"], ["lion"]])
    table = show_table(page, lobby, game, "person", "person", "person")
    page.click("#reveal")
    page.click("#card-0")
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    expect(other_tab.locator("#reveal")).to_be_visible()
    assert other_tab.locator(".card").count() == 0
    other_tab.click("#reveal")
    expect(other_tab.locator(".card")).to_have_count(2)

    page.bring_to_front()  # a tab behind another is drawn only once a second
    page.click("#cell-b1")
    expect(other_tab.locator("h1")).to_have_text("Player 2 is next")
    tap_again(page, page.locator("#reveal").bounding_box(), after=100)
    expect(page.locator("#message")).to_contain_text("too soon")
    assert table.stage == "curtain" and game.chips == {"b1": 0}
    page.click("#reveal")
    expect(page.locator(".card")).to_have_count(1)
    expect(other_tab.locator(".turn")).to_have_attribute("data-version", str(table.version))
    assert other_tab.locator(".card").count() == 0

    page.click("#resign")
    expect(page.locator("#question")).to_contain_text("ends the game for everyone")
    page.click("#cancel")
    page.click("#resign")
    page.click("#leave")
    expect(page.locator("h1")).to_have_text("Player 3 is next")
    assert not game.is_over and game.history[-1][1].card == "fox"
    expect(page.locator(".log li").first).to_contain_text("greedy played the fox")

    other_tab.bring_to_front()
    other_tab.goto("/")
    other_tab.get_by_role("button", name="Close 1. kids").click()
    other_tab.click("#close")
    expect(page.locator("#message")).to_contain_text("no longer open")
    expect(page.locator("h1")).to_have_text("New game")


@pytest.mark.parametrize("delay", [0, 1500])
def test_a_second_tap_on_the_curtain_loses_no_card(delay, page, lobby):
    rules = se.load_rules("kids", draw="manual")
    game = se.Game.from_position(rules, hands=[["fox"], ["lion"]])
    for move in ("fox f2", "wait", "lion e2"):
        game.play(move)
    show_table(page, lobby, game, "person", "person")
    page.route("**/reveal", lambda route: (page.evaluate(f"now += {delay}"), route.continue_()))
    box = page.locator("#reveal").bounding_box()
    box["x"] += box["width"] / 4
    tap_again(page, box, after=2000)
    expect(page.locator("#wait")).to_be_visible()
    middle = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
    assert page.evaluate("([x, y]) => document.elementFromPoint(x, y).id", middle) == "wait"
    tap_again(page, box, after=450)
    expect(page.locator("#message")).to_contain_text("too soon")
    assert game.phase == "late_draw"
    tap_again(page, box, after=600)
    expect(page.locator("h1")).to_have_text("Player 2 is next")


def test_a_hand_is_covered_again_whichever_way_its_screen_is_reached(page, lobby):
    page.goto("/")
    table = show_table(page, lobby, se.Game(KIDS, 0), "person", "person")

    def back():
        page.click("header nav a")
        page.wait_for_selector(".lobby")
        page.go_back()

    def listed():
        page.click("header nav a")
        page.click("#open a")

    for come_back in (back, listed, page.reload):  # a duplicated tab starts as a reloaded one does
        page.click("#reveal")
        expect(page.locator(".card")).to_have_count(3)
        come_back()
        expect(page.locator("#reveal")).to_be_visible()
        assert page.locator(".card").count() == 0

    page.click("#reveal")
    page.click("#resign")
    expect(page.locator("#question")).to_contain_text("Player 1, give this game up?")
    move = str(table.game.legal_moves()[0])
    address = f"api/games/{page.url.partition('game=')[2]}/move"
    page.request.post(address, data={"version": table.version, "move": move})  # as another tab
    expect(page.locator("#question")).to_be_hidden()
    assert not table.game.is_over


def test_the_coachs_best_lock_is_chosen_and_each_shows_its_value(page, lobby):
    class Fussy:
        def analyse(self, view):
            values = {move: 0.4 + 0.3 * (move.cell == "c2") for move in view.legal_moves()}
            return Analysis(values, 0.7, unit="chance")

    lobby.menu.factories["search"] = lambda rules, seed: Fussy()
    rules = se.load_rules("kids", claims="choose", line=3, sequences_to_win=2)
    game = se.Game.from_position(rules, {"b2": 0, "c2": 0, "e2": 0}, hands=[["unicorn"], ["fox"]])
    game.play("unicorn d2")
    show_table(page, lobby, game, "person", "greedy")
    page.click("#coach")
    expect(page.locator(".locks small")).to_have_text(["40.0%", "70.0%"])
    assert lit_cells(page) == ["c2", "d2", "e2"]
    page.click("#lock-b2")
    assert lit_cells(page) == ["b2", "c2", "d2"]


def test_twelve_players_fit_a_phone(page, lobby):
    page.goto("/")
    page.select_option("#players", "12")
    expect(page.locator(".seat")).to_have_count(12)
    page.evaluate("scrollTo(0, 0)")
    assert fits_the_screen(page, "#deal")
    page.click("#deal")
    assert fits_the_screen(page, "#start")
    game = se.Game.from_position(KIDS, hands=[["fox"], ["lion"]], discards=[["wolf"], ["wolf"]])
    show_table(page, lobby, game, "person", "person")
    expect(page.locator(".name")).to_have_text(["Player 1 1 in hand", "Player 2 1 in hand"])
    assert page.eval_on_selector_all(
        ".name", "all => all.every(n => n.scrollWidth <= n.clientWidth)"
    )


def test_the_lobby_on_a_phone_and_an_outage(page, lobby):
    page.goto("/")
    page.select_option("#players", "3")
    page.select_option("#seat-0", label="random")
    page.select_option("#seat-2", label="greedy")
    page.select_option("#claims", "choose")
    for variant in ("travel", "kids", "kids"):
        page.get_by_role("button", name=variant).click()
    expect(page.locator(".seat").last).to_contain_text(GreedyBot.about)
    expect(page.locator("#seat-0 option")).to_have_text(
        ["a person", "random", "greedy", "heuristic"]
    )
    page.click("#help-button")
    assert fits_the_screen(page, "#help-title") and page.evaluate("help.scrollTop") == 0
    page.keyboard.press("Escape")
    page.click("#deal")
    table = start(page, lobby)
    assert table.seats == ["random", "heuristic", "greedy"] and table.game.rules.claims == "choose"

    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    page.click("#pause")
    for tab in (page, other_tab):
        expect(tab.locator("h1")).to_contain_text("Paused")
    other_tab.close()
    made = len(table.game.history)
    page.click("#one-move")
    expect(page.locator(".log li")).to_have_count(made + 1)

    page.route("**/api/**", lambda route: route.abort())
    expect(page.locator("#outage")).to_be_visible()
    page.unroute("**/api/**")
    expect(page.locator("#outage")).to_be_hidden()
    assert page.inner_text("#message") == "" and len(table.game.history) == made + 1
    page.select_option("#pace", label="fastest")
    page.route("**/bot", lambda route: route.fulfill(status=500, body="failed"), times=1)
    page.click("#pause")
    expect(page.locator("h1")).to_contain_text("won")


def test_cards_are_named_in_words_and_the_score_stops_at_the_goal(page, lobby):
    rules = se.load_rules("travel", sequences_to_win=1)
    chips = dict.fromkeys(["b1", "c1", "d1", "a2", "a3", "a4"], 0) | {"h6": 1}
    game = se.Game.from_position(rules, chips=chips, hands=[["J2", "7H"], ["AS"]])
    show_table(page, lobby, game, "person", "greedy")
    for card, cell, cause in ((1, "a1", "shows 2 of spades; 7 of hearts"), (0, "h6", "covered")):
        page.click(f"#card-{card}")
        page.click(f"#cell-{cell}")
        expect(page.locator("#message")).to_contain_text(cause)
    page.click("#cell-a1")
    expect(page.locator("h1")).to_contain_text("You won")
    assert len(game.sequences) == 2
    expect(page.locator(".scored")).to_have_text("1 of 1")


def test_a_saved_game_goes_on_with_the_same_seats(page, lobby, played):
    game = played("kids", moves=3)
    page.goto(f"#game={lobby.open_table(KIDS, ['random', 'person'], Record(game))}")
    lobby.save_folder.touch()
    page.click("#save")
    expect(page.locator("#message")).to_contain_text("it is a file; start with another")
    lobby.save_folder.unlink()
    for _ in range(2):
        page.click("#save")
        expect(page.locator("#message")).to_contain_text("kids-1.json")
    page.goto("/")
    expect(page.locator("#saved li")).to_have_count(1)
    page.get_by_role("button", name="Open kids-1.json").click()
    expect(page.locator("#seat option")).to_have_text(["You", "Nobody"])
    assert cards_shown(page) == game.hands[1]
    page.click("#continue")
    expect(page.locator("h1")).to_have_text("Your turn")
    table = lobby.rooms[page.url.partition("game=")[2]]
    assert table.seats == ["random", "person"] and table.game.hands == game.hands

    game.save(lobby.save_folder / "released.json")
    page.goto("/")
    expect(page.locator("#open a")).to_contain_text(["3. kids", "2. kids-1.json", "1. kids"])
    page.set_input_files("#record", lobby.save_folder / "released.json")
    expect(page.locator("#seat-1")).to_have_value("person")
    assert cards_shown(page) == [] and page.locator(".coach").is_hidden()


def cards_shown(page):
    return page.eval_on_selector_all("#hands .pile img", "all => all.map(card => card.alt)")


def test_a_file_of_games_is_replayed(page, lobby, played, tmp_path):
    first, second = played("travel"), se.Game(KIDS, 1)
    while not second.is_over:
        second.play(second.legal_moves()[0])
    named = Record(second, [Seat("ppo"), Seat("<u>mine")])
    save_games(tmp_path / "games.jsonl", [first, named])
    (tmp_path / "bad.json").write_text("{}")
    page.goto("/")
    page.set_input_files("#record", tmp_path / "bad.json")
    expect(page.locator("#message")).to_contain_text("not a game record")
    page.set_input_files("#record", tmp_path / "games.jsonl")
    page.fill("#game", "1")
    expect(page.locator("#chart")).to_be_visible()  # a redraw, which must leave the typing alone
    page.keyboard.press("Enter")
    expect(page.locator(".name")).to_have_text(["ppo", "<u>mine"])
    for wrong in ("", "2", "0.5"):
        page.fill("#game", wrong)
        page.keyboard.press("Enter")
        expect(page.locator("#game")).to_have_value("1")
    assert page.locator(".cell").count() == 42
    page.click("#first")
    page.click("#next")
    expect(page.locator("#hands .pile img")).to_have_count(6)
    page.select_option("#seat", label="<u>mine")
    page.press("#seat", "ArrowRight")
    expect(page.locator("#progress")).to_have_text(f"2 / {len(second.history)}")
    page.reload()
    expect(page.locator("#progress")).to_have_text(f"2 / {len(second.history)}")
    assert cards_shown(page) == list(second.replay())[2].hands[1]

    page.select_option("#pace", label="fast")
    page.click("#autoplay")
    page.mouse.down()  # a slow click, with a move of the replay inside it
    page.wait_for_function("was => progress.textContent != was", arg=page.inner_text("#progress"))
    page.mouse.up()
    expect(page.locator("#autoplay")).to_have_attribute("aria-label", "Play")
    assert not page.inner_text("#progress").startswith(f"{len(second.history)} ")

    expect(page.locator("#chart .costly")).to_have_count(3)
    page.click("#costly-0")
    expect(page.locator(".chance span")).to_have_text("<u>mine's chance to win, as green")
    assert fits_the_screen(page, ".board") and fits_the_screen(page, "#verdict")
    step = int(page.inner_text("#progress").split()[0])
    expect(page.locator(".played")).to_have_id(f"cell-{second.history[step][1].cell}")
    expect(page.locator("#reading")).to_have_text(page.inner_text(".chance b"))
    expect(page.locator("#advice li").first).to_contain_text(re.compile("points|wins"))

    key = page.url.partition("game=")[2]
    page.goto("/")
    page.goto(f"#game={key}&number=0&move=5&seat=1&coach=heuristic")
    expect(page.locator(".chance span")).to_contain_text("Seat 1's chance")
    assert page.inner_text("#progress") == f"5 / {len(first.history)}"


def test_damaged_games_are_passed_over(page, played, tmp_path):
    whole = dumps(played("kids", moves=2))
    (tmp_path / "games.jsonl").write_text("\n".join([whole[:-9], whole] * 2), "utf-8")
    page.goto("/")
    page.set_input_files("#record", tmp_path / "games.jsonl")
    expect(page.locator("#game")).to_have_value("1")
    page.click("#later-game")
    expect(page.locator("#game")).to_have_value("3")
    expect(page.locator("#message")).to_contain_text("game 2: the record is cut off")


@pytest.mark.parametrize("secret", ["open-sesame"])
def test_the_page_works_behind_a_secret(page, lobby, secret):
    lobby.phone_link = f"http://127.0.0.1/{secret}/"
    assert page.goto("/").status == 403
    page.goto(f"/{secret}/#table")
    page.click("summary")
    page.wait_for_function("() => document.getElementById('phone-code').naturalWidth > 0")
    page.click("#play-here")
    page.click("#deal")
    expect(page.locator("h1")).to_have_text("The cut for deal")


def test_a_users_names_stay_text(page, lobby, awkward_variant):
    lobby.menu.variants |= Menu(str(awkward_variant)).variants
    page.goto("/")
    page.get_by_role("button", name="<img src=x onerror=alert(1)>").click()
    expect(page.locator(".seats")).to_contain_text("</svg><u>")
    page.click("#deal")
    start(page, lobby)
    page.wait_for_selector("[data-stage=person]")
    expect(page.locator("#cell-a1")).to_have_attribute("title", re.compile("a1, <b>x&amp"))
    assert page.locator("img[src=x], u, i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.wait_for_function("() => [...document.images].every(image => image.naturalWidth > 0)")


def test_the_command_serves_a_users_failing_bot(page, tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Mine:\n    def __init__(self, rules, seed): ...\n    def choose(self, view): 1 / 0\n"
    )
    words = "play --no-browser --port 0 --variant kids --rule first=0 --seats mine.py:Mine me"
    command = [sys.executable, "-m", "sequence_agents.cli", *words.split()]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(server.stdout.readline().split()[-1])
            page.click("#start")
            expect(page.locator(".notice")).to_contain_text("Mine failed with ZeroDivisionError")
            expect(page.locator("h1")).to_have_text("Your turn")
            expect(page.locator(".name")).to_have_text(["greedy", "You"])
        finally:
            server.terminate()
