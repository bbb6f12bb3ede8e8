"""Reading the page, for the tests that drive a browser."""

import re

from sequence_env.record import Record

PHONE = {"width": 390, "height": 720}


def chips_on_page(page):
    labels = page.eval_on_selector_all(".cell:has(.chip)", "all => all.map(c => c.ariaLabel)")
    return {label.split(",")[0]: re.search(r"(\w+) chip", label)[1] for label in labels}


def lit_cells(page):
    return page.eval_on_selector_all(".lit", "all => all.map(cell => cell.id.slice(5))")


def show_table(page, lobby, game, *seats):
    """Open a table for the game, and get past the cut for deal."""
    key = lobby.open_table(game.rules, seats, Record(game))
    lobby.rooms[key].started = True
    page.goto(f"#game={key}")
    return lobby.rooms[key]


def tap_again(page, box, after):
    """Tap the middle of the box, so many milliseconds after the last tap."""
    page.evaluate(f"pause = {after}")
    page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.evaluate("pause = 2000")


def fits_the_screen(page, selector):
    """Whether the first such element can be seen whole, with no scrolling."""
    box, screen = page.locator(selector).first.bounding_box(), page.viewport_size
    return box["y"] >= 0 and box["y"] + box["height"] <= screen["height"]
