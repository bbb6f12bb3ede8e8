"""Asking a bot about its stored games again, to see whether it still plays them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from sequence_agents.arena.plan import Fixture
from sequence_agents.arena.referee.asking import Asker, seat_plain_bots
from sequence_agents.arena.referee.failures import Failure
from sequence_env import Game, Rules, View

FAILED = -2  # in place of an action
_SECONDS = 5.0  # after which no further game is begun
_ROUNDS, _ENOUGH_ANSWERS = 8, 4000  # that must come out alike before a bot is called changed
_STRAYING = 0.15  # of the answers

Answers = dict[int, int]  # by the move's place in its game
# One that "varies" answers a position in two ways, and one that "strays" also misses many stored
# moves. One that "fails" makes no move at all.
Verdict = Literal["same", "changed", "varies", "strays", "fails"]


class Sample(NamedTuple):
    """A stored game.

    Attributes:
        bots: The place of each member among the job's entrants; None for those not to be asked.
        expected: Its actions. If they were not kept, every bot plays, and this is its length.
        may_reseed: Whether the global generators were seeded otherwise when it was played.
    """

    fixture: Fixture
    game: int
    bots: tuple[int | None, ...]
    expected: list[int]
    has_actions: bool = True
    may_reseed: bool = False


def judge(
    samples: Sequence[Sample],
    answer: Callable[[Sample, int], Answers],
    now: Callable[[], float],
    *,
    retries: bool,
) -> Verdict:
    """With `retries`, a bot that answers otherwise has changed only if it repeats those answers.

    `answer` takes a sample and the number of the attempt.
    """
    asked, end = list[tuple[Sample, Answers]](), now() + _SECONDS

    def misses() -> list[bool]:
        return [given != one.expected[at] for one, found in asked for at, given in found.items()]

    for sample in samples:
        asked.append((sample, answer(sample, 0)))
        if (now() > end and asked[1:]) or (not retries and any(misses())):
            break
    compared = 0
    for attempt in range(1, _ROUNDS + 1):
        is_silent = all(given == FAILED for _, found in asked for given in found.values())
        if not any(misses()) or not (is_silent or (retries and compared < _ENOUGH_ANSWERS)):
            break
        for sample, found in asked:
            for at, given in answer(sample, attempt).items():
                if found.get(at, FAILED) == FAILED:  # A failure may be a mishap.
                    found[at] = given
                elif given not in (FAILED, found[at]):
                    return "strays" if fmean(misses()) > _STRAYING else "varies"
                compared += 1
    return "same" if not any(misses()) else "fails" if is_silent else "changed"


def replay(rules: Rules, sample: Sample, askers: Sequence[Asker | None], attempt: int) -> Answers:
    """The bots' actions in the stored game's positions. The stored moves are made regardless.

    A network's sums can depend on the size of its batch, so each attempt takes another.
    """
    fixture, number, answers = sample.fixture, sample.game, Answers()
    if fault := seat_plain_bots(askers, fixture, number, reseed=attempt * sample.may_reseed):
        return _failed(answers, 0, fault[1])
    game, seating = Game(rules, fixture.deal_seed(number)), fixture.seating(number)
    waiting = defaultdict[Asker, dict[int, View]](dict)
    for at, action in enumerate(sample.expected):
        if (asker := askers[seating[game.to_move]]) and asker.bot.facts.is_plain:
            answers[at], failure, _ = asker.about(view := game.view(), "choose", 0, 0)
            if failure or (action == FAILED and not _is_legal(view, answers[at])):
                _failed(answers, at, failure)
                break
        elif asker:
            waiting[asker][at] = game.view()
        if action != FAILED:
            game.play(action)
    seed = int(fixture.move_seeds(range(number, number + 1))[0])
    for asker, views in waiting.items():
        places = list(views)
        for first in range(0, len(places), size := attempt or len(places)):
            part = places[first : first + size]
            seeds, deal = [seed + at for at in part], number // fixture.rotations
            actions, failures, _ = asker.choose(asker.rows([views[at] for at in part], seeds, deal))
            for row, at in enumerate(part):
                answers[at] = int(actions[row])
                if row in failures or not _is_legal(views[at], answers[at]):
                    _failed(answers, at, failures.get(row))
    return answers


def _failed(answers: Answers, at: int, failure: Failure | None) -> Answers:
    """A time-out says nothing about the bot."""
    answers[at] = FAILED
    if failure and failure.kind == "timeout":
        del answers[at]
    return answers


def _is_legal(view: View, action: int) -> bool:
    return 0 <= action < view.rules.action_count and bool(view.action_mask()[action])
