"""Finding a variant, and joining its base, its file and a call's overrides into `Rules`."""

import json
import os
import warnings
from pathlib import Path
from typing import Any
from unicodedata import normalize

from sequence_env.errors import RulesError, brief, suggest
from sequence_env.support.files import user_path
from sequence_env.variants.board import find_slips, read_board
from sequence_env.variants.checks import SettingError, check_name
from sequence_env.variants.deck import count_copies, counted_names, recount
from sequence_env.variants.names import (
    MAX_NAME,
    fold_card,
    list_board_cards,
    name_fault,
    spell_card,
)
from sequence_env.variants.overrides import DEFAULTS, SETTINGS, resolve, tidy
from sequence_env.variants.rules import Rules
from sequence_env.variants.source import Source

FORMAT = 1
_FOLDER = Path(__file__).parent
_MATERIAL = ("name", "board", "wild", "remove", "deck")
_FILE_KEYS = ("format", "base", *_MATERIAL, *SETTINGS)


def builtin_variants() -> list[str]:
    """The names that `load_rules` takes without a file.

    Returns:
        The names, in alphabetical order.

    Example:
        >>> builtin_variants()
        ['classic', 'kids', 'melbourne', 'tiny', 'travel']
    """
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load_rules(variant: str | os.PathLike[str] | Rules = "classic", **overrides: Any) -> Rules:
    """The rules of a variant, with any of its settings overridden.

    Args:
        variant: One of `builtin_variants()`, the path of a TOML file, or other `Rules`.
        **overrides: Any setting, such as `players`, `teams`, `hand_size`, `line` or `draw`; not
            the board. `deck={"wild": 0}`, or the key `"deck.wild"`, changes just those counts.
            `None` for `players` or `teams` leaves them as they are.

    Returns:
        Rules with every setting resolved for that number of players.

    Raises:
        RulesError: With the file, the line and the cause, for anything that cannot be played.

    Warns:
        UserWarning: Naming the cells, if a file's board can be played but looks like a slip.

    Example:
        >>> rules = load_rules("classic", players=6, teams=3)
        >>> rules.hand_size, rules.sequences_to_win
        (5, 1)
    """
    overrides = _read_overrides(overrides)
    if isinstance(variant, Rules):
        return _override(variant, overrides) if overrides else variant
    source = Source(_find(variant))
    try:
        base = _read_base(source)
        written = DEFAULTS | base | source.values
        for key in ("board", "deck", "hand_size", "line"):
            if key not in written:
                raise SettingError(f'the key {key!r} is missing; give it, or a base such as "kids"')
        settings = {key: tidy(written[key]) for key in SETTINGS}
        return _assemble(_read_material(source, base), settings, overrides)
    except SettingError as error:
        raise RulesError(f"{_place(source, error, overrides)}: {error}") from None


def _read_overrides(overrides: dict[str, Any]) -> dict[str, Any]:
    read: dict[str, Any] = {}
    keys = (*SETTINGS, "deck")
    for written, value in overrides.items():
        key = "deck" if written.startswith("deck.") else written
        if key in ("wild", "remove") and type(value) is int:
            raise RulesError(f"{key} is a card's name; its count is deck.{key}")
        if key in _MATERIAL and key != "deck":
            raise RulesError(f"{key} cannot be overridden; set it in a variant file")
        if key not in keys:
            raise RulesError(f"there is no rule {brief(key)}; {suggest(key[:70], keys)}")
        value = tidy(value if key == written else {written.removeprefix("deck."): value})
        if isinstance(read.get(key), dict) and isinstance(value, dict):
            read[key] |= value
        elif value is not None or key not in ("players", "teams"):
            read[key] = value
    return read


def _builtin_path(name: str) -> Path | None:
    name = name.strip().lower()
    return _FOLDER / f"{name}.toml" if name in builtin_variants() else None


def _find(variant: Any) -> Path:
    if not isinstance(variant, str | os.PathLike):
        raise RulesError(f"a variant is a name, a path or Rules, not {brief(variant)}")
    name = os.fsdecode(variant)
    if isinstance(variant, str) and (builtin := _builtin_path(name)):
        return builtin
    path = user_path(name)
    try:
        if path.is_file():
            return path
        if name and path.is_dir():
            raise RulesError(f"{name} is a folder, not a variant file")
        nearby = [str(other) for other in path.parent.glob("*.toml")] if path.suffix else []
    except OSError as error:
        raise RulesError(f"cannot read {brief(name)}: {error.strerror}") from None
    hint = suggest(name[:300], [*builtin_variants(), *nearby[:20]])
    raise RulesError(f"there is no variant {'file ' * bool(path.suffix)}{name!r:.300}; {hint}")


def _read_base(source: Source) -> dict[str, Any]:
    """Check the file's format and keys, and return what it inherits."""
    version = source.values.get("format", FORMAT)
    if type(version) is not int or version != FORMAT:
        advice = "; upgrade sequence-env" if type(version) is int and version > FORMAT else ""
        raise SettingError(f"this reads format {FORMAT}, not {brief(version)}{advice}", "format")
    for key in source.values:
        if key not in _FILE_KEYS:
            raise SettingError(f"unknown key {brief(key)}; {suggest(key[:70], _FILE_KEYS)}", key)
    if "base" not in source.values:
        return {}
    name = source.values["base"]
    check_name("base", tidy(name))
    path = _builtin_path(name)
    if path is None:
        cause = f"base must be a built-in variant, not {brief(name)}"
        raise SettingError(f"{cause}; {suggest(name, builtin_variants())}", "base")
    base = Source(path)
    return _read_base(base) | base.values


def _read_material(source: Source, base: dict[str, Any]) -> dict[str, Any]:
    """The fields of `Rules` that say what is in the box."""
    stem = source.path.stem[:MAX_NAME]
    name = source.values.get("name", "custom" if name_fault(stem) else stem)
    written = {"wild": "wild", "remove": "remove"} | base | source.values
    for key in ("wild", "remove"):
        check_name(key, tidy(written[key]))
    wild, remove = spell_card(written["wild"]), spell_card(written["remove"])
    deck, base_deck = source.values.get("deck", {}), base.get("deck", {})
    counted = counted_names(deck)

    def warn(sentence: str) -> None:
        warnings.warn(f"{source.place('board')}: {sentence}.", stacklevel=4)

    board = read_board(written["board"], counted, (fold_card(wild), fold_card(remove)), warn)
    for slip in find_slips(board, counted):
        warn(f"{slip}. If that is meant, give those cards their counts in the deck")
    cards = (*list_board_cards(board), wild, remove)
    return {
        "name": " ".join(normalize("NFC", name).split()) if isinstance(name, str) else name,
        "board": board,
        "wild": wild,
        "remove": remove,
        "copies": count_copies(cards, deck, base_deck, new_board="board" in source.values),
    }


def _assemble(
    material: dict[str, Any], settings: dict[str, Any], overrides: dict[str, Any]
) -> Rules:
    overrides = dict(overrides)
    if "deck" in overrides:
        cards = (*list_board_cards(material["board"]), material["wild"], material["remove"])
        material["copies"] = recount(cards, material["copies"], overrides.pop("deck"))
    rules = Rules(**material, **resolve(settings, overrides))
    # Kept, so that a later override of `players` still finds the hand size that goes with it.
    vars(rules)["_origin"] = json.dumps([settings, overrides], default=str)
    return rules


def _override(rules: Rules, overrides: dict[str, Any]) -> Rules:
    if origin := vars(rules).get("_origin"):
        settings, earlier = json.loads(origin)
    else:
        settings, earlier = {key: tidy(getattr(rules, key)) for key in SETTINGS}, {}
    material = {key: getattr(rules, key) for key in ("name", "board", "wild", "remove", "copies")}
    try:
        return _assemble(material, settings, earlier | overrides)
    except SettingError as error:
        raise RulesError(f"{_with(rules.name, overrides)}: {error}") from None


def _with(variant: str, overrides: dict[str, Any]) -> str:
    given = ", ".join(f"{key}={brief(value)}" for key, value in overrides.items())
    return f"{variant} with {given}" if given else variant


def _place(source: Source, error: SettingError, overrides: dict[str, Any]) -> str:
    if source.path.parent == _FOLDER:
        return _with(source.path.stem, overrides)
    if error.key in overrides or not error.key:
        return _with(str(source.path), overrides)
    if error.key in source.values:
        return source.place(error.key, error.row)
    origin = "its base's" if "base" in source.values else "the default"
    return f"{_with(str(source.path), overrides)} ({error.key} is {origin})"
