"""What the learners in torch share: a module, its optimiser, and learning from a teacher."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sequence_agents.bots.own_network import make_network
from sequence_agents.network import torch_module
from sequence_agents.network.inference import Tensors
from sequence_agents.network.torch_module import MASKED, NetworkClass, TorchNetwork
from sequence_agents.training.credit import seat_advantages
from sequence_agents.training.decisions import Decisions
from sequence_agents.training.selfplay import Company, Guest
from sequence_agents.training.settings import Settings
from sequence_agents.training.teacher import Teaching
from sequence_env import Batch, Rules
from sequence_env.errors import InputError
from sequence_env.support.seeds import derive_seed

_MOST_GRADIENT = 0.5  # its norm
# After a teacher, the schedules of the learning rate and of the entropy's weight go on from this
# far along, since larger steps would undo what it taught.
_HANDOVER = 0.95


class TorchLearner:
    """A `Learner`, but for the method `learn`, which each algorithm writes."""

    def __init__(
        self,
        rules: Rules,
        settings: Settings,
        kind: NetworkClass,
        options: Mapping[str, str],
        company: Company,
        teacher: Guest | None = None,
    ) -> None:
        self.rules, self.settings, self.company = rules, settings, company
        self._kind, self._options, self._teacher = kind, options, teacher
        torch_module.check_device(settings.device)
        torch.set_num_threads(settings.threads)
        self.network = self.new_network()
        self.weights, self.load_weights = self.network.weights, self.network.load_weights
        self._parameters = list(self.network.module.parameters())
        if not any(parameter.requires_grad for parameter in self._parameters):
            raise InputError(f"{kind.__name__} has no parameters to train")
        self.optimizer = torch.optim.Adam(self._parameters, eps=1e-6)
        self._logged: dict[str, list[Tensor]] = defaultdict(list)

    def new_network(self) -> TorchNetwork:
        """With the run's first weights."""
        settings = self.settings
        with torch_module.seeded(derive_seed(settings.seed, "initial weights"), settings.device):
            network = make_network(self._kind, self.rules, self._options, settings.device)
            network.try_out()
        return network

    def update(
        self, games: int, past: Tensors | None, progress: float, rng: np.random.Generator
    ) -> tuple[int, dict[str, float]]:
        """See `Learner`."""
        self._logged.clear()
        share = self.settings.teacher_share
        with torch_module.seeded(int(rng.integers(1 << 63)), self.settings.device):
            if not self._teacher:
                steps = self.learn(games, past, progress, rng)
            elif progress < share or share == 1:
                steps = self.imitate(self._teacher, games, progress / share, rng)
            else:
                since = (progress - share) / (1 - share)
                steps = self.learn(games, past, _HANDOVER + (1 - _HANDOVER) * since, rng)
        # Finite weights can still give outputs that are not.
        batch = Batch(self.rules, 8, history=self.network.history)
        self.network.evaluate(*batch.observe(), batch.history())
        means = {name: torch.stack(values).mean() for name, values in self._logged.items()}
        return steps, {name: mean.item() for name, mean in means.items()}

    def learn(
        self, games: int, past: Tensors | None, progress: float, rng: np.random.Generator
    ) -> int:
        """Play the games and learn from them. Returns the number of its moves."""
        raise NotImplementedError

    def imitate(self, teacher: Guest, games: int, progress: float, rng: np.random.Generator) -> int:
        """As `learn`, from the teacher's games: a cross-entropy to its probabilities."""
        settings, teaching = self.settings, Teaching(self.network, teacher, rng)
        rewards = self.company.play(teaching, self.rules, games, rng)
        played = teaching.decisions()
        if len(played) < 2:
            return len(played)
        played.value_targets = played.values
        if np.isnan(played.values).any():  # The teacher has none, so learn how its games end.
            zeros = np.zeros(len(played))
            played.value_targets = seat_advantages(played.games, played.seats, zeros, rewards)
        for _ in range(settings.epochs):
            for some in played.minibatches(settings.batch_size, rng):
                log_probs, other_losses = self.predict(some)
                loss = -(self.network.tensor(some.targets) * log_probs).sum(1).mean()
                self.descend(loss + other_losses, settings.learning_rate * (1 - progress))
                self.log(imitation_loss=loss)
        return len(played)

    def predict(self, some: Decisions) -> tuple[Tensor, Tensor]:
        """The log-probabilities of the actions, and the loss of all but the policy."""
        network = self.network
        network.module.train()
        logits, values, extra = network.forward(some.observations, some.history)
        if not logits.requires_grad:
            raise InputError(f"the logits of {self._kind.__name__} have no gradient")
        targets = network.tensor(some.value_targets)
        losses = {"value_loss": (values - targets).square().mean()}
        if network.has_critic:  # The plain value learns too, for searching and coaching.
            guesses = network.critic(some.observations, some.hands)
            losses["critic_loss"] = (guesses - targets).square().mean()
        loss = self.settings.value_weight * torch.stack([*losses.values()]).sum()
        if network.has_extra_loss:
            losses["extra_loss"] = network.extra_loss(extra, some.hands)
            loss = loss + losses["extra_loss"]
        self.log(**losses)
        return logits.masked_fill(network.tensor(~some.masks), MASKED).log_softmax(1), loss

    def descend(self, loss: Tensor, learning_rate: float) -> None:
        """Take one step of Adam."""
        self.optimizer.param_groups[0]["lr"] = learning_rate
        with torch_module.blamed_on(type(self.network.module)):
            self.optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self._parameters, _MOST_GRADIENT)
            self.optimizer.step()
        self.log(learning_rate=learning_rate)

    def log(self, **statistics: Any) -> None:
        """The run's log gets the mean of each over the update."""
        for name, value in statistics.items():
            self._logged[name].append(torch.as_tensor(value).detach().float().mean())

    def optimizer_state(self) -> Tensors:
        """A copy of Adam's moments."""
        states = self.optimizer.state_dict()["state"]
        named = {f"{n}.{name}": value for n in states for name, value in states[n].items()}
        return torch_module.to_arrays(named)

    def load_optimizer_state(self, arrays: Tensors) -> None:
        """The inverse of `optimizer_state`."""
        states: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, value in arrays.items():
            index, name = key.split(".")
            states[int(index)][name] = torch.tensor(value)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": dict(states)})
