"""An action space that samples from a mask quickly."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

_INT8, _BOOL = np.dtype(np.int8), np.dtype(np.bool_)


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
        is_mask = type(mask) is np.ndarray and mask.dtype == _INT8 and mask.shape == (self.n,)
        if is_mask and probability is None:
            legal = mask.view(_BOOL).nonzero()[0]
            if 0 < (count := len(legal)) == mask.tobytes().count(1):
                if self.draws_as_discrete:
                    return self.start + legal[self.np_random.integers(count)]
                return self.start + legal[int(self.np_random.random() * count)]
        return super().sample(mask, probability)
