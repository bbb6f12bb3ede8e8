"""At a real table, in headless Chromium with a phone's screen."""

import pytest
from playwright.sync_api import expect
from web.browsing import PHONE, chips_on_page, fits_the_screen, lit_cells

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
    page.set_viewport_size(PHONE)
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
    pick(page, printed[0], printed[1], *printed[20:])
    page.tap("#keep")
    expect(page.locator(".variant[aria-pressed=true]")).to_contain_text("my-travel")
    rules = se.load_rules(lobby.save_folder / "my-travel.toml", claims="choose", first=1)
    assert [card for row in rules.board for card in row] == printed

    page.select_option("#colour-0", "red")
    page.tap("#begin")
    game, player = se.Game(rules, 4), GreedyBot(rules)
    pick(page, *game.hands[0])
    expect(page.locator("h1")).to_have_text("Your hand: 7 of 7")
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


def test_a_game_under_way_with_slips_a_turned_board_and_a_reload(page):
    begin(page, "classic")
    page.tap("#begin")
    pick(page, "J2", "7H", "7H", "7H")
    expect(page.locator("#message")).to_contain_text("7 of hearts appears 3 times")
    page.tap("#tab-chips")
    for cell in ("b3", "c3", "d3", "e3", "f3", "g3", "h8", "h8"):
        page.locator(f"#cell-{cell}").dispatch_event("click")
    page.select_option("#locked-0", label="c3 to g3")
    page.tap("#brush-1")
    for cell in ("b5", "c5", "d5", "f5", "g5"):
        page.tap(f"#cell-{cell}")
    page.once("dialog", lambda dialog: dialog.accept())  # to go on with three cards
    page.tap("#follow")
    best = page.inner_text("#best b").split()[-1]
    expect(page.locator(f"#cell-{best} .heat")).to_have_text("1")
    expect(page.locator("#assumed")).to_contain_text("its own card")
    assert "locked" not in page.get_attribute("#cell-b3", "title")

    page.dblclick("#cell-d6")
    expect(page.locator("h1")).to_have_text("What did you draw?")
    assert fits_the_screen(page, "[data-card='J1']")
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

    page.tap("#correct")
    page.tap("#cell-a2")
    expect(page.locator("#cell-a2 .chip")).to_be_visible()
    assert "locked" in page.get_attribute("#cell-g5", "title")
    page.tap("#undo")
    expect(page.locator(".prompt")).to_contain_text("Player 2 locked c5 to g5")
    assert "a2" not in chips_on_page(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
