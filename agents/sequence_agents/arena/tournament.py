"""A tournament from its settings to its result."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import EllipsisType
from typing import Any

from sequence_agents.arena.competitors import Bots, find_competitors
from sequence_agents.arena.events.event import Event
from sequence_agents.arena.events.league import open_league
from sequence_agents.arena.events.league_folder import FILES, is_league
from sequence_agents.arena.events.league_folder import GAMES as LEAGUE_GAMES
from sequence_agents.arena.events.single import open_single
from sequence_agents.arena.goal import GAMES, Goal, check_goal, check_positive
from sequence_agents.arena.played import Played
from sequence_agents.arena.progress import Progress
from sequence_agents.arena.request import Request
from sequence_agents.arena.result import Result
from sequence_agents.arena.runner import Runner, Venue
from sequence_agents.arena.saving import Outputs
from sequence_agents.arena.schedule import play_missing
from sequence_agents.arena.stats.sprt import Sprt
from sequence_agents.arena.summary import summarise
from sequence_agents.arena.tally import Tally
from sequence_agents.outputs import PathLike, as_path, check_outputs
from sequence_env import Game, Rules, load_rules
from sequence_env.errors import InputError
from sequence_env.record import Record, Seat
from sequence_env.support.arguments import check_index
from sequence_env.support.files import user_path
from sequence_env.support.seeds import check_seed


def evaluate(
    bots: Bots = (),
    rules: Rules | PathLike | None = None,
    *,
    games: int | None = None,
    precision: float | None = None,
    minutes: float | None = None,
    seed: int | EllipsisType | None = ...,
    mixed: bool = False,
    cross_play: bool = False,
    contest: bool = False,
    sprt: Sprt | bool | None = None,
    remove_luck: bool = False,
    luck_value: PathLike | None = None,
    league: PathLike | None = None,
    drop: Iterable[str] = (),
    focus: bool = False,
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
    """Play bots against each other and rate them, as `sequence evaluate` does.

    Args:
        bots: A list, or a dict that gives them names. A bot is anything that `make_bot` takes, a
            class or other factory `(rules, seed)`, or a bot object. `"A+B"`, or a tuple of bots,
            is one team.
        rules: Rules, or a variant's name or file. By default a league's own, or else classic.
        games: For each pair, rounded up to whole rotations; 1,000 by default. With `precision`,
            `minutes` or `sprt`, the most to play.
        precision: Play each match until its 95% interval is within this many points (hundredths)
            of its score.
        minutes: Stop after this long.
        seed: Decides every deal and every bot's seed. None takes a fresh one. By default 0, but a
            league's own in a league, and a fresh one in a contest.
        mixed: Seat all the bots at one table, one a team or one a seat.
        cross_play: Play every pair of the bots as partners, against the last one.
        contest: Use no deal twice, and a seed that the bots cannot guess.
        sprt: Play two bots until this sequential test decides. True means `Sprt()`.
        remove_luck: Give each match an `adjusted` score, which the ratings, `sprt` and `precision`
            then go by.
        luck_value: The file of the value that judges the luck, in place of a shipped one. It
            implies `remove_luck`.
        league: A folder that keeps entrants and games. `bots` join them, and only missing games
            are played. With no bot and none of `games`, `precision`, `minutes` and `resume`,
            nothing is.
        drop: The names of entrants to take out of the league.
        focus: In a league, play only the matches between `bots`, or with one bot all of its own.
        move_timeout: Seconds after which a move forfeits its game.
        workers: Local processes. With 0 the bots play in this one, where a debugger reaches them
            but none can be stopped.
        cluster: The address of a Dask scheduler, to play there.
        send: Further files or folders that the bots need on the cluster.
        json: A file for the whole result.
        csv: A file for one row a match.
        html: A file for a self-contained report.
        records: A file for every game and who sat where, as JSON Lines.
        arrays: A file for every move with its position and its return, as NumPy's `.npz`.
        save_games: A file for the record of each of these games, by its number from 0.
        journal: Where finished games are kept until the end. By default beside the first output;
            with none, nowhere.
        resume: Go on from the journal of the same call.
        overwrite: Discard an unfinished journal.
        progress: Show a bar on standard error.

    Returns:
        The matches, ratings and faults. Print it for the usual tables.

    Raises:
        InputError: A setting is bad, a bot does not load, no value fits the rules for
            `remove_luck`, or games or a result of another tournament would be lost.
        OSError: A file cannot be written, another run holds the journal, or the cluster is lost.

    Example:
        >>> result = evaluate(["greedy", "random"], "kids", precision=5)
        >>> low, high = result.matches[0].ci95
        >>> 0.5 < low and high - low <= 0.1
        True
    """
    is_open = games is None and precision is None and minutes is None and not sprt
    goal = check_goal(games, precision, minutes, sprt)
    request = _request(
        bots,
        rules,
        seed,
        move_timeout,
        goal=None if is_open else goal,
        mixed=mixed,
        cross_play=cross_play,
        contest=contest,
        remove_luck=remove_luck or luck_value is not None,
        luck_value=luck_value,
        focus=focus,
    )
    named = {"json": json, "csv": csv, "html": html, "records": records, "arrays": arrays}
    outputs = Outputs(
        {kind: as_path(path) for kind, path in named.items() if path is not None},
        {number: as_path(path) for number, path in (save_games or {}).items()},
    )
    venue, dropped = Venue(workers, cluster, _listed(send)), _listed(drop)
    inputs = [str(path) for path in (rules, luck_value) if isinstance(path, str | os.PathLike)]
    bar = Progress(shown=progress)
    if league is None:
        if dropped or focus:
            raise InputError(f"--{'drop' if dropped else 'focus'} needs --league")
        path = _journal_path(journal, outputs, resume=resume)
        check_outputs([*outputs.kinds, *([("journal", path)] if path else [])], inputs)
        opening = open_single(request, outputs, path, bar.say, resume=resume, overwrite=overwrite)
    else:
        _check_league(
            mixed=mixed, cross_play=cross_play, contest=contest, sprt=sprt, overwrite=overwrite
        )
        if journal is not None or not os.fspath(league):
            raise InputError("a league needs a folder, and keeps its journal there")
        if focus and not request.named:
            raise InputError("name the bots to focus on")
        folder = user_path(league)
        check_outputs(outputs.kinds, [*inputs, *(folder / name for name in FILES)], coming=folder)
        opening = open_league(request, folder, dropped, bar.say, resume=resume)
    with (
        opening as event,
        contextlib.closing(bar),
        contextlib.closing(Runner(event.candidates, event.terms, venue, bar.say)) as runner,
    ):
        event.admit(runner)
        if event.finished:
            return event.finished
        check_outputs(outputs.kinds, [name for seen in runner.seen.values() for name in seen.read])
        other_rules = [entry.other_rules for entry in event.entries]
        for one, note in zip(event.plan.competitors, other_rules, strict=True):
            if note:
                bar.say(f"{one.name} plays other rules than it learnt: it was {note}")
        tallies = _play(event, runner, bar)
        settings = event.settings | {"files": [entry.listed_files for entry in event.entries]}
        settings |= {"other_rules": other_rules} if any(other_rules) else {}
        result = summarise(event.plan.competitors, tallies, settings)
        outputs.write(result, tallies, runner, bar.say)
        return result


def play_game(
    bots: Bots,
    rules: Rules | PathLike = "classic",
    *,
    number: int,
    games: int = GAMES,
    seed: int = 0,
    mixed: bool = False,
    cross_play: bool = False,
    contest: bool = False,
    move_timeout: float | None = None,
    workers: int = 1,
) -> Game:
    """Play just one game of the tournament that has these settings.

    Args:
        bots: As for `evaluate`.
        rules: Rules, or a variant's name or file.
        number: The game's, from 0 through all the matches.
        games: In each match, which decides the match that `number` lies in.
        seed: The tournament's; for a contest, the one in its result's settings.
        mixed: As for `evaluate`.
        cross_play: As for `evaluate`.
        contest: As for `evaluate`.
        move_timeout: Seconds after which a move forfeits the game.
        workers: 0 plays in this process, where a debugger reaches the bots.

    Returns:
        The finished game, with its history.

    Raises:
        InputError: There is no such game, a setting is bad, or a bot does not load.

    Example:
        >>> play_game(["greedy", "random"], "kids", number=7).is_over
        True
    """
    options = {"mixed": mixed, "cross_play": cross_play, "contest": contest}
    return play_record(bots, rules, number, games, seed, move_timeout, workers, **options).game


def play_record(
    bots: Bots,
    rules: Rules | PathLike,
    number: int,
    games: int = GAMES,
    seed: int = 0,
    move_timeout: float | None = None,
    workers: int = 1,
    **options: bool,
) -> Record:
    """The game of `play_game`, with who sat where."""
    request = _request(bots, rules, seed, move_timeout, goal=check_goal(games), **options)
    plan = request.plan(keeps_moves=True)
    fixtures = request.fixtures(plan)
    each = check_goal(games).deals(fixtures[0].rotations) * fixtures[0].rotations
    index, number = divmod(check_index("the game's number", number, each * len(fixtures)), each)
    fixture, venue = fixtures[index], Venue(min(Venue(workers).workers, 1))
    rivals = [plan.competitors[rival] for rival in fixture.rivals]
    with contextlib.closing(Runner(rivals, plan.terms, venue, print)) as runner:
        for error in runner.load().values():
            raise error
        bots = [runner.places[bot] for bot in fixture.members(plan.competitors)]
        (played,) = runner.map("play", [(fixture, bots, range(number, number + 1))])
    names = fixture.member_names(plan.competitors)
    seats = [Seat(names[member]) for member in fixture.seating(number)]
    return Record(next(played.rebuild(plan.terms.rules, fixture)), seats)


def _play(event: Event, runner: Runner, bar: Progress) -> list[Tally]:
    """Count the stored games, and play those that are missing."""
    competitors, goal, in_league = event.plan.competitors, event.goal, "league" in event.settings
    tallies = [Tally(event.terms, f, competitors, goal, event.journal) for f in event.fixtures]
    is_numbered = len(tallies) == 1 or (goal.is_fixed and not in_league)
    first_games = {
        tally: place * tally.most * tally.fixture.rotations if is_numbered else None
        for place, tally in enumerate(tallies)
    }

    def keep(tally: Tally, played: Played, has_news: bool) -> None:
        rivals = tally.fixture.rivals if has_news else []
        if sum(event.entries[rival].note(competitors[rival], runner) for rival in rivals):
            event.save()
        tally.keep(played)
        bar.report(tally, first_games[tally])

    bar.begin("Measuring the luck of stored games")
    for tally in tallies:
        tally.catch_up(bar.advance)
        if not in_league:
            bar.report(tally, first_games[tally])
    if due := [t for t in tallies if t.fixture.key in event.playable and not t.is_complete]:
        try:
            play_missing(runner, due, goal, bar, keep)
            if not runner.pool.unfinished:  # Otherwise the time is up, or a test has decided.
                event.conclude(runner)
                list(runner.map("finish", [()]))
        finally:
            for rival in {rival for tally in due for rival in tally.fixture.rivals}:
                event.entries[rival].note_objects(competitors[rival])
                with contextlib.suppress(InputError):  # which `keep` has raised
                    event.entries[rival].note(competitors[rival], runner)
            event.save()
    bar.close()
    return tallies


def _journal_path(journal: PathLike | None, outputs: Outputs, *, resume: bool) -> Path | None:
    if journal is None and outputs.paths:
        journal = f"{outputs.paths[0]}.resume"
    if journal is None and resume:
        raise InputError("resume needs the journal, or the outputs, of the run to be finished")
    path = None if journal is None else as_path(journal)
    if path and path.name == LEAGUE_GAMES and is_league(path.parent):
        raise InputError(f"cannot write {path}: it holds a league's games")
    return path


def _request(
    bots: Bots,
    rules: Rules | PathLike | None,
    seed: int | EllipsisType | None,
    move_timeout: float | None,
    *,
    goal: Goal | None,
    **options: Any,
) -> Request:
    return Request(
        rules=None if rules is None else load_rules(rules),
        named=find_competitors(bots),
        seed=None if seed is None or seed is ... else check_seed(seed),
        wants_fresh_seed=seed is None or options.get("contest", False),
        goal=goal,
        move_timeout=check_positive("the move timeout", move_timeout),
        **options,
    )


def _listed(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | os.PathLike) else list(items)


def _check_league(**options: Any) -> None:
    reasons = {
        "mixed": "it keeps matches between two entrants",
        "cross_play": "enter the teams as A+B",
        "contest": "all its matches play the same deals",
        "sprt": "use --precision, or test the two bots outside it",
        "overwrite": "it discards no games; use --drop, or another folder",
    }
    for name, reason in reasons.items():
        if options[name]:
            raise InputError(f"a league takes no --{name.replace('_', '-')}: {reason}")
