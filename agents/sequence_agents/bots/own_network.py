"""A user's torch module: making it, checking it, and playing with it."""

import inspect
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_agents.bots.loading.arguments import bind_settings
from sequence_agents.bots.loading.registry import Recipe, find_code
from sequence_agents.bots.loading.user_files import describe_error
from sequence_agents.network.inference import Tensors
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.weights import NotFinite, Weights, check_fit, load_weights
from sequence_env import Batch, Rules, observation_layout
from sequence_env.errors import InputError
from sequence_env.support.extras import require_extra

require_extra("train", "torch")
import torch  # noqa: E402

NetworkClass: TypeAlias = Callable[..., torch.nn.Module]
_SEEDING = threading.RLock()  # torch's generator is global, and a Dask worker runs tasks on threads


class NetworkBot:
    """A trained network of your own, as a bot that moves in batches.

    It is what `runs/mine@policy=mine.py:Net` makes. It plays the legal action with the largest
    logit, with the module in evaluation mode.

    Args:
        rules: The rules that it is to play.
        seed: Unused, as it makes no random choice.
        weights: A training run's folder, or one of its `.safetensors` files.
        policy: The network's class, or its name as `file.py:Class`.
        device: Where the module runs.
        **options: Settings of the network, in place of those that the run remembers.

    Attributes:
        module: The torch module, with the weights loaded.

    Raises:
        InputError: The weights are damaged, or fit neither the rules nor the class.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int | None = 0,
        *,
        weights: str | os.PathLike[str] | Weights,
        policy: str | NetworkClass,
        device: str = "cpu",
        **options: Any,
    ) -> None:
        loaded = weights if isinstance(weights, Weights) else load_weights(weights)
        if not loaded.needs_class:
            raise InputError(f"'{weights}' is a {loaded.policy} network; leave out the policy")
        self.other_rules = check_fit(
            loaded, rules, "this network" if loaded is weights else weights
        )
        check_device(device)
        if isinstance(policy, str):
            if not (code := find_code(policy)):
                raise InputError(f"policy must be a class or file.py:Class, not {policy!r}")
            policy = import_network(code)
        typed = {**loaded.options, **{name: str(value) for name, value in options.items()}}
        with seeded(0):  # leaves the caller's generator as it was
            self.module = make_module(policy, rules, typed).to(device)
        load_tensors(self.module, loaded.tensors)
        self._device = device

    def choose_batch(
        self, observations: Floats, masks: NDArray[np.bool_], seeds: NDArray[np.uint64]
    ) -> NDArray[np.int64]:
        """Choose an action for each row.

        Args:
            observations: float32 [n, features].
            masks: bool [n, actions].
            seeds: Unused.

        Returns:
            int64 [n].

        Raises:
            InputError: The module failed, or its outputs are not finite.
        """
        return consult(self.module, observations, masks, self._device)[0].argmax(axis=1)


def import_network(code: Recipe) -> NetworkClass:
    """The class that a name stands for."""
    return code.import_code(lambda c: isinstance(c, type) and issubclass(c, torch.nn.Module))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Within the block, torch's random numbers follow from the seed."""
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed_all(seed)
        yield


def check_device(name: str) -> None:
    """Refuse a device that torch lacks. Stable-Baselines3 would take the CPU without a word."""
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0][:200]
        raise InputError(f"cannot train on device {name!r}, or play there: {cause}") from None


def make_module(network: NetworkClass, rules: Rules, options: Mapping[str, str]) -> torch.nn.Module:
    """A new module, on the CPU and in evaluation mode, whose outputs have been checked."""
    name = getattr(network, "__name__", repr(network))
    settings = bind_settings(name, network, options, first=("rules",))
    with blamed_on(network):
        module = network(rules, **settings)
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"{name} must be a torch.nn.Module, not a {type(module).__name__}")
    try_module(module.eval(), rules)  # This also gives lazy layers their shapes.
    return module


def try_module(module: torch.nn.Module, rules: Rules) -> None:
    """Run a module that is on the CPU on a few real observations."""
    observations = Batch(rules, 3).observe()[0] * observation_layout(rules).scale
    with torch.no_grad():
        run_module(module, torch.from_numpy(observations), rules.action_count)


def run_module(
    module: torch.nn.Module, observations: torch.Tensor, actions: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Its logits [n, actions] and values [n]. Raises InputError if it gives anything else."""
    size, features = observations.shape
    if size == 1:  # `squeeze()` would drop the batch's dimension
        logits, values = run_module(module, observations.repeat(2, 1), actions)
        return logits[:1], values[:1]
    with blamed_on(type(module)):
        outputs = module(observations)
    parts = outputs if isinstance(outputs, tuple | list) else [outputs]
    shapes = [list(part.shape) if _is_floats(part) else _describe(part) for part in parts]
    if shapes != [[size, actions], [size]]:
        raise InputError(
            f"{type(module).__name__}.forward must return (logits, values), floats of shapes "
            f"[n, {actions}] and [n]. For observations [{size}, {features}] that is "
            f"[{size}, {actions}] and [{size}], but it returned {' and '.join(map(str, shapes))}"
        )
    return parts[0].float(), parts[1].float()


def _is_floats(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point()


def _describe(value: Any) -> str:
    is_tensor = isinstance(value, torch.Tensor)
    return f"{value.dtype} {list(value.shape)}" if is_tensor else f"a {type(value).__name__}"


def consult(
    module: torch.nn.Module, observations: Floats, masks: NDArray[np.bool_], device: str
) -> tuple[Floats, Floats]:
    """Logits, minus infinity where illegal, and values, in evaluation mode."""
    if module.training:
        module.eval()
    with torch.no_grad():
        outputs = run_module(module, torch.as_tensor(observations, device=device), masks.shape[1])
    logits, values = (output.detach().cpu().numpy() for output in outputs)
    if not (np.isfinite(logits[masks]).all() and np.isfinite(values).all()):
        raise NotFinite(f"the outputs of {type(module).__name__} are not finite")
    return np.where(masks, logits, np.float32(-np.inf)), values.copy()


def module_tensors(module: torch.nn.Module) -> dict[str, Any]:
    """A copy of the state dict as NumPy arrays."""
    arrays = {}
    for name, value in module.state_dict().items():
        if not isinstance(value, torch.Tensor) or value.is_complex():
            raise InputError(f"a run stores only real tensors, and {name} is {_describe(value)}")
        arrays[name] = (value.float() if value.is_floating_point() else value).cpu().numpy().copy()
    return arrays


def load_tensors(module: torch.nn.Module, tensors: Tensors) -> None:
    """The inverse of `module_tensors`."""
    try:
        module.load_state_dict({name: torch.tensor(array) for name, array in tensors.items()})
    except RuntimeError as error:
        cause = " ".join(str(error).split()).partition(": ")[2][:300]
        raise InputError(
            f"the weights do not fit {type(module).__name__}; has the class or a setting changed "
            f"since they were trained? {cause}"
        ) from None


@contextmanager
def blamed_on(network: NetworkClass) -> Iterator[None]:
    """Report whatever goes wrong in the block as a fault of the user's class."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        code = getattr(inspect.unwrap(getattr(network, "forward", network)), "__code__", None)
        cause = describe_error(error, Path(code.co_filename if code else ""))
        raise InputError(f"{getattr(network, '__name__', network)} failed: {cause}") from error
