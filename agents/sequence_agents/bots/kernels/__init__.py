"""The compiled parts of `heuristic` and `search`. Nothing here checks its arguments."""
