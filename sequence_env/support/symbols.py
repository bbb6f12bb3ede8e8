"""Text for an output that cannot encode all of it, such as a pipe on Windows."""

import codecs

PLAIN = "sequence_env.plain"  # as in text.encode("cp1252", errors=PLAIN)

# One character for each, so that tables and boards keep their shape.
_LOOKALIKES = dict(
    zip(
        "●■▲◆♠♥♦♣·…−–—×→←≤≥≈‘’“”│─█",  # noqa: RUF001
        "O#^%SHDC|~---x><<>~''\"\"|-#",
        strict=True,
    )
) | {"±": "+-"}


def _replace(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    character = error.object[error.start]
    escaped = character.encode("ascii", "backslashreplace").decode()  # so that names stay apart
    return _LOOKALIKES.get(character, escaped), error.start + 1


codecs.register_error(PLAIN, _replace)
