"""Gather the site's pages in build/docs, so that the same ones read well in the repository too.

The README becomes the front page, and a source file, folder or notebook that a page links to
becomes a page too. A link to one that does not exist is left for the site's builder to report.
"""

import contextlib
import io
import json
import os
import re
import shutil
from pathlib import Path

import griffe

ROOT = Path(__file__).resolve().parents[1]
DOCS, PAGES = ROOT / "docs", ROOT / "build" / "docs"
TOP_PAGES = {ROOT / "README.md": "index.md", ROOT / "CHANGELOG.md": "changelog.md"}
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")
FENCE = "````"


class Examples(griffe.Extension):
    """Griffe shows a docstring's example as code only if the heading is in the plural."""

    def on_instance(self, *, obj: griffe.Object, **_: object) -> None:
        if obj.docstring:
            obj.docstring.value = re.sub("(?m)^Example:$", "Examples:", obj.docstring.value)


def gather(page: Path) -> None:
    def on_site(link: re.Match) -> str:
        target = (page.parent / link[0]).resolve()
        if target.exists() and _place(target).is_relative_to(PAGES / "source"):
            _place(target).parent.mkdir(parents=True, exist_ok=True)
            _place(target).write_text(_show(target), "utf-8")
        return Path(os.path.relpath(_place(target), _place(page).parent)).as_posix()

    text = LINK.sub(on_site, page.read_text("utf-8"))
    _place(page).write_text(re.sub("<!-- flags -->", lambda _: _flags(), text), "utf-8")


def _place(path: Path) -> Path:
    if path in TOP_PAGES:
        return PAGES / TOP_PAGES[path]
    if path.is_relative_to(DOCS):
        return PAGES / path.relative_to(DOCS)
    return PAGES / "source" / f"{path.relative_to(ROOT)}.md"


def _show(path: Path) -> str:
    if path.suffix == ".ipynb":
        return "\n\n".join(map(_show_cell, json.loads(path.read_text("utf-8"))["cells"]))
    if path.is_dir():
        text = "\n".join(sorted(file.name for file in path.glob("[!_.]*")))
    else:
        text = path.read_text("utf-8")
    return f"# {path.relative_to(ROOT).as_posix()}\n\n{_block(text, path.suffix[1:])}"


def _show_cell(cell: dict) -> str:
    source = "".join(cell["source"])
    if cell["cell_type"] == "markdown":  # with its links as plain words, since they lead elsewhere
        return re.sub(r"\[([^]]*)\]\((?!\w+:)[^)]*\)", r"\1", source)
    parts = [_block(source, "python")]
    for output in cell["outputs"]:
        data = output.get("data", {"text/plain": output.get("text", "")})
        if picture := data.get("image/png"):
            parts.append(f'<img src="data:image/png;base64,{"".join(picture)}" alt="Output">')
        elif picture := data.get("image/svg+xml"):
            parts.append(f"<div>{''.join(picture)}</div>")
        else:
            parts.append(_block("".join(data.get("text/plain", ""))))
    return "\n\n".join(parts)


def _block(text: str, language: str = "") -> str:
    return f"{FENCE}{language or 'text'}\n{text.rstrip()}\n{FENCE}"


def _flags() -> str:
    from sequence_agents import cli

    os.environ.update(COLUMNS="84", NO_COLOR="1")
    sections = []
    for command in cli.COMMANDS:
        with (
            contextlib.redirect_stdout(io.StringIO()) as printed,
            contextlib.suppress(SystemExit),
        ):
            cli.main([command, "--help"])
        sections.append(f"## sequence {command}\n\n{_block(printed.getvalue())}")
    return "\n\n".join(sections)


if __name__ == "__main__":
    shutil.rmtree(PAGES, ignore_errors=True)
    shutil.copytree(DOCS, PAGES)
    for page in [*TOP_PAGES, *DOCS.rglob("*.md")]:
        gather(page)
