"""The stored form of a game, behind `Game.save` and `sequence_env.record`."""
