"""Reading the page, for the tests that drive a browser."""

import re

PHONE = {"width": 360, "height": 700}


def chips_on_page(page):
    labels = page.eval_on_selector_all(".cell:has(.chip)", "all => all.map(c => c.ariaLabel)")
    return {label.split(",")[0]: re.search(r"(\w+) chip", label)[1] for label in labels}


def lit_cells(page):
    return page.eval_on_selector_all(".lit", "all => all.map(cell => cell.id.slice(5))")


def fits_the_screen(page, selector):
    """Whether the first such element can be seen whole, with no scrolling."""
    box, screen = page.locator(selector).first.bounding_box(), page.viewport_size
    return box["y"] >= 0 and box["y"] + box["height"] <= screen["height"]
