"""Matches between bots, with intervals and ratings; docs/arena.md is the manual."""

from sequence_agents.arena.findings import (
    Adjusted,
    Cause,
    Course,
    Rating,
    Standing,
    Timing,
    Verdict,
)
from sequence_agents.arena.result import Result, load_result
from sequence_agents.arena.stats.sprt import Sprt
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
