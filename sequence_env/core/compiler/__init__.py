"""The only code that extends Numba. It knows nothing of the game."""
