"""The game in plain English, for language models: a view, and the move in a reply."""

from sequence_env.text.replies import read_move
from sequence_env.text.views import describe_view

__all__ = ["describe_view", "read_move"]
