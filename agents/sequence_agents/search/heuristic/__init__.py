"""How `heuristic` scores plays, judges positions and guesses the other hands."""
