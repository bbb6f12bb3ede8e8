"""Taking the thinking out of a reply, and writing each marked answer as a labelled line."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

# A label, a tag or a key. Those that say "final" or "answer" outrank the rest.
ANSWER = (
    r"(?:(?:my|the|final|best|chosen|selected)[ _-]?){0,3}"
    r"(?:answer|move|action|choice|decision|play)"
)
_CELL = "cell|square|position|space|target"
_WRAPPER = "arguments|args|parameters|input|function|tool_call|response|result|output"
_ASIDE = (
    r"think(?:ing)?|thoughts?|reason(?:ing)?|rationale|analysis|scratch_?pad|reflection|plan"
    r"|explanation|alternatives?|candidates?|options?|rejected|opponent|example"
)
_THINKING = re.compile(
    rf"[<\[◁](?P<closes>/?)(?:\w+:)?(?:{_ASIDE})(?: [^<>\n]{{0,80}}(?=>))?[>\]▷]"
    r"|<\|(?:begin_of_thought|channel\|>analysis<\|message)\|>"
    r"|<\|(?P<ends>end_of_thought|channel\|>final<\|message)\|>",
    re.IGNORECASE,
)
_TAG = re.compile(rf"[<\[](/?)({ANSWER}|card|{_CELL})[>\]]|<\|\w+\|>", re.IGNORECASE)
_FIELD = r"[^\w\n]{{0,6}}(?:{})[*_]{{0,2}}:[*_]{{0,2}} *+(?P<{}>[^\n,;|]{{1,80}}+)"
_CARD_FIELD, _CELL_FIELD = _FIELD.format("card", "card"), _FIELD.format(_CELL, "cell")
_FIELD_PAIRS = [
    re.compile(rf"(?im)^{first}[\s,;|]{{1,20}}{second}")
    for first, second in ((_CARD_FIELD, _CELL_FIELD), (_CELL_FIELD, _CARD_FIELD))
]
_BOX = re.compile(r"\\(?:boxed|fbox)\s*+\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\}){0,200}+)\}")
_LATEX = re.compile(r"\\(?:text\w*|math\w+|q?quad|to|rightarrow|[ ,;:!])|[{}~]")
_SUITS = {r"\spadesuit": "♠", r"\heartsuit": "♥", r"\diamondsuit": "♦", r"\clubsuit": "♣"}
_OBJECT = re.compile(r"""\{\s*+(?:["']|\w++\s*+:)""")
# Models also write Python's quotes, bare keys and last commas.
_IN_OBJECT = re.compile(
    r""""(?:[^"\\]|\\.)*+"?|'(?P<quoted>(?:[^'\\]|\\.)*+)'?"""
    r"|(?P<word>\b[^\W\d]\w*+)|,\s*+(?=[\]}])|[{}]",
    re.DOTALL,
)


def labelled(reply: str) -> str:
    """The reply less its thinking, with lines such as `move: 7H d6` for JSON, tags and boxes."""
    text = "".join(_with_objects_as_lines(_without_thinking(reply)))
    # In pieces, since normalising is quadratic in a run of combining marks.
    text = re.sub(r"(?s).?[^\x00-\x7f]{1,64}", lambda run: _plain(run[0]), text)
    text = re.sub(r"[^\S\n]+", " ", re.sub(r"\r\n?", "\n", text))
    text = _BOX.sub(lambda box: f"\nanswer: {_without_latex(box[1])}\n", text)
    text = _TAG.sub(lambda tag: f"\n{tag[2]}: " if tag[2] and not tag[1] else "\n", text)
    for pair in _FIELD_PAIRS:
        text = pair.sub(r"move: \g<card> \g<cell>", text)
    return text.strip()


def _plain(text: str) -> str:
    text = re.sub("[\ufe0e\ufe0f\ufeff\u200b]", "", text.replace("\u2019", "'"))
    return unicodedata.normalize("NFKC", text)


def _without_thinking(reply: str) -> str:
    """Thinking may never end, if it was cut off, or never begin, if the prompt opened it."""
    kept: list[str] = []
    depth = start = 0
    for tag in _THINKING.finditer(reply):
        if not (tag["closes"] or tag["ends"]):
            kept += [reply[start : tag.start()]] * (depth == 0)
            depth += 1
        elif depth:
            depth -= 1
        else:
            kept.clear()
        start = tag.end()
    return "\n".join(kept if depth else [*kept, reply[start:]])


def _without_latex(text: str) -> str:
    text = re.sub(r"\\\w+suit", lambda sign: _SUITS.get(sign[0], ""), text)
    return " ".join(_LATEX.sub(" ", text).split())


def _with_objects_as_lines(text: str) -> Iterator[str]:
    start = 0
    while found := _OBJECT.search(text, start):
        yield text[start : found.start()]
        depth, start = 0, len(text)
        for token in _IN_OBJECT.finditer(text, found.start()):
            depth += (token[0] == "{") - (token[0] == "}")
            if not depth:
                start = token.end()
                break
        try:
            written = _IN_OBJECT.sub(_as_json, text[found.start() : start])
            yield "".join(_lines(json.loads(written, strict=False, object_pairs_hook=tuple)))
        except (ValueError, RecursionError):
            yield "\nmove: unreadable\n"
    yield text[start:]


def _as_json(token: re.Match[str]) -> str:
    if token["word"] in ("null", "None"):
        return "null"
    text = token["word"] or token["quoted"]
    return token[0].lstrip(",") if text is None else json.dumps(text.replace("\\'", "'"))


def _lines(pairs: tuple[tuple[str, Any], ...]) -> Iterator[str]:
    """An object's answers. Its other keys, and all that is inside them, are asides."""
    card = cell = kind = ""
    for key, value in pairs:
        is_answer = re.fullmatch(f"(?i){ANSWER}", key)
        if isinstance(value, tuple) or (isinstance(value, str) and _OBJECT.match(value)):
            if is_answer or re.fullmatch(f"(?i){_WRAPPER}", key):
                yield from (
                    _with_objects_as_lines(value) if isinstance(value, str) else _lines(value)
                )
            continue
        text = " ".join(map(str, value)) if isinstance(value, list) else str(value or "")
        if is_answer:
            yield f"\n{key}: {text or 'nothing'}\n"
        if key.lower() == "card":
            card = text
        elif re.fullmatch(f"(?i){_CELL}", key):
            cell = text
        elif is_answer or key.lower() in ("type", "kind"):
            kind = text
    if card and cell:
        yield f"\nmove: {card} {cell}\n"
    elif (card or cell) and len(kind.split()) == 1:  # as "dead" and a card
        yield f"\nmove: {kind} {card or cell}\n"
