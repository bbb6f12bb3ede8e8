"""Damage for the readers' property tests."""

from hypothesis import strategies as st

_SNIPPETS = [*'"[]{},=:#\n\t\\ -0', '"""', "9" * 30, "1e9", "null", "true", "[]", "\ufeff", "**"]


@st.composite
def damaged(draw, content):
    """The bytes with a few stretches cut out, replaced or repeated."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.sampled_from(range(len(content) + 1)))
        stop = start + draw(st.sampled_from([0, 0, 1, 1, 1, 2, 8, 40]))
        snippets = st.sampled_from([b"", content[start:stop] * 2, *map(str.encode, _SNIPPETS)])
        content = content[:start] + draw(snippets | st.binary(max_size=3)) + content[stop:]
    return content
