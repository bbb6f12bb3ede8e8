import json
from pathlib import Path

HERE = Path(__file__).parent


class Configured:
    def __init__(self, rules, seed):
        settings = json.loads((HERE / "settings.json").read_text())
        self.place = int((HERE / settings["weights"]).read_text())

    def choose(self, view):
        return view.legal_moves()[self.place]
