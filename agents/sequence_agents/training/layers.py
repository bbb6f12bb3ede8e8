"""The first and the last layer of a network that works on the board's cells."""

from itertools import count
from typing import Any

import numpy as np

from sequence_env import Rules, observation_layout, observation_planes, plane_names
from sequence_env.errors import InputError
from sequence_env.line_counts import OPEN_BITS, TWIN_PLANES, line_planes, line_tables
from sequence_env.moves import notation
from sequence_env.support.extras import require_extra
from sequence_env.variants.rules import check_rules

require_extra("train", "torch")
import torch  # noqa: E402

_BOARD_UNITS = 32


class Planes(torch.nn.Module):
    """A torch module from flat observations to channels-first planes, with nothing to learn.

    It gives what `sequence_env.observation_planes` gives, on whichever device it is moved to.

    Args:
        rules: The rules whose observations it takes.

    Attributes:
        names: What each channel holds.
        channels: How many there are, for the first convolution.

    Example:
        >>> from sequence_env import load_rules
        >>> rules = load_rules("kids")
        >>> planes = Planes(rules)
        >>> observations = torch.zeros(5, observation_layout(rules).size)
        >>> planes(observations).shape == (5, planes.channels, rules.rows, rules.columns)
        True
    """

    _sources: torch.Tensor  # [channels, rows, columns]: the feature that each cell copies

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self.names = plane_names(check_rules(rules))
        self.channels = len(self.names)
        self._features = observation_layout(rules).size
        sources = torch.tensor(observation_planes(rules, np.arange(self._features)))
        self.register_buffer("_sources", sources, persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        """Lay observations out on the board.

        Args:
            observations: [..., features].

        Returns:
            [..., channels, rows, columns], of the same type.

        Raises:
            InputError: The last dimension is not the observation's size.
        """
        _check_features("Planes", self._features, observations)
        cells = observations.index_select(-1, self._sources.flatten())
        return cells.unflatten(-1, self._sources.shape)


class Lines(torch.nn.Module):
    """A torch module that tells each cell what the windows through it hold, with nothing to learn.

    With these planes a network can judge each cell alone, and need not learn the board's geometry.
    It gives what `sequence_env.line_planes` gives, on whichever device it is moved to.

    A window is any `line` cells in a row. It is *ours* or *theirs* while that team can still fill
    it, and it *lacks* its open cells. A heart counts as three more. Each of these channels sums
    over the windows through the cell:

    | Channels | |
    |---|---|
    | `our_worth`, `their_worth` | Windows, weighed by how little they lack |
    | `our_promise`, `their_promise` | Weighed also by whether the cards are held, unseen or gone |
    | `ours_lack_K`, `theirs_lack_K` | Those that lack K cells |
    | `ours_lack_K_beyond_hand` | Those that the hand helps, and that lack K cells besides |
    | `ours_blocked_lack_K`, `theirs_blocked_lack_K` | Those that one removal would open |
    | `next_team_lacks_1` | With three teams or more: the threats of the team that moves next |
    | `twin_...` | The first four, at the other open cells that show the same card |

    The rest are copied from `Planes`, with wild and remove cards in hand as whole numbers.

    Args:
        rules: The rules whose observations it takes.

    Attributes:
        names: What each channel holds.
        channels: How many there are, for the first layer.

    Example:
        >>> from sequence_env import load_rules
        >>> lines = Lines(load_rules("classic"))
        >>> lines(torch.zeros(5, 615)).shape, lines.names[0]
        (torch.Size([5, 33, 10, 10]), 'our_promise')
    """

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        names, tables = line_tables(check_rules(rules))
        self.names, self.channels = list(names), len(names)
        self._rules, self._features = rules, observation_layout(rules).size
        covers = np.zeros((len(rules.cells), len(tables.windows)), np.float32)
        for cell, windows in enumerate(np.split(tables.through, tables.through_ends)[:-1]):
            covers[cell, windows] = 1
        twins = (tables.faces[:, None] == tables.faces) & ~np.eye(len(tables.faces), dtype=bool)
        self._tables: Any = torch.nn.Module()
        for name, array in (tables._asdict() | {"covers": covers, "twins": twins}).items():
            self._tables.register_buffer(name, torch.tensor(array), persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        """Count what the windows hold.

        Args:
            observations: Floats from 0 to 1, [..., features].

        Returns:
            [..., channels, rows, columns], of the same type.

        Raises:
            InputError: The last dimension is not the observation's size, or they are not floats.
        """
        _check_features("Lines", self._features, observations)
        if not observations.is_floating_point():
            raise InputError(f"Lines takes floats from 0 to 1, not {observations.dtype}")
        # torch's compiler, its tracer and its gradients cannot see into a kernel.
        is_watched = torch.compiler.is_compiling() or torch.jit.is_tracing()
        if is_watched or observations.requires_grad or not observations.is_cpu:
            return self._in_torch(observations)
        planes = line_planes(self._rules, observations.float().numpy())
        return torch.from_numpy(planes).to(observations.dtype)

    def _in_torch(self, observations: torch.Tensor) -> torch.Tensor:
        tables, teams, dtype = self._tables, self._rules.teams, observations.dtype
        facts = observations[..., tables.cell_sources]  # [..., cells, planes]
        locked, free, held, unseen = facts[..., teams : teams + 4].unbind(-1)
        keys = ((facts[..., :teams] > 0) * tables.chip_keys[:teams]).sum(-1) + (locked > 0)
        is_open = (keys == 0) & (free <= 0)
        prospects = (held <= 0) * (1 + (unseen > 0) + (unseen > 1.5 * tables.one_unseen))
        keys = torch.nn.functional.pad(keys + is_open * tables.open_keys[prospects], (0, 1))
        keys = keys[..., tables.windows].sum(-1) + tables.first_keys
        rows = tables.owner_rows[keys % 2**OPEN_BITS] + tables.open_rows[keys // 2**OPEN_BITS]
        sums = tables.covers.to(dtype) @ tables.shares.to(dtype)[rows]
        twins = tables.twins.to(dtype) @ (sums[..., :TWIN_PLANES] * is_open[..., None])
        board = observations[..., None, tables.board_sources] * tables.board_scales.to(dtype)
        board = board.expand(*facts.shape[:-1], -1)
        planes = torch.cat([sums.to(dtype), twins.to(dtype), facts, board], -1)
        return planes.unflatten(-2, (self._rules.rows, self._rules.columns)).movedim(-1, -3)


class Heads(torch.nn.Module):
    """A network's last layer: from what it has made of each cell to the logits and the value.

    A move on a cell is scored from that cell. A move that names only a card, such as taking it,
    is scored from the best cell that shows it. The other moves and the value come from the mean.

    Args:
        rules: The rules whose actions it scores.
        channels: How many numbers each cell has.

    Example:
        >>> from sequence_env import load_rules
        >>> logits, values = Heads(load_rules("classic"), 32)(torch.zeros(5, 32, 10, 10))
        >>> logits.shape, values.shape
        (torch.Size([5, 349]), torch.Size([5]))
    """

    _of_cards: torch.Tensor  # [moves of a card, its cells]: scores
    _of_actions: torch.Tensor  # [actions]: the score that each is

    def __init__(self, rules: Rules, channels: int) -> None:
        super().__init__()
        moves = notation(check_rules(rules)).moves
        placed = [move for move in moves if move.cell or move.card in rules.board_cards]
        kinds = list(dict.fromkeys(move.kind for move in placed))
        # The scores are each cell's for each kind, the value, the other moves', and the cards'.
        at = np.arange(len(rules.cells) * len(kinds)).reshape(-1, len(kinds))
        sources = {m: at[rules.cells.index(m.cell), kinds.index(m.kind)] for m in placed if m.cell}
        others = [move for move in moves if move not in placed]
        of_cards = [move for move in placed if not move.cell]
        sources |= dict(zip([*others, *of_cards], count(at.size + 1)))
        faces = np.array(rules.cell_faces)
        shown = [at[faces == rules.cards.index(m.card), kinds.index(m.kind)] for m in of_cards]
        padded = np.array([np.resize(scores, max(map(len, shown))) for scores in shown])
        self.register_buffer("_of_cards", torch.tensor(padded), persistent=False)
        self.register_buffer("_of_actions", torch.tensor([*map(sources.get, moves)]), False)
        self.cells = torch.nn.Linear(channels, len(kinds))
        self.board = torch.nn.Sequential(
            torch.nn.Linear(channels, _BOARD_UNITS),
            torch.nn.ReLU(),
            torch.nn.Linear(_BOARD_UNITS, 1 + len(others)),
        )

    def forward(self, board: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Score the actions, and judge the position.

        Args:
            board: [n, channels, rows, columns].

        Returns:
            Logits [n, actions], and values [n].
        """
        cells = board.movedim(1, -1).flatten(1, 2)  # keeps the gradient's channels last, too
        by_cell, overall = self.cells(cells).flatten(1), self.board(cells.mean(1))
        size = len(board)
        shown = by_cell.gather(1, self._of_cards.T.flatten().expand(size, -1))
        by_card = shown.unflatten(1, (-1, len(self._of_cards))).amax(1)
        scores = torch.cat([by_cell, overall, by_card], 1)
        return scores.gather(1, self._of_actions.expand(size, -1)), overall[:, 0]


def _check_features(layer: str, features: int, observations: torch.Tensor) -> None:
    if observations.shape[-1:] != (features,):
        shape = list(observations.shape)
        raise InputError(f"{layer} takes observations [n, {features}], not {shape}")
