"""The settings that the paired learner reads, apart from its kernels so that they load at once."""

DEFAULTS = {
    "games": 256,
    "batch_size": 512,
    "learning_rate": 3e-3,
    "gae_lambda": 0.8,
    "value_weight": 1.0,
    "lookahead": 8,
    "league_size": 8,
    "league_share": 0.1,
    "evaluations": 10,
    "evaluation_games": 1000,
}
