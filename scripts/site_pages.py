"""MkDocs hooks, so that the same pages read well in the repository and on the site.

The README becomes the front page, and a source file, folder or notebook that a page links to
becomes a page too. A link to one that does not exist is left for MkDocs to report.
"""

import contextlib
import io
import json
import os
import posixpath
import re
from pathlib import Path
from unittest import mock

from mkdocs.structure.files import File, InclusionLevel

from sequence_agents import cli

ROOT = Path(__file__).parents[1]
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")
FENCE = "````"


def on_files(files, config):
    files.append(File.generated(config, "index.md", abs_src_path=str(ROOT / "README.md")))
    for page in files.documentation_pages():
        for target in LINK.findall(page.content_string):
            path = _resolve(page, target)
            uri = _site_uri(path)
            if uri.startswith("source/") and path.exists() and not files.get_file_from_path(uri):
                hidden = InclusionLevel.NOT_IN_NAV
                files.append(File.generated(config, uri, content=_show(path), inclusion=hidden))
    return files


def on_page_markdown(markdown, page, config, files):
    if page.file.src_uri.startswith("source/"):
        return markdown

    def on_site(link):
        uri = _site_uri(_resolve(page.file, link[0]))
        return posixpath.relpath(uri, posixpath.dirname(page.file.src_uri) or ".")

    return re.sub("<!-- flags -->", lambda _: _flags(), LINK.sub(on_site, markdown))


def _resolve(page: File, target: str) -> Path:
    return (Path(page.abs_src_path).parent / target).resolve()


def _site_uri(path: Path) -> str:
    name = Path(os.path.relpath(path, ROOT.resolve())).as_posix()
    if name == "README.md":
        return "index.md"
    return name.removeprefix("docs/") if name.startswith("docs/") else f"source/{name}.md"


def _show(path: Path) -> str:
    if path.suffix == ".ipynb":
        return "\n\n".join(map(_show_cell, json.loads(path.read_text("utf-8"))["cells"]))
    if path.is_dir():
        text = "\n".join(sorted(file.name for file in path.glob("[!_.]*")))
    else:
        text = path.read_text("utf-8")
    return f"# {path.relative_to(ROOT.resolve()).as_posix()}\n\n{_block(text, path.suffix[1:])}"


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
    sections = []
    for command in cli.COMMANDS:
        with (
            mock.patch.dict(os.environ, COLUMNS="84", NO_COLOR="1"),
            contextlib.redirect_stdout(io.StringIO()) as printed,
            contextlib.suppress(SystemExit),
        ):
            cli.main([command, "--help"])
        sections.append(f"## sequence {command}\n\n{_block(printed.getvalue())}")
    return "\n\n".join(sections)
