"""The trainer. It needs the `train` extra, which only these names import, and only when used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sequence_agents.training.credit import seat_advantages
from sequence_agents.training.settings import Settings
from sequence_env.support.extras import require_extra

if TYPE_CHECKING:
    from sequence_agents.bots.own_network import NetworkBot
    from sequence_agents.bots.sb3 import Sb3Bot
    from sequence_agents.training.all_hands import train_value
    from sequence_agents.training.layers import Heads, Lines, Planes
    from sequence_agents.training.policy import WindowPolicy, save_policy, sb3_policy
    from sequence_agents.training.run import train

__all__ = [
    "Heads",
    "Lines",
    "NetworkBot",
    "Planes",
    "Sb3Bot",
    "Settings",
    "WindowPolicy",
    "save_policy",
    "sb3_policy",
    "seat_advantages",
    "train",
    "train_value",
]

_MODULES = {
    "Heads": "training.layers",
    "Lines": "training.layers",
    "NetworkBot": "bots.own_network",
    "Planes": "training.layers",
    "Sb3Bot": "bots.sb3",
    "WindowPolicy": "training.policy",
    "save_policy": "training.policy",
    "sb3_policy": "training.policy",
    "train": "training.run",
    "train_value": "training.all_hands",
}


def require_training() -> None:
    """Raise, with the line that installs it, unless the `train` extra is there."""
    require_extra("train", "torch", "sb3_contrib", "tensorboard")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if _MODULES[name] in ("training.policy", "training.run"):  # The others need less, and ask.
        require_training()
    return getattr(import_module(f"sequence_agents.{_MODULES[name]}"), name)
