"""Positions that other Sequence programs got wrong. The cases are model-written."""

import json
from pathlib import Path

import pytest

import sequence_env as se

CASES = json.loads((Path(__file__).parents[1] / "data" / "positions.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_position(case):
    rules = se.load_rules(case["variant"], **case["overrides"])
    game = se.Game.from_position(rules, **case["position"])
    for move in case["moves"]:
        game.play(move)
    legal = {str(move) for move in game.legal_moves()}
    for key, expected in case["expect"].items():
        if key == "sequences":
            owners = [team for team, _ in game.sequences]
            assert [owners.count(team) for team in range(rules.teams)] == expected
        elif key == "legal":
            assert legal >= set(expected)
        elif key == "illegal":
            assert legal.isdisjoint(expected)
        elif key == "only_legal":
            assert legal == set(expected)
        elif key == "chips":
            assert {cell: game.chips.get(cell) for cell in expected} == expected
        elif key == "rewards":
            assert game.rewards == pytest.approx(expected)
        else:
            assert getattr(game, key) == expected
