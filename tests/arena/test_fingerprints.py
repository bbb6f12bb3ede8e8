import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from sequence_agents import make_bot
from sequence_agents.arena.entrants import find_entrant
from sequence_agents.bots.loading.needed_files import needed_files
from sequence_env import load_rules

KIDS = load_rules("kids")
BOT = """
import json, logging, os
from pathlib import Path
import numpy as np
HERE = Path(__file__).parent

def note(path, text):
    with open(path, "a") as file:
        file.write(text)

def fetch(path):
    return open(path).read()

class Bot:
    def __init__(self, rules, seed, style="calm", out="default.txt"):
        self.out, self.style = out, style
    def choose(self, view):
        {line}

if __name__ == "__main__":
    evaluate([Bot, "greedy"], json="result.json")
"""
FILES = "p.json a.txt bot.json calm.json w_1.npy result.json default.txt data/p.json data/b.txt"


def fingerprint(bot):
    return find_entrant(bot).fingerprint(KIDS)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize(
    ("line", "data"),
    [
        ("json.loads((HERE / 'p.json').read_text())", "p.json"),
        ("Library(os.path.join(HERE, 'data', 'b.txt'))", "data/b.txt"),
        ("open(f'{HERE}/p.json')", "p.json"),
        ("open(Path(__file__).with_suffix('.json'))", "bot.json calm.json"),
        ("fetch(HERE / f'{self.style}.json')", "bot.json calm.json"),
        ("np.load(HERE / f'w_{view.seat}.npy')", "w_1.npy"),
        ("list(HERE.glob('*.npy'))", "w_1.npy"),
        ("Model.from_pretrained(HERE / 'data')", "data/p.json data/b.txt"),
        ("note(HERE / 'a.txt', fetch(HERE / 'p.json'))", "p.json"),
        ("note(HERE / 'data' / 'b.txt', 'x')", ""),
        ("open(json.load(open('p.json'))['where'], 'a')", "p.json"),
        ("(HERE / 'a.txt').open(mode='a'); (HERE / 'a.txt').read_text()", ""),
        ("json.dump(1, open(HERE / 'p.json', 'w')); np.save('w_1.npy', 1)", ""),
        ("(HERE / 'a.txt').write_text((HERE / 'a.txt').read_text())", "a.txt"),
        ("os.path.isdir(HERE / 'data'); os.listdir('.')", ""),
        ("logging.basicConfig(filename=str(HERE / 'a.txt'))", ""),
    ],
)
def test_data_counts_and_logs_do_not(line, data):
    write({f"home/{name}": "1" for name in FILES.split()})
    write({"home/bot.py": BOT.format(line=f"note(self.out, ''); {line}")})
    digests = find_entrant("home/bot.py:Bot").digests
    found = {Path(path).relative_to(Path("home").absolute()) for path in digests}
    assert found == set(map(Path, ["bot.py", *data.split()]))


def test_a_fingerprint_follows_content_and_not_places():
    line = "import helper; note(self.out, fetch(self.style) + fetch(HERE / 'p.json'))"
    files = {"bot.py": BOT.format(line=line), "helper.py": "", "p.json": "1", "style.txt": "1"}
    write({f"home/{name}": text for name, text in files.items()})
    bot = "{0}/bot.py:Bot@style={0}/style.txt,out=moves.txt".format
    seen = [fingerprint(bot("home"))]
    write({"moves.txt": "a log", "home/unused.json": "1"})
    shutil.copytree("home", "moved")
    assert fingerprint(bot("home")) == fingerprint(bot("moved")) == seen[0]
    assert Path("moves.txt").absolute() in needed_files(find_entrant(bot("home")).recipe).to_send
    for name, text in files.items():
        write({f"home/{name}": text + "\n"})
        seen.append(fingerprint(bot("home")))
    seen += map(fingerprint, ["greedy", "random", "search", "search@simulations=9"])
    assert len(set(seen)) == len(seen)


def test_an_installed_bot_is_known_by_its_own_package(monkeypatch):
    source = "import other\nfrom . import taste\nopen(HERE / 'p.json')\nraise SystemExit"
    names = ["pack/__init__.py", "pack/taste.py", "pack/unused.py", "other.py"]
    write({f"site/{name}": "raise SystemExit" for name in names})
    write({"site/pack/bot.py": source, "site/pack/p.json": "1"})
    monkeypatch.syspath_prepend("site")
    entrant = find_entrant("pack.bot:Bot")
    found = sorted(Path(path).name for path in entrant.digests)
    assert found == ["__init__.py", "bot.py", "p.json", "taste.py"]
    assert not needed_files(entrant.recipe).to_send


def test_a_class_or_object_is_known_by_its_code_and_values():
    weights, calls, taste = np.zeros(3), [], {"wild": 1}
    write({"table.json": "1"})

    class Mine:
        depth, made = 1, 0

        def __init__(self, rules, seed, width=1):
            Mine.made += 1
            self.width = width

        def choose(self, view):
            calls.append(view)
            return weights[taste["wild"] + self.depth] + len(Path("table.json").read_text())

    seen = [fingerprint(Mine)]
    Mine(KIDS, 0).choose(None)
    assert fingerprint(Mine) == seen[0]
    for change in (
        lambda: weights.fill(1),
        lambda: taste.update(wild=0),
        lambda: setattr(Mine, "depth", 2),
        lambda: write({"table.json": "2"}),
        lambda: setattr(Mine, "choose", lambda self, view: 0),
    ):
        change()
        seen.append(fingerprint(Mine))
    seen += map(fingerprint, [partial(Mine, width=2), Mine(KIDS, 0), Mine(KIDS, 0, width=2)])
    assert len(set(seen)) == len(seen)


@pytest.mark.parametrize("name", ["greedy", "heuristic", "ppo"])
def test_a_built_in_bot_as_an_object_has_one_fingerprint(name):
    first, second = make_bot(name, KIDS), make_bot(name, KIDS)
    assert fingerprint(first) == fingerprint(second) != fingerprint(make_bot("random", KIDS))


@pytest.mark.slow
def test_a_scripts_class_has_the_same_fingerprint_in_every_run():
    script = (
        "from sequence_agents.arena.fingerprints import object_digest\n"
        "KINDS = {'card', 'wild', 'remove'}\n"
        "class Mine:\n"
        "    def choose(self, view): return view.kind in {'dead', 'pass'} | KINDS\n"
        "print(object_digest(Mine()))\n"
    )
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", "\n" * seed + script],
            env=os.environ | {"PYTHONHASHSEED": str(seed)},
        )
        for seed in (1, 2)
    }
    assert len(printed) == 1
