"""Intervals, ratings and the sequential test, as pure functions of counts."""
