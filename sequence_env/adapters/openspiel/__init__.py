"""Importing this registers `python_sequence` with OpenSpiel; see docs/openspiel.md."""

from sequence_env.support.extras import require_extra

require_extra("openspiel", "pyspiel")

from sequence_env.adapters.openspiel.game import SequenceGame, load_game  # noqa: E402
from sequence_env.adapters.openspiel.state import SequenceState  # noqa: E402

__all__ = ["SequenceGame", "SequenceState", "load_game"]
