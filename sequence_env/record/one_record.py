"""One record, and its text."""

from collections.abc import Sequence
from dataclasses import dataclass

from sequence_env.errors import RecordError
from sequence_env.game import Game
from sequence_env.record_format.document import Seat, check_seats
from sequence_env.record_format.text import read_record, write_record
from sequence_env.support.files import decode_text


@dataclass(frozen=True)
class Record:
    """A game, and who played it.

    Attributes:
        game: The game as far as it was played.
        seats: One `Seat` for each player, from seat 0. `None` if the record names nobody.

    Raises:
        InputError: If there is not one seat for each player.
        TypeError: If `game` is no `Game`, or a seat is no `Seat` with a name.

    Example:
        >>> from sequence_env import Game, load_rules
        >>> seats = [Seat("Ada", person=True), Seat("ppo")]
        >>> Record(Game(load_rules("kids"), 7), seats).seats[1].name
        'ppo'
    """

    game: Game
    seats: Sequence[Seat] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.game, Game):
            raise TypeError(f"a record is made of a Game, not of {type(self.game).__name__}")
        if self.seats is not None:
            object.__setattr__(self, "seats", check_seats(self.seats, self.game.rules))


def dumps(game: Game | Record, *, pretty: bool = False) -> str:
    """The record of a game, as JSON text. It shows every hand.

    Args:
        game: A game, or a `Record`, which also names who sat where.
        pretty: Lay it out over many lines, as `Game.save` does.

    Returns:
        One line without its end, unless `pretty`.

    Raises:
        TypeError: If `game` is neither. A `View` has no record.

    Example:
        >>> from sequence_env import Game, load_rules
        >>> game = Game(load_rules("kids"), seed=7)
        >>> loads(dumps(game)).hands == game.hands
        True
    """
    record = game if isinstance(game, Record) else Record(game)
    return write_record(record.game, record.seats, pretty=pretty)


def loads(text: str | bytes) -> Game:
    """The game in one record's text, replayed move by move.

    Args:
        text: What `dumps` gave. Bytes are UTF-8, or UTF-16 or UTF-32 with a byte-order mark.

    Returns:
        A game that goes on as the saved one would. `RecordFile` also gives its seats.

    Raises:
        RecordError: If the record is cut off, edited or of a newer version. It names the move.
    """
    if isinstance(text, bytes | bytearray):
        text = decode_text(bytes(text), "the record", RecordError)
    if not isinstance(text, str):
        raise TypeError(f"a record's text is str or bytes, not {type(text).__name__}")
    return read_record(Game, text)[0]
