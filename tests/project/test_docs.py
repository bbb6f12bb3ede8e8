"""Every code block of the README and the docs runs, in order, in one folder for each page.

A block whose first line is a comment with a file's name is saved as that file. Training is cut
short and servers stop at once. Commands that install or would start the tests are only checked.
"""

import contextlib
import io
import os
import re
import shlex
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import dask
import psutil
import pytest
import uvicorn

from sequence_agents import cli
from sequence_agents.bench import suite

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SHORT_RUN = "--steps=200 --games=16 --evaluations=1 --evaluation-games=10 --workers=1"
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
# As SLURM would, but it runs only the first job, and on this machine.
SBATCH = """#!/bin/sh
mkdir job 2>/dev/null && cp "$1" job/script && { sh job/script >job/log 2>&1 & }
echo "Submitted batch job $$"
"""
each_page = pytest.mark.parametrize(
    "page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix()
)


@pytest.fixture
def sandbox(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr("sys.stdin", io.StringIO("moves\nquit\n"))
    monkeypatch.setattr("webbrowser.open", lambda address: None)
    monkeypatch.setattr(uvicorn.Server, "run", lambda server, sockets: None)
    monkeypatch.setattr(suite, "_in_child", lambda *_: {"batch1/1": 1.0, "fill/1": 1.0})
    for name, script in {"sbatch": SBATCH, "scancel": "#!/bin/sh\n"}.items():
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    loopback = {
        "jobqueue.slurm.scheduler-options": {
            "host": "127.0.0.1",
            "dashboard_address": "127.0.0.1:0",
        },
        "jobqueue.slurm.worker-extra-args": ["--host", "127.0.0.1", "--no-dashboard"],
    }
    with dask.config.set(loopback), contextlib.ExitStack() as background:
        yield background


def run_command(line, background):
    line = line.replace(" agents/", f" {shlex.quote(ROOT.as_posix())}/agents/")
    program, *words = shlex.split(line.replace("\\", "/"), comments=True)
    if program.endswith("python") and words[0] in ("train.py", "evaluate.py"):
        program, words[0] = "sequence", words[0].removesuffix(".py")
    if program == "sequence":
        if "--all-hands" in words:
            words += ["--steps=2000"]
        elif words[0] == "train" and "--resume" not in words:
            words = shlex.split(re.sub(r"--minutes \S+", SHORT_RUN, shlex.join(words)))
            words += SHORT_RUN.split()
        assert cli.main(words) == 0, line
    elif program == "dask":
        process = psutil.Popen([sys.executable, "-m", "dask", *words[:-1]])
        background.callback(lambda: (process.kill(), process.wait()))
    elif program == "make":
        subprocess.run(["make", "--dry-run", *words], cwd=ROOT, check=True)
    elif program == "pip" or words[:2] == ["-m", "pip"]:  # test_wheel.py really installs
        assert set(re.findall(r"\w+", "".join(re.findall(r"\[.*?\]", line)))) <= EXTRAS.keys()
        assert "-c" not in words or (ROOT / words[words.index("-c") + 1]).is_file()
    else:
        assert program.endswith("python"), f"no way to run: {line}"
        script = words[:2] if words[0] == "-m" else words[:1]
        subprocess.run([sys.executable, *script, "--help"], check=True, cwd=ROOT)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@pytest.mark.slow
@each_page
def test_every_code_block_runs(page, sandbox):
    text, names = page.read_text(encoding="utf-8"), {}
    text = text.replace("8786", free_port()).replace("8150", free_port())
    text = text.replace("learn(200_000)", "learn(1024)")
    for language, code in BLOCK.findall(text):
        if file := re.match(r"# (\S+\.(?:py|toml))\n", code):
            Path(file[1]).write_text(code, encoding="utf-8")
            assert text.count(file[1]) > 1, f"no command uses {file[1]}"
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language in ("sh", "bat"):
            for line in code.splitlines():
                run_command(line, sandbox)
        else:
            assert language == "text", f"a block of {language!r} is not run"


def test_the_readme_and_the_site_lead_to_every_page():
    readme, site = ((ROOT / name).read_text("utf-8") for name in ("README.md", "mkdocs.yml"))
    for page in PAGES[1:]:
        name = page.relative_to(ROOT / "docs").as_posix()
        assert f"(docs/{name})" in readme and f"- {name}\n" in site, name


@each_page
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
