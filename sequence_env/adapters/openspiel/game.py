"""The registered game, and its parameters."""

from __future__ import annotations

import base64
import json
import os
import re
from typing import Any

import pyspiel

from sequence_env.adapters.openspiel.observer import Observer, count_decisions
from sequence_env.adapters.openspiel.playthrough import Playthrough
from sequence_env.adapters.openspiel.state import SequenceState
from sequence_env.core.api import MAX_PLAYERS
from sequence_env.errors import InputError, RulesError
from sequence_env.game import View
from sequence_env.variants import Rules, load_rules, rules_from_dict, rules_to_dict
from sequence_env.variants.rules import RULES

_NAME = "python_sequence"
_MOST_DECISIONS = 1_000_000  # the information-state tensor has a row for each

# OpenSpiel gives each parameter one type and fills in every default, so -1 and "" stand for
# "as the variant says", and a flag is 1 or 0.
_OVERRIDES = {
    key: "" if str(rule.type).startswith(("Literal", "tuple[str")) else -1
    for key, rule in RULES.items()
    if key != "colours"
}
_FLAGS = [key for key, rule in RULES.items() if isinstance(rule.metadata["usual"], bool)]
_DEFAULTS = {"variant": "classic", "rules": "", "cut": False, **_OVERRIDES}

_GAME_TYPE = pyspiel.GameType(
    short_name=_NAME,
    long_name="Python Sequence",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=MAX_PLAYERS,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_DEFAULTS,
)


class SequenceGame(pyspiel.Game):
    """The game that `pyspiel.load_game("python_sequence", {...})` and `load_game` make.

    Args:
        params: `variant`, keys of the rules, and `cut: True` for `first = "cut"`. A flag is 1
            or 0, and the heart is written as `"e5,f5"`.

    Attributes:
        rules: The rules that it plays.

    Raises:
        RulesError: These rules cannot be played, or allow over a million moves.
    """

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        params = _DEFAULTS | (params or {})
        self.rules = rules = _read_parameters(params)
        if (
            not re.fullmatch(r"[^,()=|\n]*[^\W\d][^,()=|\n]*", str(params["variant"]))
            or params["heart"]
        ):
            params = _DEFAULTS | {"rules": _encode(rules)}  # These would break a game string.
        decisions = count_decisions(rules)
        if decisions > _MOST_DECISIONS:
            raise RulesError(
                f"max_turns = {rules.max_turns} allows {decisions:,} moves; under OpenSpiel "
                f"the limit is {_MOST_DECISIONS:,}"
            )
        info = pyspiel.GameInfo(
            num_distinct_actions=rules.action_count,
            max_chance_outcomes=max(len(rules.cards), rules.players),
            num_players=rules.players,
            min_utility=-1 / (rules.teams - 1),
            max_utility=1.0,
            utility_sum=0.0,
            # OpenSpiel takes this as the bound on chance nodes too.
            max_game_length=decisions + rules.players * rules.hand_size + rules.draft + 1,
        )
        super().__init__(_GAME_TYPE, info, params)
        self._before_deal = Playthrough.before_deal(rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_game, (self.rules,)

    def new_initial_state(self) -> SequenceState:
        """The state before the deal, which is a chance node."""
        return SequenceState(self, self._before_deal.__deepcopy__())

    def state_from_view(self, view: View, seed: int | None = None) -> SequenceState:
        """A state that fits a view.

        Args:
            view: A seat's view of a game with these rules.
            seed: Decides the cards that the view hides.

        Returns:
            A state whose history starts at that position, with the deal of the secret cards.

        Raises:
            InputError: It is no view, or has other rules.
        """
        if not isinstance(view, View) or view.rules != self.rules:
            raise InputError(f"this needs a view of a game of {self.rules!r}, not {view!r:.80}")
        sampled = view.sample(seed)
        state = SequenceState(self, Playthrough.before_hands(sampled))
        for hand, known in zip(sampled.hands, sampled.known, strict=True):
            for card in hand[: len(hand) - len(known)]:
                state.apply_action(self.rules.cards.index(card))
        return state

    def make_py_observer(self, kind: Any = None, params: Any = None) -> Observer:
        """The observer through which OpenSpiel reads observations and information states.

        Args:
            kind: A `pyspiel.IIGObservationType`. By default, one seat's view without recall.
            params: Must be empty.

        Returns:
            An observer. It has a tensor only for a single seat's whole view.

        Raises:
            InputError: Parameters were given.
        """
        if params or (isinstance(kind, dict) and kind):
            raise InputError(f"the observer takes no parameters, not {params or kind}")
        return Observer(self.rules, kind or pyspiel.IIGObservationType(perfect_recall=False))


def load_game(variant: str | os.PathLike[str] | Rules = "classic", **overrides: Any) -> Any:
    """The OpenSpiel game of whatever `load_rules` takes.

    Args:
        variant: A variant's name, a TOML file or `Rules`.
        **overrides: Keys of the rules.

    Returns:
        A `SequenceGame`, whose string holds the whole rules.

    Raises:
        RulesError: These rules cannot be played.

    Example:
        >>> load_game("kids", players=3).num_players()
        3
    """
    return pyspiel.load_game(_NAME, {"rules": _encode(load_rules(variant, **overrides))})


def _encode(rules: Rules) -> str:
    return base64.urlsafe_b64encode(json.dumps(rules_to_dict(rules)).encode()).decode().rstrip("=")


def _read_parameters(params: dict[str, Any]) -> Rules:
    given = {key: params[key] for key in _OVERRIDES if params[key] != _DEFAULTS[key]}
    given |= {key: bool(given[key]) for key in _FLAGS if given.get(key) in (0, 1)}
    if params["cut"]:
        if "first" in given:
            raise RulesError("give either first or cut, not both")
        given["first"] = "cut"
    if not params["rules"]:
        return load_rules(params["variant"], **given)
    try:
        written = json.loads(base64.urlsafe_b64decode(params["rules"] + "=="))
    except ValueError:
        raise RulesError("the parameter 'rules' is damaged; let load_game write it") from None
    return load_rules(rules_from_dict(written), **given)


pyspiel.register_game(_GAME_TYPE, SequenceGame)
