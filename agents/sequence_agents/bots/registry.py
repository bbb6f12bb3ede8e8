"""Finding a bot by its name."""

from importlib import import_module
from typing import Any

from sequence_env import Rules
from sequence_env.errors import suggest

# Imported on demand, so that naming one bot does not load the others' kernels.
_BUILT_IN = {
    "random": "sequence_env.opponents:RandomBot",
    "greedy": "sequence_env.opponents:GreedyBot",
    "heuristic": "sequence_agents.bots.heuristic:HeuristicBot",
    "search": "sequence_agents.bots.search:SearchBot",
    "ppo": "sequence_agents.bots.ppo:PpoBot",
    "champion": "sequence_agents.bots.champion:ChampionBot",
}


def bot_names() -> list[str]:
    return list(_BUILT_IN)


def make_bot(name: str, rules: Rules, seed: int = 0) -> Any:
    if name not in _BUILT_IN:
        raise ValueError(f"there is no bot {name!r}; {suggest(name, bot_names())}")
    module, attribute = _BUILT_IN[name].split(":")
    return getattr(import_module(module), attribute)(rules, seed)
