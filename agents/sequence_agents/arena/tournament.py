"""A tournament from its settings to its result."""

import contextlib
import math
import os
from collections.abc import Iterable, Mapping
from numbers import Real

from sequence_agents.arena.entrants import Bots, find_entrants
from sequence_agents.arena.plan import Plan, mixed_table, round_robin
from sequence_agents.arena.reports.outputs import Outputs, PathLike, as_path, check_paths
from sequence_agents.arena.reports.progress import Progress
from sequence_agents.arena.result import Result
from sequence_agents.arena.schedule import catch_up, play_missing
from sequence_agents.arena.stats.sprt import Sprt
from sequence_agents.arena.store import resuming
from sequence_agents.arena.store.journal import Journal
from sequence_agents.arena.tally import Tally
from sequence_agents.arena.workers.cluster import ClusterPool
from sequence_agents.arena.workers.pools import InProcessPool, LocalPool, Pool
from sequence_env import Game, Rules, load_rules
from sequence_env.errors import InputError
from sequence_env.support.arguments import check_count, check_index
from sequence_env.support.seeds import check_seed

GAMES, SPRT_GAMES = 1000, 1_000_000
_MOST_GAMES, _MOST_WORKERS = 10**12, 1024


def evaluate(
    bots: Bots,
    rules: Rules | PathLike = "classic",
    *,
    games: int | None = None,
    seed: int = 0,
    mixed: bool = False,
    sprt: Sprt | bool | None = None,
    move_timeout: float | None = None,
    workers: int = 1,
    cluster: str | None = None,
    send: Iterable[PathLike] = (),
    json: PathLike | None = None,
    csv: PathLike | None = None,
    html: PathLike | None = None,
    records: PathLike | None = None,
    arrays: PathLike | None = None,
    save_games: Mapping[int, PathLike] | None = None,
    journal: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> Result:
    """Play a round robin, a sequential test or a mixed table, as `sequence evaluate` does.

    A bot is anything that `make_bot` takes, a class or other factory `(rules, seed)`, or a bot
    object; a dict gives them names. `games` is for each pair, and with `sprt` the most to play.
    `workers=0` plays in this process, where a debugger reaches the bots but none can be stopped.
    The journal for `resume` lies beside the first output, unless `journal` names it.
    """
    test = _check_sprt(sprt)
    named = {"json": json, "csv": csv, "html": html, "records": records, "arrays": arrays}
    outputs = Outputs(
        {kind: as_path(path) for kind, path in named.items() if path is not None},
        {number: as_path(path) for number, path in (save_games or {}).items()},
    )
    if games is None:
        games = SPRT_GAMES if test else GAMES
    plan = make_plan(bots, rules, games, seed, mixed, move_timeout, outputs.need_moves)
    if test and (mixed or len(plan.entrants) != 2):
        raise InputError("a sequential test takes exactly two bots, and no mixed table")
    for number in outputs.games:
        check_index("the game to save", number, plan.total)
    sent: list[PathLike] = [send] if isinstance(send, str | os.PathLike) else list(send)
    _check_workers(workers, cluster, sent)
    if journal is None and outputs.paths:
        journal = f"{outputs.paths[0]}.resume"
    if journal is None and resume:
        raise InputError("resume needs the journal, or the outputs, of the run to be finished")
    journal_paths = [] if journal is None else [as_path(journal)]
    inputs = [path for entrant in plan.entrants for path in entrant.digests]
    check_paths(
        outputs.paths + journal_paths, inputs + ([] if isinstance(rules, Rules) else [rules])
    )

    settings = resuming.describe(plan, test)
    book, written = Journal(journal_paths[0] if journal_paths else None), False
    try:
        finished = resuming.take_up(book, plan, settings, resume=resume, overwrite=overwrite)
        with contextlib.closing(Progress(plan.total, finished, shown=progress)) as bar:
            if resume:
                bar.say(f"Resuming after {finished:,} games." if finished else "Nothing to resume.")
            tally = Tally(plan, test, bar.report)
            bar.follow(tally.test)
            catch_up(book, tally)
            if not tally.is_complete:
                with contextlib.closing(_open_pool(plan, workers, cluster, sent, bar)) as pool:
                    play_missing(plan, pool, book, tally, bar.advance)
        result = tally.result(settings, resuming.versions())
        outputs.write(plan, result, book, tally.counted)
        written = True
        return result
    except KeyboardInterrupt:
        if book.path is None:
            raise
        kept = f"{book.games:,} finished games are kept; add --resume to go on."
        raise KeyboardInterrupt(kept) from None
    finally:
        book.close(finished=written)


def play_game(
    bots: Bots,
    rules: Rules | PathLike = "classic",
    *,
    number: int,
    games: int = GAMES,
    seed: int = 0,
    mixed: bool = False,
    move_timeout: float | None = None,
    workers: int = 1,
) -> Game:
    """Play just one game, by its number, of the tournament that has these settings."""
    plan = make_plan(bots, rules, games, seed, mixed, move_timeout, keeps_moves=True)
    number = check_index("the game's number", number, plan.total)
    _check_workers(workers, None, [])
    with contextlib.closing(_local_pool(plan, min(workers, 1))) as pool:
        pool.submit(range(number, number + 1))
        while not (finished := list(pool.collect())):
            pass
    return next(finished[0].rebuild(plan))


def make_plan(
    bots: Bots,
    rules: Rules | PathLike,
    games: int,
    seed: int,
    mixed: bool,
    move_timeout: float | None,
    keeps_moves: bool,
) -> Plan:
    rules, entrants = load_rules(rules), find_entrants(bots)
    count = len(entrants)
    fixtures = (mixed_table(rules, count),) if mixed else round_robin(rules, count)
    if check_count("games", games) > _MOST_GAMES:
        raise InputError(f"games must be at most {_MOST_GAMES:,}, not {games}")
    if move_timeout is not None:
        if not isinstance(move_timeout, Real) or not 0 < float(move_timeout) < math.inf:
            raise InputError(f"the move timeout must be seconds above 0, not {move_timeout!r}")
        move_timeout = float(move_timeout)
    deals = -(-int(games) // len(fixtures[0].seatings))
    return Plan(rules, entrants, fixtures, deals, check_seed(seed), move_timeout, keeps_moves)


def _check_sprt(sprt: Sprt | bool | None) -> Sprt | None:
    if not isinstance(sprt, Sprt | bool | None):
        raise TypeError(f"sprt must be True or an Sprt, not {sprt!r:.60}")
    return Sprt() if sprt is True else sprt or None


def _check_workers(workers: int, cluster: str | None, send: list[PathLike]) -> None:
    check_index("workers", workers, _MOST_WORKERS + 1)
    if cluster is not None and workers != 1:
        raise InputError("choose workers or a cluster; a cluster uses all the workers that it has")
    if send and cluster is None:
        raise InputError("files are sent only to a cluster; local workers read them where they lie")


def _open_pool(
    plan: Plan, workers: int, cluster: str | None, send: list[PathLike], bar: Progress
) -> Pool:
    if cluster is None:
        return _local_pool(plan, workers)
    return ClusterPool(plan, cluster, send, bar.say)


def _local_pool(plan: Plan, workers: int) -> Pool:
    harmless = plan.move_timeout is None and all(bot.is_built_in for bot in plan.entrants)
    if workers == 0 or (workers == 1 and harmless):
        return InProcessPool(plan)
    return LocalPool(plan, workers)
