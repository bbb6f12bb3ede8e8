"""Which software made a result: the release, and the commit where there is one."""

import json
import subprocess
from functools import cache
from pathlib import Path

VERSION = "0.2.0"

_HOME = Path(__file__).resolve().parents[2]  # a checkout, or the folder that pip installed into
_SOURCES = ("sequence_env", "agents/sequence_agents")


def software() -> dict[str, str | None]:
    """The `"version"` of sequence-env and its `"commit"`, for a result or a run to record.

    The commit is that of a git checkout, with `-dirty` added if the packages' files differ from
    it, or the one that pip installed from a git URL. Otherwise it is `None`.
    """
    return {"version": VERSION, "commit": _commit(_HOME)}


@cache
def _commit(home: Path) -> str | None:
    try:
        # A user's own repository may hold the installed packages, but not in a checkout's layout.
        is_checkout = all((home / part).exists() for part in (".git", *_SOURCES))
        return _checked_out(home) if is_checkout else _installed(home)
    except (OSError, subprocess.SubprocessError, KeyError):  # no git, or not installed from it
        return None


def _checked_out(home: Path) -> str | None:
    git = ["git", "--no-optional-locks", "--git-dir=.git", "--work-tree=."]
    status = ["status", "--porcelain=v2", "--branch", "--untracked-files=normal", "--", *_SOURCES]
    done = subprocess.run(git + status, cwd=home, capture_output=True, check=True, timeout=30)
    lines = done.stdout.decode(errors="replace").splitlines()
    commit = lines[0].removeprefix("# branch.oid ")
    is_dirty = not all(line.startswith("#") for line in lines)
    return None if commit == "(initial)" else commit + "-dirty" * is_dirty


def _installed(home: Path) -> str:
    origin = home / f"sequence_env-{VERSION}.dist-info" / "direct_url.json"
    return str(json.loads(origin.read_bytes())["vcs_info"]["commit_id"])
