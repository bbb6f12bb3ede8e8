"""Exact answers for variants as small as `tiny`; see docs/openspiel.md."""

from sequence_agents.exact.exploitability import Exploitability, cfr_exploitability, exploitability
from sequence_agents.exact.value import game_value

__all__ = ["Exploitability", "cfr_exploitability", "exploitability", "game_value"]
