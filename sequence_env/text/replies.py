"""Finding the one move that a reply gives as its answer.

A refusal costs a retry, but a wrong move costs the result. So a move counts only where the reply
states it as its own, and whatever casts doubt on that refuses the reply.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from sequence_env.errors import IllegalMove, UnreadableMove
from sequence_env.moves import Move, notation
from sequence_env.position.illegal_moves import explain_illegal
from sequence_env.position.seat_state import SeatState
from sequence_env.text.marks import ANSWER, labelled
from sequence_env.text.phrases import CELL, MARKUP, Phrase, Phrases, phrases

MAX_REPLY = 500_000  # characters, thinking included
FORM = "Final answer: MOVE"
_NEAR = 300  # characters of a sentence that are looked at, on either side of a move
_MOST_ANSWERS, _MOST_STATEMENTS = 100, 2000


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.MULTILINE)


_SO = r"(?:(?:so|therefore|thus|hence|ok|okay|well|now|first|finally|here is|here's)\b[,:]? ?){0,3}"
_BEGINNING = rf"(?:^|(?<=[.!?] )){MARKUP}{{0,8}}+{_SO}"
_COLON = rf"{MARKUP}{{0,4}}?(?:[:=→]|[-\u2013\u2014] |$)"  # or the end of a heading
# What may stand before an answer.
_LABEL = _pattern(rf"{_BEGINNING}{ANSWER}{_COLON}|\bfinal (?:answer|move)(?:{_COLON}| is\b)")
_STATEMENT = _pattern(
    r"\b(?:I(?:'ll|'d|'m| will| shall| would| am| must)?|let's)"
    r"(?: (?:now|therefore|going to|like to|want to|have to|(?:choose|decide|decided) to)){0,2}"
    r"(?= (?:play|pla?c|put|use|choose|pick|select|go |cover|remove|lock|pass|draw|wait|exchange"
    r"|discard|swap|trade|turn in|tak[ei]|draft))"
    rf"|\b(?:my|the)(?: best)? (?:move|answer|choice)(?:{_COLON}| is\b)"
)
_SENTENCE = _pattern(rf"(?:^|(?<=[.!?] ))(?!```\w*$)(?=.{{0,40}}\w){_SO}")
_SENTENCE_END = _pattern(r"[.!?]+(?=[\W_]|$)|$")
# Before a statement, in its sentence: it is supposed, denied or put off.
_SUPPOSED = _pattern(
    r"\b(?:if|unless|suppose|say|assume|imagine|whether|maybe|perhaps|next|later|afterwards?|then"
    r"|last|earlier|usually|normally|otherwise|alternatively|option|example|wish|they|opponent)\b"
    r"|(?:\b(?:should|shall|can|could|when|after|before|once|not|doubt)\b|n't)[^,;:]*$"
)
# After a move, in its sentence.
_GOES_ON = _pattern(
    r"[^\w\n]*$|[*_`\"')\]$ ]*[^\w *`\"')\]$]"
    r"|\W*(?:because|since|as|so|to|with|and|then|for|which|it is)\b"
    r"|\W*(?:is|looks|seems) (?:the |my )?(?:best|strongest|move|choice|answer)\b"
    r"(?: (?:move|choice|play|here|now))*+(?! (?!because|since|as\b)\w)"
)
_UNDECIDED = _pattern(
    rf"\W*(?:(?:only |on my |in the )?(?:or|vs|versus|if|unless|next|later)\b"
    rf"|(?:and (?:\w+ )?)?{CELL})"
)
_REASON = _pattern(r"\b(?:because|since|as(?! a rule)|so|to)\b|\(I\b")
_POOR = r"weak\w*|poor|bad|worse|risky|wastes?|tempting|possible|option|illegal|[wc]ould|might"
_DOUBT = _pattern(
    rf"\b(?:{_POOR}|but|(?:al)?though|however|(?:is|does|will) not"
    r"|as a rule|usually|normally|for (?:the |my )?(?:opponent|them))\b|n't|\?"
)
_CONDEMNED = _pattern(r"\b(?:is|be) a (?:mistake|blunder|trap)\b")
_OBJECTION = _pattern(r"(?:^|[.!?] )\W{0,4}(?:but|however|yet)\b")  # as a sentence of its own
# Around another move: it is only compared, or planned for later.
_ASIDE_BEFORE = _pattern(
    r"\b(?:than|instead of|not|over|unlike|next|later|then|if|they|opponent|keep|because|since)\b"
)
_ASIDE_AFTER = _pattern(rf"\b(?:{_POOR}|next|later)\b")
_PREFERRED = _pattern(r"\W*(?:(?:is|looks|seems|\w+ be)(?: \w+)? (?:better|stronger|best)|wins)\b")
_TAKEN_BACK = _pattern(
    r"(?:^|[.!?,;(\u2014-] ?|\bbut )[*_]{0,2}(?:actually|wait(?! for)|hm+|oops|sorry|no(?=[,.!]))\b"
    r"|\b(?:correction|second thought|scratch that|never ?mind|my mind|then again|or rather"
    r"|I meant?|my mistake|reconsider|instead(?! of)|(?:that|this|it)(?:'s| is| was) (?:illegal"
    r"|not legal|wrong|bad|a mistake|a blunder|covered|taken|occupied))\b"
)


class _Rank(IntEnum):
    PROSE = 0  # "I play 7H d6", or the move alone at the reply's start or end
    MARKED = 1  # "Move: 7H d6"
    FINAL = 2  # "Final answer: 7H d6"


class _Answer(NamedTuple):
    start: int
    rank: _Rank
    phrase: Phrase | None  # where a label is followed by no clear move


def read_move(view: SeatState, reply: str) -> Move:
    """The move of `View.read_move`."""
    if not isinstance(reply, str):
        raise TypeError(f"a reply is text, not {type(reply).__name__}")
    legal = view.legal_moves()
    if not legal:
        cause = "the game is over" if view.is_over else f"it is the turn of seat {view.to_move}"
        raise IllegalMove(f"no move can be made now: {cause}")
    if len(reply) > MAX_REPLY:
        raise _refusal(f"is longer than {MAX_REPLY:,} characters")
    written = _chosen(labelled(reply), phrases(view.rules, view.phase))
    move = notation(view.rules).read(written)
    for choice in legal:
        if choice.action == move.action and move.last_cell in (None, choice.last_cell):
            return choice
    raise IllegalMove(explain_illegal(view, move))


def _refusal(cause: str) -> UnreadableMove:
    advice = f"end it with the line '{FORM}', with one legal move in place of MOVE"
    return UnreadableMove(f"the reply {cause}; {advice}")


def _chosen(text: str, moves: Phrases) -> str:
    """The answers of the highest rank, and all that follow them, must agree."""
    answers = sorted(_answers(text, moves), key=lambda answer: answer.start)
    rank = max((answer.rank for answer in answers), default=_Rank.PROSE)
    highest = [answer for answer in answers if answer.rank == rank]
    if not highest or not any(a.phrase and a.start >= highest[-1].start for a in answers):
        raise _refusal("gives no clear move as its answer")
    first = next((answer for answer in highest if answer.phrase), highest[-1])
    answers = [answer for answer in answers if answer.phrase and answer.start >= first.start]
    given = [answer.phrase for answer in answers if answer.phrase]
    move, end = given[0].move, given[-1].end
    is_marked = any(answer.rank for answer in answers)
    rivals = [other for other in moves.within(text, end) if _is_rival(text, other, end, is_marked)]
    for other in (*given, *rivals):
        if other.move != move:
            raise _refusal(f"gives both '{move}' and '{other.move}'")
    if _TAKEN_BACK.search(text, end) or (not is_marked and _OBJECTION.search(text, end)):
        raise _refusal(f"seems to take '{move}' back")
    return move


def _answers(text: str, moves: Phrases) -> Iterator[_Answer]:
    for count, label in enumerate(_LABEL.finditer(text)):
        if count == _MOST_ANSWERS:
            raise _refusal(f"marks more than {_MOST_ANSWERS} answers")
        is_final = re.search("(?i)final|answer", label[0]) is not None
        phrase = _stated(text, moves.at(text, label.end()))
        yield _Answer(label.start(), _Rank.FINAL if is_final else _Rank.MARKED, phrase)
    for count, words in enumerate(_STATEMENT.finditer(text)):
        if count == _MOST_STATEMENTS:
            raise _refusal(f"speaks of more than {_MOST_STATEMENTS:,} moves")
        phrase = _stated(text, moves.at(text, words.end()), is_sentence=True)
        if phrase and not _SUPPOSED.search(_sentence_before(text, words.start())):
            yield _Answer(words.start(), _Rank.PROSE, phrase)
    starts = [found.end() for found in _SENTENCE.finditer(text)]
    for start in dict.fromkeys(starts[:1] + starts[-1:]):
        phrase = _stated(text, moves.at(text, start))
        if phrase and (start == starts[0] or _closes(text, phrase)):
            yield _Answer(start, _Rank.PROSE, phrase)


def _stated(text: str, phrase: Phrase | None, is_sentence: bool = False) -> Phrase | None:
    """The phrase, unless the rest of its sentence weighs it, or makes other words of it."""
    if phrase is None:
        return None
    rest = _rest_of_sentence(text, phrase.end)
    if phrase.is_also_english and not re.match(r"[\W_]*$|\W*(?:because|since|now)\b| \(", rest):
        return None
    if _UNDECIDED.match(rest) or not (is_sentence or _GOES_ON.match(rest)):
        return None
    remark = re.split(CELL, _REASON.split(rest)[0])[0]  # up to its reason, or to another move
    is_doubted = _DOUBT.search(remark) or _CONDEMNED.search(rest) or rest.endswith("?")
    return None if is_doubted else phrase


def _closes(text: str, phrase: Phrase) -> bool:
    """Whether a move ends the reply by itself, and is not the last of a list."""
    before = text[max(0, phrase.start - _NEAR) : phrase.start]
    is_listed = re.search(rf"(?i)(?::|{CELL})[^\w.!?]*$|(?:^|\n) ?(?:[-*•]|\d+[.)]) $", before)
    return not is_listed and not re.search(r"[^\W_]", text[phrase.end :])


def _is_rival(text: str, phrase: Phrase, answer_end: int, is_marked: bool) -> bool:
    """Whether a move that is named after the answer may be meant in its place."""
    sentence, rest = _sentence_before(text, phrase.start), _rest_of_sentence(text, phrase.end)
    if _ASIDE_BEFORE.search(sentence[answer_end - phrase.start :]):
        return False
    is_remark = is_marked and len(sentence) < phrase.start - answer_end  # a sentence of its own
    return bool(_PREFERRED.match(rest) or not (is_remark or _ASIDE_AFTER.search(rest)))


def _sentence_before(text: str, place: int) -> str:
    return re.split(r"[.!?] |\n", text[max(0, place - _NEAR) : place])[-1]


def _rest_of_sentence(text: str, place: int) -> str:
    end = _SENTENCE_END.search(text, place, place + _NEAR)
    return text[place : end.end()] if end else ""
