"""The keywords that every environment takes, checked once."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from numbers import Real
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from numpy.typing import DTypeLike

from sequence_env.adapters.encoding import DTYPES, LAYOUTS, Encoding
from sequence_env.adapters.shaping import Shaping
from sequence_env.errors import IllegalMove, InputError, UnreadableMove, brief, suggest
from sequence_env.game import Game
from sequence_env.history import check_history
from sequence_env.moves import MoveLike
from sequence_env.support.arguments import check_count
from sequence_env.variants import Rules, load_rules

Variant: TypeAlias = str | os.PathLike[str] | Rules

RENDER_MODES = ["human", "ansi", "rgb_array"]
RENDER_FPS = 4
KEYWORDS = (
    *("variant", "render_mode", "observation", "dtype", "illegal", "shaping", "gamma", "version"),
    *("history", "hands", "opponent", "partner", "seat", "num_envs", "autoreset_mode", "seed"),
    *("max_episode_steps", "max_cycles", "waiting_mask", "observation_key"),
)
_HINTS = {
    "seed": "; pass it to reset()",
    "max_cycles": "; its limit is max_episode_steps",
    "max_episode_steps": "; its limit is max_cycles",
}
_NO_MASK = (
    "games keep ending in illegal actions, each of which loses at once. The policy is probably not "
    "given the action mask: with MaskablePPO, take MaskableEvalCallback and evaluate_policy from "
    "sb3_contrib.common.maskable, since those of Stable-Baselines3 pass none. "
    'To stop at the first illegal action and see its cause, pass illegal="raise".'
)


class Keywords:
    """docs/environments.md describes each keyword. Any other is a key of the rules."""

    def __init__(
        self,
        variant: Variant,
        render_mode: str | None,
        *,
        observation: str = "flat",
        dtype: DTypeLike = "float32",
        illegal: str = "forfeit",
        shaping: float = 0.0,
        gamma: float = 0.99,
        version: int = 0,
        history: int = 0,
        hands: bool = False,
        **overrides: Any,
    ) -> None:
        for key in overrides:
            # The rules would refuse these too, but could name only their own keys.
            if key in KEYWORDS:
                raise TypeError(f"this kind of environment takes no {key}{_HINTS.get(key, '')}")
            if get_close_matches(key, KEYWORDS, cutoff=0.8):
                raise TypeError(f"there is no keyword {key!r}; {suggest(key, KEYWORDS)}")
        self.rules = load_rules(variant, **overrides)
        self.version = version
        layout = check_choice("observation", observation, LAYOUTS)
        dtype = check_choice(
            "dtype", dtype if isinstance(dtype, str) else np.dtype(dtype).name, DTYPES
        )
        self.encoding = Encoding(self.rules, layout, dtype, version, check_history(history))
        if not isinstance(hands, bool | np.bool_):
            raise TypeError(f"hands must be True or False, not {brief(hands)}")
        self.hands = hands
        self.forfeits = check_choice("illegal", illegal, ("forfeit", "raise")) == "forfeit"
        weight, gamma = _check_number("shaping", shaping), _check_number("gamma", gamma, most=1)
        self.shaping = Shaping(self.rules, weight, gamma, version) if weight else None
        if render_mode is not None:
            check_choice("render_mode", render_mode, RENDER_MODES)
        self.render_mode = render_mode
        self._renderer: Any = None
        self._forfeits_ahead: float = 0

    def game_to_continue(self, options: Any, known: Sequence[str] = ("game",)) -> Game | None:
        """A copy of the game in `reset(options={"game": game})`."""
        if options is None:
            return None
        if not isinstance(options, Mapping):
            raise TypeError(f"options must be a dict, not {brief(options)}")
        for key in options:
            if key not in known:  # no error, since PettingZoo's checker passes one
                hint = suggest(str(key), known)
                warnings.warn(f"reset() ignores the option {key!r}; {hint}", stacklevel=3)
        game = options.get("game")
        if game is None:
            return None
        if not isinstance(game, Game):
            raise TypeError(f"options['game'] must be a Game, not {type(game).__name__}")
        if game.rules != self.rules:
            raise InputError("options['game'] has other rules than this environment")
        if game.is_over:
            raise InputError("options['game'] is already over")
        return game.clone()

    def play(self, game: Game, action: MoveLike) -> str | None:
        """Play the action, or forfeit the game and say why."""
        try:
            game.play(action)
        except IllegalMove as error:
            # What is no action at all is a fault in the caller's code, never a policy's choice.
            if not self.forfeits or isinstance(error, UnreadableMove):
                raise
            game.forfeit()
            return str(error)
        return None

    def count_endings(self, ended: int, forfeited: int, patience: int = 20) -> None:
        """Warn once, when forfeits have outnumbered other endings by `patience`.

        The default is more than the libraries' checkers play, which pass no mask either.
        """
        if self._forfeits_ahead > -math.inf:
            self._forfeits_ahead = max(0, self._forfeits_ahead + forfeited - (ended - forfeited))
        if self._forfeits_ahead >= patience:
            self._forfeits_ahead = -math.inf
            warnings.warn(_NO_MASK, stacklevel=3)

    def render(self, game: Game, seat: int) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn("render() shows nothing: the environment has no render_mode")
            return None
        if self._renderer is None:
            from sequence_env.render import Renderer

            self._renderer = Renderer(self.render_mode)
        return self._renderer.render(game, seat)

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()


def check_limit(what: str, value: Any) -> float:
    """A limit on the length of an episode. To both libraries, -1 is none."""
    return math.inf if value is None or value == -1 else check_count(what, value)


def check_generator(value: Any) -> np.random.Generator:
    if not isinstance(value, np.random.Generator):
        raise TypeError(f"np_random must be a numpy.random.Generator, not {brief(value)}")
    return value


def check_choice(what: str, value: Any, choices: Sequence[str]) -> str:
    if value not in choices:
        raise InputError(f"{what} cannot be {value!r}; {suggest(str(value), choices)}")
    return str(value)


def _check_number(what: str, value: Any, most: float = math.inf) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"{what} must be a number, not {value!r}")
    if not (math.isfinite(value) and 0 <= float(value) <= most):
        span = "finite and 0 or more" if most == math.inf else f"from 0 to {most}"
        raise InputError(f"{what} must be {span}, not {value}")
    return float(value)
