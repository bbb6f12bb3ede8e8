"""The built wheel, installed away from the checkout, with none of the extras in reach."""

import os
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import distribution

import pytest
from packaging.requirements import Requirement
from project.sources import PACKAGES, ROOT

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(command, check=True)
    return next(folder.glob("*.whl"))


def base_dependencies(name):
    for needed in map(Requirement, distribution(name).requires or ()):
        if needed.marker is None or needed.marker.evaluate({"extra": ""}):
            yield needed.name
            yield from base_dependencies(needed.name)


@pytest.fixture(scope="module")
def sequence(wheel, tmp_path_factory):
    """Its base dependencies are links to those here, which saves minutes of installing."""
    home = tmp_path_factory.mktemp("home")
    python = home / "venv" / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "venv"], check=True)
    install = ["--python", python, "install", "--no-deps", "--no-index", "--no-compile", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    packages = next(home.glob("venv/lib/*/site-packages"))
    for package in map(distribution, set(base_dependencies("sequence-env"))):
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(package.locate_file(top))
    # This saves compiling. A kernel is loaded only if the wheel's sources have the same hash.
    for source in PACKAGES:
        for kernel in source.rglob("*.nb?"):
            copy = packages / kernel.relative_to(source.parent)
            copy.parent.mkdir(exist_ok=True)
            shutil.copy(kernel, copy)
    environment = os.environ | {"XDG_CACHE_HOME": str(home)}

    def run(words):
        command = [python.with_name("sequence"), *words.split()]
        return subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)

    return run


def test_the_wheel_holds_two_typed_packages_and_their_data(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    tops = {name.partition("/")[0] for name in names if ".dist-info" not in name}
    assert tops == {"sequence_env", "sequence_agents"}
    files = {
        path.relative_to(source.parent).as_posix()
        for source in PACKAGES
        for path in source.rglob("*.*")
        if "__pycache__" not in path.parts
    }
    assert {"sequence_env/py.typed", "sequence_agents/py.typed"} <= files <= names


@pytest.mark.skipif(os.name == "nt", reason="the environment is made of symbolic links")
def test_the_base_install_evaluates_a_shipped_network(sequence):
    done = sequence("evaluate ppo greedy --variant kids --games 200 --html report.html")
    assert done.returncode == 0 and "95% interval" in done.stdout, done.stderr


@pytest.mark.skipif(os.name == "nt", reason="the environment is made of symbolic links")
@pytest.mark.parametrize(
    ("words", "extra"),
    [
        ("train --variant kids", "train"),
        ("evaluate ismcts greedy", "openspiel"),
        ("evaluate greedy random --cluster tcp://127.0.0.1:1", "cluster"),
    ],
)
def test_a_missing_extra_is_named(sequence, words, extra):
    done = sequence(words)
    assert done.returncode == 2 and f'pip install ".[{extra}]"' in done.stderr, done.stderr
