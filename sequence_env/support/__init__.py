"""Helpers that know nothing of the game: checks of arguments, files, memory and seeds."""
