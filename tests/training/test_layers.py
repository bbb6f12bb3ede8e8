"""The layers that networks begin and end with."""

import numpy as np
import pytest
import torch

import sequence_env as se
from sequence_agents.training import Heads, Lines, Planes
from sequence_env.errors import InputError
from sequence_env.moves import notation

TABLES = [
    se.load_rules("classic"),
    se.load_rules("classic", players=6, teams=3, draw="manual", claims="choose"),
    se.load_rules("kids", players=4),
    se.load_rules("travel"),
    se.load_rules("tiny"),
    se.load_rules("melbourne", free_spaces=False, breakable=True),
]


def observations_of(rules):
    """Floats, from every stage of some games between `greedy` and `random`."""
    batch, greedy, seen = se.Batch(rules, 6), se.opponents.GreedyBot(rules), []
    for move in range(90):
        actions = greedy.choose_many(batch.views(), np.arange(6) + move)
        seen.append(batch.step(actions if move % 3 else batch.random_actions()).observation)
    return np.concatenate(seen) * se.observation_layout(rules).scale


def test_planes_are_those_of_the_environment():
    rules = se.load_rules("classic", players=3)
    observations = se.Batch(rules, 4).reset().observation
    planes = Planes(rules)
    expected = se.observation_planes(rules, observations)
    assert np.array_equal(planes(torch.from_numpy(observations)), expected)
    assert planes.channels == expected.shape[1] and not planes.state_dict()
    with pytest.raises(InputError, match="Planes takes"):
        planes(torch.zeros(2, 9999))


@pytest.mark.parametrize("rules", TABLES, ids=repr)
def test_lines_count_what_a_plain_loop_counts(rules):
    observations, names = observations_of(rules)[::23], Lines(rules).names
    copied = [name for name in names if name in se.plane_names(rules)]
    for observation, planes in zip(observations, se.line_planes(rules, observations), strict=True):
        found = dict(zip(names, planes.reshape(len(names), -1), strict=True))
        flat = se.observation_planes(rules, observation).reshape(-1, len(rules.cells))
        facts = dict(zip(se.plane_names(rules), flat, strict=True))
        chips = np.array([facts[f"chips_{team}"] for team in range(rules.teams)])
        is_open = chips.sum(0) + facts["free"] == 0
        counted = {name: np.zeros(len(rules.cells)) for name in names}
        heart = [rules.cells.index(cell) for cell in rules.heart]
        for cells in [*map(list, rules.windows), heart, heart, heart]:
            ours, *theirs = chips[:, cells].sum(1)
            lacks, held = is_open[cells].sum(), (is_open & (facts["hand"] > 0))[cells].sum()
            if facts["locked"][cells].sum() > 1 and cells is not heart:
                continue
            if not any(theirs) and lacks:
                counted["our_worth"][cells] += 2 * 0.4 ** (min(lacks, 5) - 1)
                counted["ours_lack_1"][cells] += lacks == 1
                counted["ours_lack_1_beyond_hand"][cells] += held > 0 and lacks - held == 1
            if not ours and max(theirs) == sum(theirs):
                counted["theirs_lack_2"][cells] += lacks == 2
            if (
                sum(theirs) == 1
                and ours > 1
                and (rules.breakable or not facts["locked"][cells].any())
            ):
                counted["ours_blocked_lack_0"][cells] += lacks == 0
        for cell, face in enumerate(rules.cell_faces):
            twins = [other == face for other in rules.cell_faces] & is_open
            twins[cell] = False
            counted["twin_our_worth"][cell] = counted["our_worth"][twins].sum()
        for name in ("our_worth", "ours_lack_1", "ours_lack_1_beyond_hand", "theirs_lack_2"):
            assert found[name] == pytest.approx(counted[name], abs=1e-5), name
        for name in ("ours_blocked_lack_0", "twin_our_worth"):
            assert found[name] == pytest.approx(counted[name], abs=1e-5), name
        for name in copied:
            copies = {"wild": rules.copies[-2], "remove": rules.copies[-1]}.get(name.split("_")[0])
            is_counted = copies and "unseen" not in name
            assert found[name] == pytest.approx(facts[name] * (copies if is_counted else 1)), name
        assert len(copied) > 10


@pytest.mark.parametrize("rules", TABLES, ids=repr)
def test_lines_are_the_same_from_the_kernel_from_torch_and_from_bytes(rules):
    observations, lines = observations_of(rules), Lines(rules)
    expected = se.line_planes(rules, observations)
    as_bytes = np.rint(observations / se.observation_layout(rules).scale).astype(np.uint8)
    assert np.array_equal(se.line_planes(rules, as_bytes), expected)
    floats = torch.from_numpy(observations)
    assert np.array_equal(lines(floats), expected) and not lines.state_dict()
    np.testing.assert_allclose(lines(floats.requires_grad_()).detach(), expected, atol=1e-5)


def test_lines_take_any_leading_shape_type_and_device():
    rules = TABLES[0]
    floats, lines = torch.from_numpy(observations_of(rules)[-6:]), Lines(rules)
    expected = lines(floats)
    assert torch.equal(lines(floats[0]), expected[0])
    assert torch.equal(lines(floats[:0]), expected[:0])
    assert torch.equal(lines(floats.unflatten(0, (2, 3))).flatten(0, 1), expected)
    torch.testing.assert_close(lines(floats.bfloat16()), expected.bfloat16(), atol=0.02, rtol=0.02)
    assert lines.to("meta")(floats.to("meta")).shape == expected.shape
    for wrong in (floats[:, 1:], floats.to(torch.uint8)):
        with pytest.raises(InputError, match="Lines takes"):
            Lines(rules)(wrong)


@pytest.mark.slow
def test_an_exported_lines_reads_its_input():
    floats, lines = torch.from_numpy(observations_of(TABLES[0])), Lines(TABLES[0])
    exported = torch.export.export(lines, (floats[:4],)).module()
    torch.testing.assert_close(exported(floats[-4:]), lines(floats[-4:]))


@pytest.mark.parametrize("rules", TABLES, ids=repr)
def test_heads_score_each_move_from_its_own_cells(rules):
    heads, cells = Heads(rules, 1), len(rules.cells)
    torch.nn.init.ones_(heads.cells.weight), torch.nn.init.zeros_(heads.cells.bias)
    logits, values = heads(torch.arange(float(cells)).reshape(1, 1, rules.rows, rules.columns))
    assert values.shape == (1,)
    shown = [card for row in rules.board for card in row]
    for move, logit in zip(notation(rules).moves, logits[0].tolist(), strict=True):
        if move.cell:
            assert logit == rules.cells.index(move.cell)
        elif move.card in rules.board_cards:
            assert logit == max(cell for cell in range(cells) if shown[cell] == move.card)
