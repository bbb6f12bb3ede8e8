"""The paired learner: a share of each minibatch's games on every thread, then one step of Adam."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network import matrix
from sequence_agents.network.inference import Tensors
from sequence_agents.network.kernels import forward
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.tables import list_tables
from sequence_agents.search.network_play import new_room
from sequence_agents.training.settings import Settings
from sequence_agents.training.window.games import SUMS, Recipe, learn_from_games
from sequence_agents.training.window.gradients import take_step
from sequence_agents.training.window.notes import new_notes
from sequence_agents.training.window.units import fresh_weights, revived
from sequence_env import Rules, observation_layout

_LEAST_SHARE = 256  # moves for each thread, lest adding up their gradients take most of the time
_SAMPLE_GAMES = 200  # in which a unit of the weights to start from must once be active
_WARM_UP = 20  # steps
# Shares of the learning rate. The board sums hundreds of rows, and at the full rate most of its
# units die. The query must grow until a blunder is a hundred logits behind.
_BOARD_RATE, _DENSE_RATE, _QUERY_RATE = 0.2, 0.3, 1.2


class PairedLearner:
    """A `Learner` for the window network in self-play. docs/network.md explains the method."""

    def __init__(
        self,
        rules: Rules,
        settings: Settings,
        width: int = matrix.DEFAULT_WIDTH,
        tables: str = "",
    ) -> None:
        self._tables, self._settings = list_tables(rules, tables), settings
        self._width, self._steps = matrix.check_width(width), 0
        first = fresh_weights(self._width, np.random.default_rng(settings.seed))
        rows, columns = shape = matrix.pack(first).shape
        # The parameters, and Adam's two moments.
        self._state = matrix.new_matrix(3 * rows, columns).reshape(-1, *shape)
        self._gradients = matrix.new_matrix(settings.threads * rows, columns).reshape(-1, *shape)
        self._rates, self._used = _rates(rows, columns), matrix.rows_in_use(rules, rows)
        self.load_weights(first)
        largest = max(self._tables, key=lambda table: observation_layout(table).size)
        self._rooms = [
            (new_room(largest, self._folded), new_notes(columns)) for _ in self._gradients
        ]

    def update(
        self, games: int, past: Tensors | None, progress: float, rng: np.random.Generator
    ) -> tuple[int, dict[str, float]]:
        settings, threads = self._settings, len(self._rooms)
        share = max(settings.batch_size // threads, min(settings.batch_size, _LEAST_SHARE))
        recipe = Recipe(settings.lookahead, settings.gae_lambda, settings.value_weight, 0.0, share)
        if settings.start_from and not self._steps:
            self._revive(recipe._replace(moves=_SAMPLE_GAMES * 100), rng)
        others = self._folded
        if past is not None and settings.league_share:
            others = matrix.fold(matrix.pack(past))
            recipe = recipe._replace(league_share=settings.league_share)
        rate, totals = settings.learning_rate * (1 - progress), np.zeros(len(SUMS))
        with ThreadPoolExecutor(threads) as pool:
            while (left := games - int(totals[SUMS.index("games")])) > 0:
                seeds = rng.integers(1 << 63, size=threads, dtype=np.uint64)
                play = partial(
                    self._play, self._tables[rng.integers(len(self._tables))], others, recipe
                )
                jobs = [(n, seeds[n], (left + threads - 1 - n) // threads) for n in range(threads)]
                elsewhere = [pool.submit(play, *job) for job in jobs[1:]]
                sums = play(*jobs[0]) + sum(job.result() for job in elsewhere)
                totals += sums
                self._step(max(sums[SUMS.index("moves")], share * threads), rate)
        total = dict(zip(SUMS, totals.tolist(), strict=True))
        moves, pairs = max(total["moves"], 1), max(total["pairs"], 1)
        variance = total["target_squares"] - total["targets"] * total["targets"] / moves
        return int(total["moves"]), {
            "learning_rate": rate,
            "value_loss": total["value_errors"] / moves,
            "explained_variance": 1 - total["value_errors"] / max(variance, 1e-9),
            "pair_loss": total["pair_errors"] / pairs,
            "paired_share": total["pairs"] / moves,
        }

    def _play(
        self, rules: Rules, others: Floats, recipe: Recipe, thread: int, seed: np.uint64, games: int
    ) -> NDArray[np.float64]:
        sums, (room, notes) = np.zeros((1, len(SUMS))), self._rooms[thread]
        outputs = self._gradients[thread], sums.view(np.uint8)
        learn_from_games(
            rules.table, self._folded, others, recipe, room, notes, seed, games, *outputs
        )
        return sums[0]

    def _step(self, moves: float, rate: float) -> None:
        self._steps += 1
        rates = self._rates * np.float32(rate * min(self._steps / _WARM_UP, 1.0))
        parts = matrix.token_parts()
        take_step(
            self._state, self._gradients, *parts, float(moves), rates, self._steps, self._folded
        )

    def _revive(self, recipe: Recipe, rng: np.random.Generator) -> None:
        seed = rng.integers(1 << 63, dtype=np.uint64)
        self._play(self._tables[0], self._folded, recipe, 0, seed, _SAMPLE_GAMES)
        self.load_weights(
            revived(
                matrix.unpack(self._state[0], self._width),
                matrix.unpack(self._gradients[0], self._width),
                rng,
            )
        )
        self._gradients[0] = 0

    def weights(self) -> Tensors:
        tensors = matrix.unpack(self._state[0], self._width)
        return matrix.resized(tensors, matrix.has_house_tokens(self._tables[0]))

    def load_weights(self, weights: Tensors) -> None:
        self._state[0] = matrix.pack(weights)
        self._folded = matrix.fold(self._state[0])

    def optimizer_state(self) -> Tensors:
        return {"moments": self._state[1:, self._used], "steps": np.array([self._steps])}

    def load_optimizer_state(self, arrays: Tensors) -> None:
        if arrays:
            self._state[1:, self._used], self._steps = arrays["moments"], int(arrays["steps"][0])


def _rates(rows: int, columns: int) -> Floats:
    rates, (_, query, value) = np.ones(rows, np.float32), forward.dense_rows(columns)
    shared = value + 2
    rates[: forward.MOVE_ROWS] = rates[shared : shared + matrix.BOARD_SHARED_ROWS] = _BOARD_RATE
    rates[forward.TRUNK_ROWS : shared] = _DENSE_RATE
    rates[query:value] = _QUERY_RATE
    return rates
