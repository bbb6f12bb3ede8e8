"""The page in headless Chromium, served from this process so that tests can see the hidden game."""

import os
import re
import shutil
import subprocess
import sys
import threading

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

import sequence_env as se
from sequence_agents.play.menu import Menu
from sequence_agents.web.server import listen, make_app
from sequence_env.opponents import GreedyBot
from sequence_env.record import save_games

KIDS = se.load_rules("kids")
PHONE = {"width": 360, "height": 700}
PATIENCE_MS = 30_000  # a bot may have to compile, on a busy machine
WAITING_FOR_US = ".turn:is([data-stage=person], [data-stage=curtain], [data-stage=replay])"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        stop = pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip
        stop("the page's tests need Chromium on PATH (on Debian: apt-get install chromium)")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def address(lobby):
    server = uvicorn.Server(uvicorn.Config(make_app(lobby), log_level="warning", ws="none"))
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = True
        thread.join()


@pytest.fixture
def page(browser, address):
    """Fails the test on a script error, or a request to anywhere but a server on this machine."""
    with browser.new_context(reduced_motion="reduce", base_url=address) as context:
        context.set_default_timeout(PATIENCE_MS)
        errors, requests = [], []
        context.on("weberror", lambda event: errors.append(event.error.message))
        context.on("request", lambda request: requests.append(request.url))
        yield context.new_page()
    assert errors == []
    assert all(url.startswith(("http://127.0.0.1:", "data:")) for url in requests)


def start(page, lobby):
    page.click("#start")
    return lobby.rooms[page.url.partition("game=")[2]]


def sit_down(page, lobby, game, *seats):
    page.goto(f"#game={lobby.open_table(game.rules, seats, game)}")
    return start(page, lobby)


def click_move(page, table, move):
    version = table.version
    if move.card:
        page.click(f"#card-{table.game.view().hand.index(move.card)}")
    page.click(f"#cell-{move.cell}.lit" if move.cell else f"#{move.kind}")
    page.wait_for_selector(f'.turn:not([data-version="{version}"])')


def chips_on_page(page):
    labels = page.eval_on_selector_all(".cell:has(.chip)", "all => all.map(c => c.ariaLabel)")
    return {label.split(",")[0]: re.search(r"(\w+) chip", label)[1] for label in labels}


def lit_cells(page):
    return page.eval_on_selector_all(".lit", "all => all.map(cell => cell.id.slice(5))")


@pytest.mark.parametrize(
    ("variant", "seats", "drawing"),
    [
        ("classic", ["a person", "random"], "automatic"),
        ("travel", ["random", "a person"], "by hand"),
        ("kids", ["a person", "a person", "greedy"], "automatic"),
    ],
)
def test_a_whole_game(variant, seats, drawing, page, lobby):
    page.set_viewport_size(PHONE)
    page.goto("/")
    page.get_by_role("button", name=variant).click()
    page.select_option("#players", str(len(seats)))
    page.select_option("#drawing", label=drawing)
    for seat, who in enumerate(seats):
        page.select_option(f"#seat-{seat}", label=who)
    page.click("#deal")
    expect(page.locator("h1")).to_have_text("The cut for deal")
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
    assert se.Game.load(download.value.path()).history == game.history


def test_special_cards_are_explained_and_played(page, lobby):
    hands = [["fox", "dragon", "unicorn"], ["whale"]]
    game = se.Game.from_position(KIDS, chips={"f2": 1, "e5": 0}, hands=hands, deck=["lion"])
    table = sit_down(page, lobby, game, "person", "greedy")
    prompt = page.locator(".prompt")
    page.click("#card-2")
    expect(prompt).to_contain_text("any open cell")
    assert len(lit_cells(page)) == 36
    page.click("#card-1")
    expect(prompt).to_contain_text("takes another team's chip off")
    assert lit_cells(page) == ["f2"]
    page.click("#cell-e5")
    expect(page.locator("#message")).to_contain_text("your team's")
    page.click(".card.dead")
    expect(prompt).to_contain_text("The fox is dead")
    page.click("#dead")
    expect(page.get_by_role("button", name="lion", exact=True)).to_be_visible()
    click_move(page, table, next(move for move in game.legal_moves() if move.kind == "remove"))
    assert [str(move) for _, move in game.history[:2]] == ["dead fox", "dragon f2"]


def test_passing_and_forgetting_to_draw(page, lobby):
    rules = se.load_rules("kids", draw="manual")
    game = se.Game.from_position(rules, hands=[["dragon"], ["whale"]])
    sit_down(page, lobby, game, "person", "greedy")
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
    page.goto(f"#game={lobby.open_table(KIDS, ['person', 'greedy'], game)}")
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


def test_stale_and_doubled_clicks_change_nothing(page, lobby):
    game = se.Game.from_position(KIDS, hands=[["unicorn", "unicorn"], ["dragon"]])
    sit_down(page, lobby, game, "person", "person")
    page.click("#reveal")
    page.click("#card-0")
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    other_tab.click("#card-0")
    page.dblclick("#cell-b1")
    expect(page.locator("#message")).to_contain_text("came twice")
    expect(page.locator("#reveal")).to_be_visible()
    other_tab.click("#cell-c1")
    expect(other_tab.locator("#message")).to_contain_text("changed nothing")
    expect(other_tab.locator("#reveal")).to_be_visible()
    assert game.chips == {"b1": 0}


def test_a_file_of_games_is_replayed(page, played, tmp_path):
    first, second = played("travel"), se.Game(KIDS, 1)
    while not second.is_over:
        second.play(second.legal_moves()[0])
    save_games(tmp_path / "games.jsonl", [first, second])
    (tmp_path / "bad.json").write_text("{}")
    page.goto("/")
    page.set_input_files("#record", tmp_path / "bad.json")
    expect(page.locator("#message")).to_contain_text("not a game record")
    page.set_input_files("#record", tmp_path / "games.jsonl")
    page.fill("#game", "1")
    page.keyboard.press("Enter")
    expect(page.locator(".cell")).to_have_count(42)
    page.click("#first")
    page.click("#next")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#hands .pile img")).to_have_count(6)
    page.select_option("#seat", label="Seat 1")
    page.reload()
    expect(page.locator("#progress")).to_have_text(f"2 / {len(second.history)}")
    shown = page.eval_on_selector_all("#hands .pile img", "all => all.map(card => card.alt)")
    assert shown == list(second.replay())[2].hands[1]
    expect(page.locator("#chart .costly")).to_have_count(3)
    page.click("#costly-0")
    expect(page.locator("#advice")).to_be_visible()


def test_a_users_names_stay_text(page, lobby, awkward_variant):
    lobby.menu.variants |= Menu(str(awkward_variant)).variants
    page.set_viewport_size(PHONE)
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
        finally:
            server.terminate()
