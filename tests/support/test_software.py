"""The version and the commit that results record."""

import json
import shutil
import subprocess

import pytest

import sequence_env as se
from sequence_env.support import software

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def repository(folder, *files):
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", "-C", folder]
    for command in ("init", "add .", "commit -m first", "rev-parse HEAD"):
        output = subprocess.check_output([*git, *command.split()], text=True)
    return output.strip()


@pytest.fixture
def commit_at(monkeypatch):
    def ask(home):
        monkeypatch.setattr(software, "_HOME", home)
        software._commit.cache_clear()
        found = software.software()
        assert found["version"] == se.__version__
        return found["commit"]

    return ask


def test_a_checkout_gives_its_commit_and_says_when_its_code_differs(tmp_path, commit_at):
    commit = repository(tmp_path, "sequence_env/a.py", "agents/sequence_agents/b.py")
    (tmp_path / "results.json").touch()
    assert commit_at(tmp_path) == commit
    (tmp_path / "agents/sequence_agents/b.py").write_text("changed")
    assert commit_at(tmp_path) == commit + "-dirty"


@pytest.mark.parametrize("home", [".", ".venv/lib/site-packages"])
def test_an_install_inside_a_users_repository_gives_only_what_pip_noted(tmp_path, commit_at, home):
    repository(tmp_path, f"{home}/sequence_env/a.py", f"{home}/sequence_agents/b.py")
    assert commit_at(tmp_path / home) is None
    origin = tmp_path / home / f"sequence_env-{se.__version__}.dist-info" / "direct_url.json"
    origin.parent.mkdir()
    origin.write_text(json.dumps({"url": "file:///a/clone", "dir_info": {}}))
    assert commit_at(tmp_path / home) is None
    origin.write_text(json.dumps({"vcs_info": {"vcs": "git", "commit_id": "abc123"}}))
    assert commit_at(tmp_path / home) == "abc123"
