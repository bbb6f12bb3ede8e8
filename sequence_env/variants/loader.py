"""Reading a variant file and resolving its settings for one table of players."""

import os
import tomllib
from pathlib import Path
from typing import Any

from sequence_env.errors import RulesError, suggest
from sequence_env.variants.rules import FREE, Rules

_FOLDER = Path(__file__).parent


def builtin_variants() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load_rules(variant: str | os.PathLike[str] | Rules = "classic", **overrides: Any) -> Rules:
    """The rules of a built-in variant or a TOML file, with any setting overridden."""
    if isinstance(variant, Rules):
        return variant
    path = _FOLDER / f"{variant}.toml" if variant in builtin_variants() else Path(variant)
    if not path.is_file():
        raise RulesError(f"no variant {variant!r}; {suggest(str(variant), builtin_variants())}")
    written = tomllib.loads(path.read_text())
    players = overrides.get("players", written["players"][0])
    if players not in written["players"]:
        raise RulesError(f"{path.stem} is for {written['players']} players, not {players}")
    settings = written | overrides | {"players": players}
    teams = settings["teams"]
    if teams == "players":
        teams = players
    elif isinstance(teams, list):
        teams = next(count for count in teams if players % count == 0)

    def by_count(key: str, count: int) -> Any:
        value = settings[key]
        return value[str(count)] if isinstance(value, dict) else value

    board = tuple(tuple(row.split()) for row in settings["board"].strip().splitlines())
    faces = len({card for row in board for card in row} - {FREE})
    deck, supply = settings["deck"], settings["chip_supply"]
    return Rules(
        name=settings["name"],
        board=board,
        wild=settings["wild"],
        remove=settings["remove"],
        copies=(deck["copies"],) * faces + (deck["wild"], deck["remove"]),
        players=players,
        teams=teams,
        hand_size=by_count("hand_size", players),
        line=settings["line"],
        sequences_to_win=by_count("sequences_to_win", teams),
        chip_supply=(supply,) * teams if isinstance(supply, int) else tuple(supply[:teams]),
        colours=tuple(settings["colours"][:teams]),
        reshuffle=settings["reshuffle"],
        exchanges=settings["exchanges"],
        draw=settings["draw"],
        first=settings["first"],
        max_turns=settings["max_turns"],
    )
