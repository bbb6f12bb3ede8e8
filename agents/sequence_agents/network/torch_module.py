"""A torch module under the users' contract: making it, calling it, and storing its tensors."""

import inspect
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.inference import Tensors
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.weights import NotFinite
from sequence_env import Batch, Rules, observation_layout
from sequence_env.core.api import Flags
from sequence_env.errors import InputError
from sequence_env.history import History, check_history
from sequence_env.support.extras import require_extra

require_extra("train", "torch")
import torch  # noqa: E402
from torch import Tensor, nn  # noqa: E402

NetworkClass: TypeAlias = Callable[..., nn.Module]
Array: TypeAlias = NDArray[Any] | Tensor

MASKED = -1e8  # an illegal action's logit in a loss, where minus infinity would give NaN
_ROWS_ON_A_CPU = 256  # A larger call is slower for each row, as it leaves the cache.
_SEEDING = threading.RLock()  # torch's generator is global, and a Dask worker runs tasks on threads


class TorchNetwork:
    """Calls a module with what it takes, on its device and in its type, and checks what it gives.

    Observations are the environments' floats, or the bytes of a `Batch`. Outputs are float32.
    """

    def __init__(self, module: nn.Module, rules: Rules) -> None:
        if not isinstance(module, nn.Module):
            raise InputError(f"a network must be a torch.nn.Module, not a {type(module).__name__}")
        self.module, self.rules, self._scale = module, rules, observation_layout(rules).scale
        floats = (weight for weight in module.parameters() if weight.is_floating_point())
        self._like = next(floats, torch.empty(0))  # which moves with the module
        # A module may use these names for other things: a list, a layer, a method of one input.
        length = getattr(module, "history", 0)
        self.history = check_history(length) if isinstance(length, Number) else 0
        self.has_extra_loss = inspect.isroutine(getattr(module, "extra_loss", None))
        critic = getattr(module, "critic", None)
        self.has_critic = (
            inspect.isroutine(critic) and len(inspect.signature(critic).parameters) > 1
        )

    def tensor(self, array: Array, *, as_floats: bool = False) -> Tensor:
        """On the module's device, and perhaps in the type of its weights."""
        like = self._like
        return torch.as_tensor(array, dtype=like.dtype if as_floats else None, device=like.device)

    def _observed(self, observations: Array) -> Tensor:
        if isinstance(observations, np.ndarray) and observations.dtype == np.uint8:
            observations = observations * self._scale
        return self.tensor(observations, as_floats=True)

    def forward(self, observations: Array, history: Any = None) -> tuple[Tensor, Tensor, Any]:
        """Logits [n, actions], values [n], and whatever else it returns."""
        size, actions = len(observations), self.rules.action_count
        inputs = [self._observed(observations)]
        if self.history:
            inputs.append(self.tensor(history[:, -self.history :]).long())
        if size == 1 and not torch.is_grad_enabled():  # `squeeze()` would drop the batch's axis
            logits, values, _ = self.forward(*(torch.cat([part, part]) for part in inputs))
            return logits[:1], values[:1], None
        with blamed_on(type(self.module)):
            outputs = self.module(*inputs)
        parts = outputs if isinstance(outputs, tuple | list) else [outputs]
        if len(parts) > 3 or [*map(_describe, parts[:2])] != [[size, actions], [size]]:
            raise InputError(
                f"{type(self.module).__name__}.forward must return (logits, values), floats of "
                f"shapes [n, {actions}] and [n], and perhaps a third thing for extra_loss. For "
                f"{size} observations that is [{size}, {actions}] and [{size}], but it returned "
                + " and ".join(str(_describe(part)) for part in parts)
            )
        if self.has_extra_loss and len(parts) < 3 and self.module.training:
            raise InputError(
                f"{type(self.module).__name__} has an extra_loss, so its forward must return "
                "(logits, values, extra)"
            )
        return parts[0].float(), parts[1].float(), parts[2] if len(parts) == 3 else None

    def critic(self, observations: Array, hands: Array) -> Tensor:
        """The values [n] of a module that has a critic."""
        if len(hands) == 1:
            return self.critic(observations[[0, 0]], hands[[0, 0]])[:1]
        return self._call("critic", [len(hands)], self._observed(observations), hands)

    def extra_loss(self, extra: Any, hands: Array) -> Tensor:
        """The scalar of a module that has one."""
        return self._call("extra_loss", [], extra, hands)

    def _call(self, method: str, shape: list[int], first: Any, hands: Array) -> Tensor:
        with blamed_on(type(self.module)):
            output = getattr(self.module, method)(first, self.tensor(hands, as_floats=True))
        if _describe(output) != shape:
            raise InputError(
                f"{type(self.module).__name__}.{method} must return a float tensor of shape "
                f"{shape} for hands {list(hands.shape)}, but it returned {_describe(output)}"
            )
        return output.float()

    def evaluate(
        self, observations: NDArray[Any], masks: Flags, history: History | None = None
    ) -> tuple[Floats, Floats]:
        """Logits, minus infinity where illegal, and values, in evaluation mode."""
        if self.module.training:
            self.module.eval()
        logits, values = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
        most = _ROWS_ON_A_CPU if self._like.is_cpu else len(masks) + 1
        with torch.no_grad():
            for rows in (slice(first, first + most) for first in range(0, len(masks), most)):
                outputs = self.forward(observations[rows], history[rows] if self.history else None)  # type: ignore[index]
                logits[rows], values[rows] = (part.detach().cpu().numpy() for part in outputs[:2])
        if not (np.isfinite(logits[masks]).all() and np.isfinite(values).all()):
            raise NotFinite(f"the outputs of {type(self.module).__name__} are not finite")
        return np.where(masks, logits, np.float32(-np.inf)), values

    def try_out(self) -> None:
        """Call all that learning calls on a few real positions. Lazy layers get their shapes."""
        batch = Batch(self.rules, 3, history=self.history)
        observations, hands = batch.observe()[0], batch.hands()
        self.module.eval()
        with torch.no_grad():
            extra = self.forward(observations, batch.history())[2]
            if self.has_extra_loss and extra is not None:
                self.extra_loss(extra, hands)
            if self.has_critic:
                self.critic(observations, hands)

    def weights(self) -> dict[str, Any]:
        """A copy of the state dict as NumPy arrays."""
        return to_arrays(self.module.state_dict())

    def load_weights(self, weights: Tensors) -> None:
        """The inverse of `weights`."""
        present = self.module.state_dict()
        lazy = (name for name in present if nn.parameter.is_lazy(present[name]))
        tensors: dict[str, Any] = {name: present[name] for name in lazy}
        for name, array in weights.items():
            tensors[name], layout = torch.tensor(array), getattr(present.get(name), "layout", None)
            if layout not in (None, torch.strided):
                tensors[name] = tensors[name].to_sparse(layout=layout)
        try:
            self.module.load_state_dict(tensors)
        except RuntimeError as error:
            cause = " ".join(str(error).split()).partition(": ")[2][:300]
            raise InputError(
                f"the weights do not fit {type(self.module).__name__}; have the class, a setting "
                f"or the rules changed since they were trained? {cause}"
            ) from None


def to_arrays(tensors: Mapping[str, Any]) -> dict[str, Any]:
    """Dense copies, with floats as float32. A lazy layer that was never called has nothing."""
    arrays = {}
    for name, value in tensors.items():
        if not isinstance(value, Tensor) or value.is_complex():
            raise InputError(f"a run stores only real tensors, and {name} is {_describe(value)}")
        if not nn.parameter.is_lazy(value):
            dense = value.to_dense().cpu()
            arrays[name] = (dense.float() if dense.is_floating_point() else dense).numpy().copy()
    return arrays


def _describe(value: Any) -> list[int] | str:
    """A float tensor's shape, or else what it is."""
    if not isinstance(value, Tensor):
        return f"a {type(value).__name__}"
    return list(value.shape) if value.is_floating_point() else f"{value.dtype} {list(value.shape)}"


def check_device(name: str) -> None:
    """Refuse a device that torch lacks. Stable-Baselines3 would take the CPU without a word."""
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0][:200]
        raise InputError(f"cannot train on device {name!r}, or play there: {cause}") from None


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[None]:
    """In the block, random numbers on the CPU and the device follow from the seed.

    Afterwards the caller's generators are as they were.
    """
    where = torch.device(device)
    others = [] if where.type == "cpu" else [where]
    with _SEEDING, torch.random.fork_rng(others, device_type=where.type):
        torch.default_generator.manual_seed(seed)
        for other in others:
            state = torch.Generator(other).manual_seed(seed).get_state()
            torch.get_device_module(other).set_rng_state(state, other)
        yield


@contextmanager
def blamed_on(network: NetworkClass) -> Iterator[None]:
    """Report whatever goes wrong in the block as a fault of the user's class, with its line."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        code = getattr(inspect.unwrap(getattr(network, "forward", network)), "__code__", None)
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if code and frame.filename == code.co_filename]
        place = f" (line {lines[-1]})" if lines else ""
        name = getattr(network, "__name__", network)
        raise InputError(f"{name} failed: {type(error).__name__}: {error}{place}") from error
