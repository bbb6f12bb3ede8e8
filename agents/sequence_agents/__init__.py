"""Bots for Sequence, the arena that rates them and the trainer that makes them."""

from sequence_agents.bots.loading.registry import bot_names, make_bot

__all__ = ["bot_names", "make_bot"]
