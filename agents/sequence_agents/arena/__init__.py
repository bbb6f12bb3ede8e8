"""Matches between bots, with intervals and ratings; docs/arena.md is the manual."""

from sequence_agents.arena.result import (
    Adjusted,
    Cause,
    Course,
    Rating,
    Result,
    Standing,
    Timing,
    Verdict,
)
from sequence_agents.arena.stats.sprt import Sprt
from sequence_agents.arena.store.results import load_result
from sequence_agents.arena.tournament import evaluate, play_game

__all__ = [
    "Adjusted",
    "Cause",
    "Course",
    "Rating",
    "Result",
    "Sprt",
    "Standing",
    "Timing",
    "Verdict",
    "evaluate",
    "load_result",
    "play_game",
]
