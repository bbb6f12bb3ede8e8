"""Reading a variant's `board` as people have it: typed, or pasted from a sheet or a program."""

from sequence_env.variants.board.reading import read_board
from sequence_env.variants.board.slips import find_slips

__all__ = ["find_slips", "read_board"]
