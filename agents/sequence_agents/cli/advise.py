"""`sequence advise`: the best moves in one position, or all through a game at a real table."""

from __future__ import annotations

import argparse
import json
import warnings
from typing import TYPE_CHECKING

from sequence_agents.cli.rules_options import add_rules_options, rule_overrides
from sequence_env import load_rules
from sequence_env.errors import InputError

if TYPE_CHECKING:
    from sequence_agents.play.adviser import Adviser
    from sequence_agents.play.coach import Advice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    position = parser.add_argument_group("the position")
    position.add_argument(
        "--hand",
        nargs="+",
        action="extend",
        metavar="CARDS",
        help="your cards; without them you are asked, and the game is followed move by move",
    )
    position.add_argument(
        "--chips",
        nargs="*",
        action="append",
        default=[],
        metavar="CELLS",
        help="once for each team: yours first, then in the order of play",
    )
    position.add_argument(
        "--locked",
        nargs="+",
        action="append",
        default=[],
        metavar="ENDS",
        help="the two ends of a sequence inside a longer run; may be repeated",
    )
    position.add_argument(
        "--discards",
        nargs="*",
        action="extend",
        metavar="CARDS",
        help="all cards in the discard piles (default: each chip's own card)",
    )
    position.add_argument(
        "--others-hold",
        nargs="+",
        type=int,
        default=[],
        metavar="N",
        help="how many cards each other player has (default: a full hand)",
    )
    position.add_argument(
        "--draft", nargs="+", default=[], metavar="CARDS", help="the cards that lie face up"
    )
    position.add_argument(
        "--known",
        nargs="*",
        action="append",
        default=[],
        metavar="CARDS",
        help="once for each player, yours first: the cards taken from the draft and still held",
    )
    parser.add_argument("--follow", action="store_true", help="go on from --hand move by move")
    parser.add_argument(
        "--coach",
        metavar="BOT",
        help="any bot that values moves (default: champion, or search where no network fits)",
    )
    parser.add_argument("--top", type=int, default=5, metavar="N", help="moves shown (default: 5)")
    parser.add_argument("--json", action="store_true", help="print every move's value as JSON")
    add_rules_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from sequence_agents.play import coach, narration
    from sequence_agents.play.advice_terminal import follow, tell_assumptions
    from sequence_agents.play.adviser import Adviser
    from sequence_agents.play.menu import find_coach
    from sequence_agents.play.set_up import SetUp
    from sequence_agents.play.terminal import say, show_board, tell_advice

    following = arguments.follow or arguments.hand is None
    if arguments.json and following:
        raise InputError("--json is for one position: give --hand, and leave out --follow")
    if arguments.top < 1:
        raise InputError(f"--top must be at least 1, not {arguments.top}")
    # People lock what they like. That is our doing, so it earns the user no warning.
    warnings.filterwarnings("ignore", ".*, with claims auto, not choose$")
    overrides = {"claims": "choose"} | rule_overrides(arguments)
    rules = load_rules(arguments.variant or "classic", **overrides)
    set_up = SetUp(
        hand=[" ".join(arguments.hand)] if arguments.hand else [],
        chips=[" ".join(cells) for cells in arguments.chips],
        locked=[" ".join(ends) for ends in arguments.locked],
        discards=None if arguments.discards is None else [" ".join(arguments.discards)],
        others_hold=arguments.others_hold,
        draft=[" ".join(arguments.draft)],
        known=[" ".join(cards) for cards in arguments.known],
    )
    adviser = Adviser(rules, set_up)  # so that a slip is refused before anything is asked
    if adviser.stage == "over":
        raise InputError(f"the game is over. {narration.outcome(adviser.view, adviser.names)}")
    if arguments.hand and not adviser.view.hand:
        raise InputError("--hand names no card")
    if adviser.stage == "drew" and not following:
        raise InputError(f"name the {rules.draft} cards that lie face up with --draft")
    name, analyst = find_coach(arguments.coach, rules)
    if following:
        say(f"Sequence: {rules.name}. Your coach is {name}.")
        follow(rules, set_up, analyst, arguments.top)
        return
    advice = coach.assess(analyst, adviser.view)
    if arguments.json:
        print(json.dumps(_as_data(advice, adviser, name)))
        return
    show_board(adviser.view, adviser.names)
    say(f"Your hand ({rules.colours[0]}): {', '.join(adviser.view.hand)}. Your coach is {name}.")
    tell_advice(advice, arguments.top)
    tell_assumptions(adviser)


def _as_data(advice: Advice, adviser: Adviser, coach: str) -> dict[str, object]:
    ranks = advice.ranks().items()
    return {
        "move": str(advice.best),
        "win_chance": advice.win_chance,
        "moves": [{"move": str(m), "value": advice.value(m), "rank": rank} for m, rank in ranks],
        "unit": advice.unit,
        "coach": coach,
        "assumed": adviser.assumptions,
    }
