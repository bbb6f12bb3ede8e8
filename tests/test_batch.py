"""`Batch`: its promises about slots, threads and processes, its search tools and its refusals."""

import copy
import gc
import multiprocessing
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from reference.digests import digest, random_steps
from reference.setups import BOARDS, SAMPLE, everything, label, made_up_rules, midgame

import sequence_env as se
from sequence_env.core.compiler.thread_pool import Ledger
from sequence_env.core.layout import STATE_BYTES
from sequence_env.support import memory

KIDS = se.load_rules("kids")


def states(batch):
    return [everything(batch.game(slot)) for slot in range(batch.size)]


@pytest.mark.parametrize(("variant", "overrides"), [*SAMPLE, ("tiny", {})], ids=label)
def test_a_slot_plays_the_same_games_at_any_size_and_with_any_threads(variant, overrides):
    rules, played = se.load_rules(variant, **overrides), []
    for size, threads in ((70, 1), (70, 2), (131, 3), (200, 12)):
        batch = se.Batch(rules, size, seed=4, threads=threads)
        step, chunks = batch.reset(), []
        for _ in range(120):
            batch.step(batch.random_actions(), out=step)
            chunks += [array[:70].tobytes() for array in step]
        played.append(digest([*chunks, batch.play_out("greedy")[:70].tobytes()]))
    assert len(set(played)) == 1


@pytest.mark.parametrize(
    "rules",
    [*map(se.load_rules, se.builtin_variants()), *(made_up_rules(**b) for b in BOARDS.values())],
    ids=[*se.builtin_variants(), *BOARDS],
)
def test_every_byte_of_the_output_is_written_and_none_beyond_it(rules):
    batch, fenced = se.Batch(rules, 33, threads=2), []
    for array in batch.reset():
        fenced.append(np.full((len(array) + 80, *array.shape[1:]), 1, array.dtype))
    out = se.Step(*(array[40:-40] for array in fenced))
    for _ in range(30):
        out.observation[:], out.action_mask[:] = 0xAA, True
        batch.step(batch.random_actions(), out=out)
        views = [batch.game(slot).view() for slot in range(batch.size)]
        assert np.array_equal(out.observation, [view.observation() for view in views])
        assert np.array_equal(out.action_mask, [view.action_mask() for view in views])
    assert all((array[:40] == 1).all() and (array[-40:] == 1).all() for array in fenced)


def test_neighbouring_seeds_share_no_games():
    decks = [tuple(game["deck"]) for seed in (0, 1) for game in states(se.Batch(KIDS, 100, seed))]
    assert len(set(decks)) == 200


def test_choosing_actions_changes_no_game_and_returned_arrays_never_change():
    batch, twin = se.Batch(KIDS, 20), se.Batch(KIDS, 20)
    first = batch.reset()
    twin.reset()
    kept = copy.deepcopy(first)
    for _ in range(60):
        actions = batch.random_actions()
        batch.random_actions()
        assert all(map(np.array_equal, batch.step(actions), twin.step(actions)))
    assert all(map(np.array_equal, first, kept))


def test_without_autoreset_an_ended_game_waits_for_its_reset():
    batch = se.Batch(KIDS, 30, autoreset=False)
    step, paid = batch.reset(), np.zeros((30, 2))
    while not step.terminated.all():
        before, step = step, batch.step(np.where(step.terminated, -7, batch.random_actions()))
        assert np.array_equal(
            step.observation[before.terminated], before.observation[before.terminated]
        )
        paid += step.rewards
    assert np.array_equal(paid, batch.rewards) and not step.action_mask.any()
    chosen = np.arange(30) % 3 == 0
    assert np.array_equal(batch.reset(where=chosen).terminated, ~chosen)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("bad", "cause"),
    [(0, "slot 50: .*free space"), (-1, "slot 50: .*out of range"), (10**9, "slot 50: .*range")],
)
def test_one_bad_action_is_named_and_no_game_moves(threads, bad, cause):
    batch = se.Batch(KIDS, 64, threads=threads)
    before, actions = states(batch), batch.random_actions()
    actions[[50, 60]] = bad
    with pytest.raises(se.IllegalMove, match=cause):
        batch.step(actions)
    assert states(batch) == before


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("actions", "change", "cause"),
    [
        (lambda legal: legal[:3], {}, r"shape \(4,\), not \(3,\)"),
        (lambda legal: legal[:, None], {}, r"not \(4, 1\)"),
        (lambda legal: legal + 0.0, {}, "integers, not float64"),
        (lambda legal: legal > 0, {}, "integers, not bool"),
        (lambda legal: ["pass"] * 4, {}, "integers"),
        (lambda legal: np.full(4, 2**63 + 5, np.uint64), {}, "out of range"),
        (list, {"observation": lambda array: array[:3]}, "out.observation must be uint8"),
        (list, {"action_mask": lambda array: array.view(np.uint8)}, "out.action_mask must be bool"),
        (list, {"observation": np.asfortranarray}, "C-contiguous"),
        (list, {"rewards": read_only}, "out.rewards must be writable"),
        (list, {"to_move": list}, "out.to_move must be a NumPy array"),
    ],
)
def test_a_wrong_array_never_reaches_a_kernel(actions, change, cause):
    batch = se.Batch(KIDS, 4)
    step = batch.reset()
    out = step._replace(**{name: spoil(getattr(step, name)) for name, spoil in change.items()})
    before = states(batch)
    with pytest.raises((ValueError, TypeError), match=cause):
        batch.step(actions(batch.random_actions()), out=out)
    assert states(batch) == before


def test_actions_of_any_integer_type_and_stride_are_taken():
    results = set()
    for convert in (list, np.int16, np.uint64, read_only, lambda a: a.repeat(2)[::2]):
        batch = se.Batch(KIDS, 8)
        results.add(batch.step(convert(batch.random_actions())).observation.tobytes())
    assert len(results) == 1


def test_a_batch_filled_from_a_view_holds_different_games_that_all_fit_it():
    view = midgame("classic", {"players": 3}).view()
    batch = se.Batch(view.rules, 50)
    batch.fill(view, seed=1)
    first = states(batch)
    assert np.array_equal(batch.views(), view.packed.repeat(50, axis=0))
    assert len({tuple(game["deck"]) for game in first}) == 50
    batch.fill(view, seed=1)
    assert states(batch) == first
    batch.fill(view, where=[3])
    assert [slot for slot, game in enumerate(states(batch)) if game != first[slot]] == [3]
    with pytest.raises(ValueError, match="differ from the batch's"):
        se.Batch(KIDS, 2).fill(view)


def test_copies_between_slots_read_before_they_write():
    batch = se.Batch(KIDS, 4)
    a, b, c, d = states(batch)
    batch.copy_slots([0, 1], [1, 0])
    assert states(batch) == [b, a, c, d]
    batch.copy_slots(3, [0, 2])
    assert states(batch) == [d, a, d, d]
    for source, target, cause in (
        (4, 0, "0 to 3, not 4"),
        (0, [1, 1], "twice"),
        ([0, 1], 2, "2 slots"),
    ):
        with pytest.raises(ValueError, match=cause):
            batch.copy_slots(source, target)


@pytest.mark.parametrize("bot", ["random", "greedy", "heuristic"])
def test_playing_out_ends_every_game_and_follows_its_seed(bot):
    batch, results = se.Batch(KIDS, 60), []
    game = se.Game(KIDS, 0)
    for seed in (1, 1, 2):
        batch.fill(game.view(), seed=0)
        batch.forfeit([7])
        rewards = batch.play_out(bot, seed=seed)
        assert batch.is_over.all() and batch.turns[7] == 0
        assert rewards.tolist() == [batch.game(slot).rewards for slot in range(60)]
        results.append(states(batch))
    assert results[0] == results[1] != results[2]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda b: pickle.loads(pickle.dumps(b))])
def test_a_copy_of_a_threaded_batch_goes_on_identically(duplicate):
    batch = se.Batch(KIDS, 64, threads=2)
    random_steps(batch)
    twin = duplicate(batch)
    assert random_steps(twin) == random_steps(batch)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning", "ignore:os.fork")
@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods()))
)
def test_a_child_process_goes_on_after_its_parent_has_stepped(method):
    batch, context = se.Batch(KIDS, 64, threads=2), multiprocessing.get_context(method)
    random_steps(batch)
    answers = context.SimpleQueue()
    child = context.Process(target=random_steps, args=(batch, answers), daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0 and answers.get() == random_steps(batch)


def test_batches_on_threads_of_their_own_do_not_disturb_each_other():
    def play(setting):
        return random_steps(se.Batch(KIDS, 512, *setting))

    settings = list(product((0, 1), (1, 2)))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(play, settings)) == list(map(play, settings))


def test_the_helpers_end_with_their_batch():
    gc.collect()
    before = set(threading.enumerate())
    batch = se.Batch(KIDS, 64, threads=3)
    random_steps(batch)
    helpers = set(threading.enumerate()) - before
    assert len(helpers) == 2
    del batch
    assert not any(helper.is_alive() for helper in helpers)


def test_a_batch_too_large_for_memory_is_refused():
    assert STATE_BYTES + 8 <= 1000
    with pytest.raises(MemoryError, match=r"1,000,000,000,000 games needs [\d,.]+ GB .* available"):
        se.Batch(KIDS, 10**12)


def test_a_containers_limit_counts_as_the_memory(tmp_path, monkeypatch):
    (tmp_path / "cgroup").write_text("0::/jobs/mine\n")
    (tmp_path / "jobs" / "mine").mkdir(parents=True)
    (tmp_path / "jobs" / "mine" / "memory.max").write_text("max\n")
    (tmp_path / "jobs" / "memory.max").write_text("100000000\n")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUP", tmp_path / "cgroup")
    with pytest.raises(MemoryError):
        se.Batch(KIDS, 100_000)


def shares_of(seconds_shared, calls=3000):
    """Whether each call is shared, where one thread takes 200 microseconds."""
    ledger, shared = Ledger(2), []
    for call in range(calls):
        shared.append(ledger.should_share)
        ledger.enter("step", seconds_shared(call) if shared[-1] else 200e-6)
    return np.array(shared)


def test_threads_share_while_it_pays_through_an_odd_stall():
    assert shares_of(lambda call: 5e-3 if call % 500 == 499 else 110e-6).mean() > 0.99


@pytest.mark.parametrize("stall_every", [1, 10])
def test_one_thread_works_alone_while_helpers_stall_and_no_longer(stall_every):
    shared = shares_of(
        lambda call: 4e-3 if call < 5000 and call % stall_every == 0 else 110e-6, calls=8000
    )
    assert shared[1000:5000].mean() < 0.05
    assert shared[7000:].mean() > 0.99


@pytest.mark.parametrize(
    "seeds", [[2**63 + 5, 7], [2**70, 2**63 - 1], np.array([2**64 - 1, 0], np.uint64)]
)
def test_a_batch_deals_what_a_game_does_from_any_seed(seeds):
    batch = se.Batch(se.load_rules("kids"), 2)
    batch.deal(seeds)
    games = [se.Game(batch.rules, seed) for seed in seeds]
    assert [batch.game(slot).deck for slot in range(2)] == [game.deck for game in games]
