"""One search, guided by the heuristic or by any network. See docs/hidden-cards.md."""

from sequence_agents.search.batch import Found, search_batch

__all__ = ["Found", "search_batch"]
