"""The keywords that every environment takes, checked once."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from difflib import get_close_matches
from numbers import Real
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from numpy.typing import DTypeLike

from sequence_env.adapters.encoding import DTYPES, LAYOUTS, Encoding
from sequence_env.adapters.shaping import Shaping
from sequence_env.errors import IllegalMove, InputError, UnreadableMove, suggest
from sequence_env.game import Game
from sequence_env.moves import MoveLike
from sequence_env.variants import Rules, load_rules

Variant: TypeAlias = str | os.PathLike[str] | Rules

RENDER_MODES = ["human", "ansi", "rgb_array"]
RENDER_FPS = 4
_KEYWORDS = (
    *("variant", "render_mode", "observation", "dtype", "illegal", "shaping", "gamma", "version"),
    *("opponent", "seat", "num_envs", "autoreset_mode", "seed"),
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
        **overrides: Any,
    ) -> None:
        for key in overrides:
            # The rules would refuse these too, but could name only their own keys.
            if key in _KEYWORDS:
                hint = "; pass it to reset()" if key == "seed" else ""
                raise TypeError(f"this kind of environment takes no {key}{hint}")
            if get_close_matches(key, _KEYWORDS, cutoff=0.8):
                raise TypeError(f"there is no keyword {key!r}; {suggest(key, _KEYWORDS)}")
        self.rules = load_rules(variant, **overrides)
        self.version = version
        layout = _check_choice("observation", observation, LAYOUTS)
        dtype = _check_choice(
            "dtype", dtype if isinstance(dtype, str) else np.dtype(dtype).name, DTYPES
        )
        self.encoding = Encoding(self.rules, layout, dtype, version)
        self.forfeits = _check_choice("illegal", illegal, ("forfeit", "raise")) == "forfeit"
        weight, gamma = _check_number("shaping", shaping), _check_number("gamma", gamma, most=1)
        self.shaping = Shaping(self.rules, weight, gamma, version) if weight else None
        if render_mode is not None:
            _check_choice("render_mode", render_mode, RENDER_MODES)
        self.render_mode = render_mode
        self._renderer: Any = None

    def game_to_continue(self, options: dict[str, Any] | None) -> Game | None:
        """A copy of the game in `reset(options={"game": game})`. Other options are ignored."""
        game = options.get("game") if options else None
        if game is None:
            return None
        if not isinstance(game, Game):
            raise TypeError(f"options['game'] must be a Game, not {type(game).__name__}")
        if game.rules != self.rules:
            raise InputError("options['game'] has other rules than this environment")
        if game.is_over:
            raise InputError("options['game'] is already over")
        return game.clone()

    def play(self, game: Game, action: MoveLike) -> dict[str, Any] | None:
        """Play the action, or forfeit the game and return the `info` that says why."""
        try:
            game.play(action)
        except IllegalMove as error:
            # What is no action at all is a fault in the caller's code, never a policy's choice.
            if not self.forfeits or isinstance(error, UnreadableMove):
                raise
            game.forfeit()
            return {"illegal_action": True, "illegal_reason": str(error)}
        return None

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


def _check_choice(what: str, value: Any, choices: Sequence[str]) -> str:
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
