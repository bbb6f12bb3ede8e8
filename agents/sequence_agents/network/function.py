"""A user's network, as any function from observations to logits and values."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.inference import FloatNetwork
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.weights import NotFinite
from sequence_env import Rules
from sequence_env.core.api import Bytes
from sequence_env.errors import InputError
from sequence_env.history import History, check_history
from sequence_env.support.arguments import for_kernel

_FLOAT = np.dtype(np.float32)
_ROWS_ON_A_GPU = 8192


class FunctionNetwork(FloatNetwork):
    """Calls a function of NumPy arrays or of torch tensors, and checks what it returns.

    torch is never imported here: a function that uses it has done so.
    """

    def __init__(self, rules: Rules, function: Callable[..., Any]) -> None:
        super().__init__(rules)
        self._function = function
        length = getattr(function, "history", 0)
        self.history_length = check_history(length) if isinstance(length, Number) else 0
        self._takes_tensors: bool | None = None
        self._device, torch = None, sys.modules.get("torch")  # A device marks a module.
        if torch is not None and isinstance(function, torch.nn.Module):
            tensors = chain(function.parameters(), function.buffers())
            self._device = next((tensor.device for tensor in tensors), torch.device("cpu"))
            if self._device.type != "cpu":
                self.rows_at_once = _ROWS_ON_A_GPU

    def forward(self, observations: Floats, history: History | None) -> tuple[Floats, Floats]:
        size, actions = len(observations), self.rules.action_count
        inputs = [observations]
        if history is not None and self.history_length:
            inputs.append(history.astype(np.int64))
        if size == 1:  # `squeeze()` would drop the batch's dimension
            twice = None if history is None else history.repeat(2, axis=0)
            logits, values = self.forward(observations.repeat(2, axis=0), twice)
            return logits[:1], values[:1]
        outputs = self._call(inputs)
        parts = outputs[:2] if isinstance(outputs, tuple | list) else [outputs]
        arrays = [
            np.asarray(p.detach().float().cpu() if hasattr(p, "detach") else p) for p in parts
        ]
        if (shapes := [list(array.shape) for array in arrays]) != [[size, actions], [size]]:
            raise InputError(
                f"the network must return (logits, values) of shapes [{size}, {actions}] and "
                f"[{size}] for {size} observations, not {' and '.join(map(str, shapes))}"
            )
        if not np.isfinite(arrays[1]).all():
            raise NotFinite("the network's values are not finite")
        return for_kernel(arrays[0], _FLOAT), for_kernel(arrays[1], _FLOAT)

    def _evaluate(
        self, observations: Bytes, masks: NDArray[np.bool_], history: History | None
    ) -> tuple[Floats, Floats]:
        logits, values = super()._evaluate(observations, masks, history)
        if not np.isfinite(logits.max(axis=1)).all():
            raise NotFinite("the network's logits of the legal actions are not finite")
        return logits, values.copy()

    def _call(self, inputs: list[NDArray[Any]]) -> Any:
        function, torch = self._function, sys.modules.get("torch")
        if torch is None:
            return function(*inputs)
        with torch.no_grad():
            if (device := self._device) is not None:
                with _evaluating(function):
                    return function(*(torch.as_tensor(part, device=device) for part in inputs))
            if self._takes_tensors is None:  # Only a call can tell which a function wants.
                try:
                    outputs, self._takes_tensors = function(*map(np.copy, inputs)), False
                except Exception:  # If this fails too, the traceback shows both.
                    outputs, self._takes_tensors = function(*map(torch.from_numpy, inputs)), True
                return outputs
            return function(*(map(torch.from_numpy, inputs) if self._takes_tensors else inputs))


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    """Dropout and batch statistics would make a row depend on more than its own view."""
    training = [part for part in module.modules() if part.training]
    if training:
        module.eval()
    try:
        yield
    finally:
        for part in training:
            part.training = True
