"""At a real table, in headless Chromium with a phone's screen."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from web.browsing import PHONE, chips_on_page, fits_the_screen, lit_cells, tap_again

import sequence_env as se
from sequence_env.opponents import GreedyBot

pytestmark = pytest.mark.slow


def pick(page, *cards):
    """Without a pointer, which is much faster, and is never taken for a second tap."""
    for card in cards:
        page.locator(f"[data-card='{card}']").dispatch_event("click")


def enter(page, selector):
    made = page.get_attribute(".turn", "data-entries")
    page.locator(selector).dispatch_event("click")
    page.wait_for_selector(f".turn:not([data-entries='{made}'])")


def begin(page, variant):
    page.goto("/")
    page.tap("#real-table")
    page.get_by_role("button", name=variant).tap()


def test_a_printed_board_is_entered_and_a_whole_game_followed_on_it(page, lobby):
    begin(page, "travel")
    page.tap("#enter-board")
    printed = sorted(se.load_rules("travel").board_cards)
    pick(page, "AS")
    page.tap("#undo")
    pick(page, printed[1], printed[0], *printed[2:20])
    page.reload()
    assert fits_the_screen(page, "[data-card='AC']") and fits_the_screen(page, ".board")
    page.tap("#cell-a1")
    pick(page, printed[0])
    page.tap("#undo")
    assert "not entered" not in page.get_attribute("#cell-a1", "title")
    expect(page.locator(".note")).to_contain_text("20 of 48")
    pick(page, *printed[20:])
    page.tap("#keep")
    page.get_by_role("link", name="Mend or remove").tap()
    page.tap("#cell-a1")
    pick(page, printed[0], printed[1])
    page.tap("#keep")
    expect(page.locator(".variant[aria-pressed=true]")).to_contain_text("my-travel")
    rules = se.load_rules(lobby.save_folder / "my-travel.toml", claims="choose", first=1)
    assert [card for row in rules.board for card in row] == printed

    page.select_option("#colour-0", "red")
    page.tap("#begin")
    game, player = se.Game(rules, 4), GreedyBot(rules)
    pick(page, *game.hands[0])
    expect(page.locator("h1")).to_have_text("Your hand: 7 of 7")
    assert fits_the_screen(page, "#follow") and fits_the_screen(page, "#to-move")
    page.select_option("#to-move", "1")
    page.tap("#follow")
    expect(page.locator("h1")).to_have_text("Player 2's move")
    while not game.is_over:
        seat, move = game.to_move, player.choose(game.view())
        if seat == 0 and game.turns == 1:
            expect(page.locator("#best")).to_contain_text("Your chance")
            assert fits_the_screen(page, ".hand") and fits_the_screen(page, ".board")
        if move.kind == "lock":
            page.tap(f"#lock-{move.cell}")
        elif move.kind == "dead":
            page.tap("#dead" if seat else ".card.dead")
        elif move.kind == "wild":
            page.locator("#wild" if seat else ".card[aria-label='two-eyed jack']").first.tap()
        others_dead = move.kind == "dead" and seat
        button = f"[data-card='{move.card}']" if others_dead else f"#{move.kind}"
        enter(page, f"#cell-{move.cell}" if move.card and move.cell else button)
        game.play(move)
        if page.get_attribute(".turn", "data-stage") == "drew":
            enter(page, f"[data-card='{game.hands[0][-1]}']")
    expect(page.locator("h1")).to_contain_text("won")
    assert chips_on_page(page) == {cell: ["red", "green"][t] for cell, t in game.chips.items()}

    page.goto("#board=my-travel")
    page.tap("#remove")
    page.tap("#delete")
    expect(page.locator(".variant")).to_have_count(len(se.builtin_variants()))
    assert not list(lobby.save_folder.iterdir())


def test_a_game_under_way_with_slips_a_turned_board_and_a_reload(page):
    begin(page, "classic")
    page.tap("#begin")
    pick(page, "J2", "7H", "7H", "7H")
    expect(page.locator("#message")).to_contain_text("cannot be another 7 of hearts")
    page.tap("#tab-chips")
    for cell in ("b3", "c3", "d3", "e3", "f3", "g3", "h8", "h8"):
        page.locator(f"#cell-{cell}").dispatch_event("click")
    page.select_option("#locked-0", label="c3 to g3")
    page.tap("#brush-1")
    for cell in ("b5", "c5", "d5", "f5", "g5"):
        page.tap(f"#cell-{cell}")
    page.tap("#follow")
    page.tap("#go-on")  # with three cards
    best = page.inner_text("#best b").split()[-1]
    expect(page.locator(f"#cell-{best} .heat")).to_have_text("1")
    expect(page.locator("#assumed")).to_contain_text("11 of the discards are guessed")
    assert "locked" not in page.get_attribute("#cell-b3", "title")

    page.goto("#table")
    page.tap("#begin")
    page.tap("#cancel")
    page.tap("#back-to-table")
    box = page.locator("#cell-d6").bounding_box()
    page.tap("#cell-d6")
    expect(page.locator("h1")).to_have_text("What did you draw?")
    tap_again(page, box, after=450)
    expect(page.locator("#message")).to_contain_text("too soon")
    assert fits_the_screen(page, "#deck")
    page.keyboard.press("u")
    expect(page.locator("h1")).to_have_text("Your move")
    for selector in ("#cell-i5", "[data-card='AS']", "#cell-e5"):
        enter(page, selector)
    page.tap("#turn-board")
    page.reload()
    expect(page.locator("h1")).to_have_text("Player 2's sequence")
    a1, j1, a10 = (page.locator(f"#cell-{name}").bounding_box() for name in ("a1", "j1", "a10"))
    assert a1["x"] == j1["x"] > a10["x"] and a1["y"] == a10["y"] < j1["y"]
    page.tap("#cell-g5")
    assert sorted(lit_cells(page)) == ["c5", "d5", "e5", "f5", "g5"]
    enter(page, "#lock")

    deck = page.inner_text("#subtitle")
    page.tap("#correct")
    for selector in ("#cell-i5", "#cell-i6"):  # the jack's chip is moved
        enter(page, selector)
    assert "i6" in chips_on_page(page) and page.inner_text("#subtitle") == deck
    assert "locked" in page.get_attribute("#cell-g5", "title")
    page.tap("#follow")
    page.tap("#go-on")
    enter(page, "#undo")
    assert not {"i5", "i6"} & chips_on_page(page).keys()
    for _ in range(2):
        enter(page, "#undo")
    expect(page.locator("h1")).to_have_text("Player 2's sequence")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_the_real_deck_runs_out_first(page):
    begin(page, "travel")
    page.tap("#begin")
    pick(page, "2S", "3S", "4S", "5S", "6S", "7S", "8S")
    expect(page.locator("h1")).to_have_text("Your hand: 7 of 7")
    page.tap("#follow")
    enter(page, "#cell-a1")
    enter(page, "#deck")
    page.select_option("#holds-1", "6")
    page.tap("#follow")
    for selector in ("#cell-h6", "#cell-b1"):
        enter(page, selector)
    expect(page.locator("h1")).to_have_text("Player 2's move")
    expect(page.locator(".name")).to_have_text(["You 5 in hand", "Player 2 5 in hand"])
    assert page.inner_text("#subtitle") == "travel · deck 0"


def test_a_draft_is_followed_and_corrected(page):
    begin(page, "melbourne")
    page.tap("#begin")
    pick(page, "2S", "3S", "4S", "5S", "6S", "7S")
    expect(page.locator("h1")).to_have_text("Your hand: 6 of 6")
    page.tap("#follow")
    expect(page.locator("h1")).to_have_text("What was turned up?")
    pick(page, "J2", "AH", "AD", "AC", "AS")
    expect(page.locator("h1")).to_have_text("Your move")
    enter(page, "#cell-b1")
    expect(page.locator("#best")).to_contain_text("take the two-eyed jack")
    assert fits_the_screen(page, ".takes")
    for selector in ("#take-0", "[data-card=KS]", "#cell-j3", "#take-0", "[data-card=KH]"):
        enter(page, selector)
    page.tap("#correct")
    page.tap("#tab-draft")
    page.select_option("#taker", label="Player 2 took")
    enter(page, "[data-card='9D']")
    page.tap("#follow")
    known = page.eval_on_selector_all(".known img", "all => all.map(card => card.alt)")
    assert known == ["two-eyed jack", "ace of hearts", "9 of diamonds"]
    assert fits_the_screen(page, ".hand") and page.inner_text("#subtitle").endswith("deck 85")


def test_an_entry_that_no_longer_fits_is_dropped_only_on_request(page):
    begin(page, "kids")
    page.tap("#begin")
    enter(page, "[data-card=fox]")
    stored = "JSON.parse(localStorage['real table 2'])"
    spoil = "{...%s, entries: ['fix hand + fox', 'lion b1']}" % stored  # noqa: UP031
    page.evaluate(f"localStorage['real table 2'] = JSON.stringify({spoil})")
    page.reload()
    page.tap("#cancel")
    page.tap("#back-to-table")
    assert len(page.evaluate(stored)["entries"]) == 2
    page.tap("#go-back")
    expect(page.locator("h1")).to_have_text("Your hand: 1 of 3")


def test_a_game_that_was_stored_in_format_1_goes_on(page):
    stored = (Path(__file__).parents[1] / "data" / "real-table-1.json").read_text("utf-8")
    page.goto("/")
    page.evaluate("stored => localStorage['real table 1'] = stored", stored)
    page.goto("#advice")
    expect(page.locator("h1")).to_have_text("Player 2's move")
    assert chips_on_page(page) == {"b1": "red", "c1": "red", "d6": "red", "c3": "green"}
    assert page.inner_text("#subtitle") == "classic · deck 85"
    expect(page.locator(".hand .card")).to_have_count(7)
