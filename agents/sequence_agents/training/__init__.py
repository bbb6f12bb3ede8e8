"""The trainer. It needs the `train` extra, which only these names import, and only when used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sequence_agents.training.settings import Settings
from sequence_env.support.extras import require_extra

if TYPE_CHECKING:
    from sequence_agents.training.policy import WindowPolicy, save_policy
    from sequence_agents.training.run import train

__all__ = ["Settings", "WindowPolicy", "save_policy", "train"]

_MODULES = {"WindowPolicy": "policy", "save_policy": "policy", "train": "run"}


def require_training() -> None:
    require_extra("train", "torch", "sb3_contrib", "tensorboard", "tomli_w")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_training()
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
