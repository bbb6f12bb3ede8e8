import re
import shutil
import sys
from pathlib import Path

import pytest

from sequence_agents import bot_names, make_bot
from sequence_agents.bots.loading.registry import find_recipe
from sequence_agents.bots.loading.shipped import FOLDER
from sequence_agents.network import tensor_files
from sequence_env import Game, load_rules
from sequence_env.opponents import GreedyBot

pytestmark = pytest.mark.usefixtures("scratch")

KIDS = load_rules("kids")
BOT = """
from pathlib import Path
with (Path(__file__).parent / "imports.txt").open("a") as log:
    log.write("x")
class Bot:
    def __init__(self, rules, seed, depth: int = 1, rate=0, eager=False, tag: str = "", any=None):
        self.seed, self.settings = seed, (depth, rate, eager, tag, any)
    def choose(self, view):
        return view.legal_moves()[0]
class Mute:
    def __init__(self, rules, seed): ...
class Bare(Bot):
    def __init__(self): ...
class Needy(Bot):
    def __init__(self, rules, seed, weights): ...
"""


@pytest.fixture(autouse=True)
def bot_file(scratch):
    Path("mine.py").write_text(BOT)


def test_a_built_in_bot_follows_its_seed():
    view = Game(KIDS, 1).view()
    assert isinstance(make_bot("greedy", KIDS), GreedyBot)
    moves = [make_bot("random", KIDS, seed).choose(view) for seed in (*range(20), 0)]
    assert moves[0] == moves[-1] and len(set(moves)) > 1


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("", (1, 0, False, "", None)),
        ("@depth=3,rate=0.5,eager=True,tag=007,any=2", (3, 0.5, True, "007", 2)),
        ("@ depth = 1e3 , eager = no ,", (1000, 0, False, "", None)),
        ("@tag=a,b@c/d.py:E,any=word", (1, 0, False, "a,b@c/d.py:E", "word")),
    ],
)
def test_settings_are_converted_to_suit_the_signature(settings, expected):
    bot = make_bot(f"mine.py:Bot{settings}", KIDS, 5)
    assert (bot.seed, repr(bot.settings)) == (5, repr(expected))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gredy", "did you mean 'greedy'"),
        ("Greedy", "did you mean 'greedy'"),
        ("greedy@depth=2", "it takes none"),
        ("mine.py:Bot@dept=2", "did you mean 'depth'"),
        ("mine.py:Bot@depth", "name=value"),
        ("mine.py:Bot@depth=2.5", "whole number"),
        ("mine.py:Bot@depth=2,depth=3", "twice"),
        ("mine.py:Bot@eager=maybe", "true or false"),
        ("mine.py:Bot@seed=1", "no setting 'seed'"),
        ("mine.py:bot", "did you mean 'Bot'"),
        ("mine.py", "mine.py:Class"),
        ("mien.py:Bot", "did you mean 'mine.py'"),
        ("mine.py:Mute", "no method choose"),
        ("mine.py:Bare", r"must take \(rules, seed\)"),
        ("mine.py:Needy", "add @weights="),
        ("runs/none", "no file or folder"),
        ("ppo@weights=none.safetensors", "no file or folder"),
        ("no_such_module:Bot", "cannot import"),
    ],
)
def test_a_wrong_name_is_refused_with_its_cause(name, message):
    with pytest.raises(ValueError, match=message):
        make_bot(name, KIDS)


def test_a_file_that_fails_is_refused_with_the_line():
    Path("broken.py").write_text("\n\nimport sys; sys.exit(3)")
    with pytest.raises(ValueError, match=r"SystemExit: 3 \(line 3\)"):
        make_bot("broken.py:Bot", KIDS)


def test_a_file_is_imported_once_until_it_is_edited():
    for name in ("mine.py:Bot", "./mine.py:Bot", "mine:Bot"):
        make_bot(name, KIDS)
    assert Path("imports.txt").read_text() == "x"
    Path("mine.py").write_text(BOT.replace("int = 1", "int = 2"))
    assert make_bot("mine.py:Bot", KIDS).settings[0] == 2


def test_a_file_saved_on_windows_in_an_odd_folder_reads_the_same():
    Path("my bots@v=2, é").mkdir()
    Path("my bots@v=2, é/mine.py").write_text(BOT, encoding="utf-8-sig", newline="\r\n")
    assert make_bot("my bots@v=2, é/mine.py:Bot@depth=4", KIDS).settings[0] == 4


@pytest.mark.parametrize("folder", ["a,b", "rate=1,decay=0.5", "v@2,rate=1", "v@rate=1, b=2"])
@pytest.mark.parametrize(
    "form",
    ["{}", "ppo@weights={}", "champion@weights={},simulations=9", "mine.py:Needy@weights={}"],
)
def test_a_comma_or_an_at_in_a_path_is_no_setting(folder, form):
    Path(folder).mkdir()
    for path in (folder, shutil.copy(FOLDER / "kids.safetensors", f"{folder}/latest.safetensors")):
        recipe = find_recipe(form.format(path))
        assert Path(recipe.settings["weights"]).exists() and folder in recipe.settings["weights"]
        assert recipe.settings.keys() == {"weights", *re.findall("simulations", form)}


@pytest.mark.parametrize("version", [1, "0", None])
def test_weights_of_another_environment_version_are_refused(version):
    content = (FOLDER / "kids.safetensors").read_bytes()
    tensors, description = tensor_files.decode("network", content, "")
    content = tensor_files.encode(
        "network", tensors, description | {"environment_version": version}
    )
    Path("new.safetensors").write_bytes(content)
    with pytest.raises(ValueError, match=f"environment version {version!r}.*play version 0"):
        make_bot("new.safetensors", KIDS)


def test_two_files_each_get_the_module_beside_them():
    for version in ("old", "new"):
        Path(version).mkdir()
        Path(version, "arena_model.py").write_text(f"VERSION = {version!r}")
        Path(version, "bot.py").write_text(f"import arena_model{BOT}Bot.model = arena_model")
    found = [make_bot(f"{folder}/bot.py:Bot", KIDS).model.VERSION for folder in ("old", "new")]
    assert found == ["old", "new"]


def test_a_package_registers_a_bot(tmp_path):
    Path("rival_bots.py").write_text(BOT)
    Path("rival-1.0.dist-info").mkdir()
    Path("rival-1.0.dist-info/METADATA").write_text("Name: rival\nVersion: 1.0\n")
    points = "[sequence_env.bots]\nrival = rival_bots:Bot\ngreedy = rival_bots:Bot\n"
    Path("rival-1.0.dist-info/entry_points.txt").write_text(points)
    sys.path.append(str(tmp_path))
    assert "rival" in bot_names()
    assert make_bot("rival@depth=9", KIDS).settings[0] == 9
    assert isinstance(make_bot("greedy", KIDS), GreedyBot)
