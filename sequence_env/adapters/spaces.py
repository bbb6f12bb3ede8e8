"""An action space that samples from a mask quickly."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from sequence_env.adapters.kernels import draw_from_mask

_INT8 = np.dtype(np.int8)


class QuickDiscrete(Discrete):
    """`Discrete.sample(mask)` takes longer than our whole step, so this has a shorter way.

    Args:
        n: The number of actions.
        seed: Decides the samples.
        start: The first action.
        dtype: The type of an action, in those versions of Gymnasium that take one.
    """

    draws_as_discrete = False  # the very same actions from a seed, which is a little slower

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        """Draw an action, as `Discrete.sample` does.

        Args:
            mask: int8 [n], with 1 for the actions to draw from.
            probability: float64 [n], in place of a mask.

        Returns:
            The action; the first one if the mask is empty.
        """
        is_mask = type(mask) is np.ndarray and mask.dtype is _INT8 and mask.ndim == 1
        if (
            is_mask
            and probability is None
            and len(mask) == self.n
            and 1 in (ones := mask.tobytes())
        ):
            if self.draws_as_discrete:
                lot = (int(self.np_random.integers(count := ones.count(1))) + 0.5) / count
            else:
                lot = self.np_random.random()
            if (action := draw_from_mask(mask, lot)) >= 0:
                return self.start + action
        return super().sample(mask, probability)
