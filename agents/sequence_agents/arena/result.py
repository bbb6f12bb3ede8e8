"""A tournament's result: as text, JSON, CSV and HTML, and read back."""

import dataclasses
import json
import os
from dataclasses import dataclass
from typing import Any

from sequence_agents.arena.documents import read_document
from sequence_agents.arena.findings import FORMAT, VERSION, Findings, Standing
from sequence_agents.arena.reports.html_page import as_html
from sequence_agents.arena.reports.spreadsheet import as_csv
from sequence_agents.arena.reports.text import as_text
from sequence_env.errors import InputError, RulesError
from sequence_env.support.files import user_path
from sequence_env.variants import rules_from_dict

_OPTIONAL: Any = (("adjusted", None), ("first_lengths", []))  # which the JSON leaves out


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Findings):
    """What `evaluate` found. Printed, it is the tables that `sequence evaluate` shows.

    Only `timing`, time-outs and what fits into `minutes` can differ between two runs with the same
    settings.

    Attributes:
        matches: One for each pair that played, and none for a mixed table. Each is both a
            `Standing`, seen from its first entrant, and a `Course`.
        ratings: The strongest first.
        table: The mixed table, if one was played: a `Course`, with a `Standing` for each of its
            `teams`.
        sprt: The sequential test's verdict, if there was one.
        faults: Why games were forfeited.
        par: The score of a team as good as the others: 1 / teams.
        settings: All that decides the games: "bots", "files", "games", "seed", "mixed", "sprt",
            "move_timeout" and "rules", and where they were used "precision", "minutes", "contest",
            "cross_play" (the bots as named), "luck_value" (its digest), "league" and
            "other_rules" (for each entrant, how the rules that its network learnt differ).
        versions: Of sequence-env, Python and the libraries, and the "commit" if there is one.
        timing: One for each entrant.
    """

    def __repr__(self) -> str:
        return as_text(self)

    def to_json(self) -> str:
        """The text of a JSON document with every field, which `load_result` reads back."""
        fields = dataclasses.asdict(self, dict_factory=_present)
        document = {"format": FORMAT, "version": VERSION, **fields}
        return json.dumps(document, indent=2, allow_nan=False) + "\n"

    def to_csv(self) -> str:
        """CSV text, with one row for each match, or for each team of a mixed table."""
        return as_csv(self)

    def to_html(self) -> str:
        """The text of an HTML report that needs no other file and no network."""
        return as_html(self)


def load_result(path: str | os.PathLike[str]) -> Result:
    """Read the JSON that `evaluate` wrote, in this release or an earlier one.

    Args:
        path: The file.

    Returns:
        The result, which prints and gives its CSV and HTML as when it was new.

    Raises:
        InputError: The file is no result, is damaged, or is of a later format.
        OSError: It cannot be read.

    Example:
        >>> from sequence_agents.arena import evaluate
        >>> played = evaluate(["greedy", "random"], "kids", games=20, json="result.json")
        >>> load_result("result.json") == played
        True
    """
    result = read_document(user_path(path), Result, FORMAT, VERSION)
    try:
        rules_from_dict(result.settings.get("rules", {}))
    except RulesError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if not _is_whole(result):
        raise InputError(f"{path} is damaged: its settings do not fit its matches")
    return result


def _is_whole(result: Result) -> bool:
    names = result.settings.get("bots")
    sides: list[Standing] = [*result.matches, *(result.table.teams if result.table else [])]
    places = [place for side in sides for place in side.entrants]
    places += [rating.entrant for rating in result.ratings]
    places += [cause.entrant for cause in result.faults]
    return (
        names == [timing.bot for timing in result.timing]
        and all(0 <= place < len(result.timing) for place in places)
        and {"seed", "sprt"} <= result.settings.keys()
        and "sequence-env" in result.versions
    )


def _present(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return dict(field for field in fields if field not in _OPTIONAL)
