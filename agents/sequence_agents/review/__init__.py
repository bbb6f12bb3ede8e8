"""Why a bot loses: what its moves cost in a file of records. See docs/review.md."""

from sequence_agents.review.losses import Losses
from sequence_agents.review.reviewing import BotReview, CostlyMove, Review, review_records

__all__ = ["BotReview", "CostlyMove", "Losses", "Review", "review_records"]
