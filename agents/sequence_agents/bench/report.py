"""The figures as a table of ratios, and as a chart of speed against batch size."""

import io
from collections.abc import Iterator, Mapping
from typing import Any

Figures = Mapping[str, float]
Row = tuple[str, str, str]  # the path, its figure, and what that is compared with

_VARIANTS = {
    "kids": "Kids",
    "travel": "Travel",
    "melbourne": "melbourne",
    "teams": "three teams of two",
}


def by_size(figures: Figures, series: str) -> dict[int, float]:
    """Where a size was timed in several ways, the fastest."""
    rates: dict[int, float] = {}
    for name, rate in figures.items():
        if name.startswith(f"{series}/"):
            size = int(name.rpartition("/")[2])
            rates[size] = max(rate, rates.get(size, 0.0))
    return rates


def _best(figures: Figures, series: str) -> tuple[float, int]:
    return max(((rate, size) for size, rate in by_size(figures, series).items()), default=(0, 0))


def _times(rate: float, other: float | None, name: str) -> str:
    return f"{rate / other:.2f}x {name} ({other:,.0f})" if other else ""


def _batch_rows(figures: Figures) -> Iterator[Row]:
    alone, _ = _best(figures, "batch1")
    for cores, path in ((1, "Batch, one core"), (2, "Batch, two threads")):
        (rate, size), (peer, peer_size) = (_best(figures, f"{s}{cores}") for s in ("batch", "pgx"))
        if rate:
            against = _times(rate, peer, f"Pgx connect_four at {peer_size:,}")
            yield f"{path}, {size:,} games", f"{rate:,.0f} steps/s", against
            if cores == 1:
                yield "", "", _times(rate, figures[f"fill/{size}"], "only filling the same bytes")
            else:
                yield "", "", _times(rate, alone, "our one core")
    if busy := figures.get("busy/2"):
        against = _times(busy, figures["busy/1"], "one thread")
        yield "Batch, two threads, one core taken", f"{busy:,.0f} steps/s", against
    if million := figures.get("batch1/1000000"):
        tenth = _times(million, figures["batch1/100000"], "100,000 games")
        yield "Batch, one core, 1,000,000 games", f"{million:,.0f} steps/s", tenth


def _rows(figures: Figures) -> Iterator[Row]:
    yield from _batch_rows(figures)
    for key, path in _VARIANTS.items():
        if rate := figures.get(f"variant/{key}"):
            against = _times(rate, figures["variant/classic"], "two-player classic")
            yield f"Batch, one core, {path}", f"{rate:,.0f} steps/s", against
    for key, path, peer in (
        ("aec", "PettingZoo loop", "connect_four_v3"),
        ("gymnasium", "Gymnasium vector env, against greedy", "SyncVectorEnv"),
        ("sb3", "SB3 vector env, against greedy", "DummyVecEnv"),
        ("ppo", "Gymnasium vector env, against ppo", ""),
        ("torch", "The same, against a torch network", "the network alone"),
        ("trainer", "The trainer, by self-play", ""),
    ):
        if rate := figures.get(f"{key}/ours"):
            yield path, f"{rate:,.0f} steps/s", _times(rate, figures.get(f"{key}/peer"), peer)
    if rate := figures.get("search/ours"):
        against = _times(rate, _best(figures, "passes")[0], "the network alone")
        yield "search_batch, with a torch network", f"{rate:,.0f} rows/s", against
    for bot in ("random", "greedy"):
        if rate := figures.get(f"games/{bot}"):
            against = _times(
                figures[f"turns/{bot}"], _best(figures, "batch1")[0], "Batch, in turns"
            )
            yield f"Whole games, {bot}", f"{rate:,.0f} games/s", against
    for key, path in (("clone", "Clone a game"), ("sample", "Sample a view")):
        if rate := figures.get(f"call/{key}"):
            yield path, f"{1e6 / rate:.1f} us", ""
    for cache in ("warm", "cold"):
        if seconds := figures.get(f"startup/{cache}"):
            yield f"Start to the first step, {cache} cache", f"{seconds:.1f} s", ""
    if kept := figures.get("memory/game"):
        yield "Memory", f"{kept:,.0f} bytes a game", ""


def as_headline(result: Mapping[str, Any]) -> str:
    """The README's sentence."""
    (rate, _), (peer, _) = (_best(result["figures"], series) for series in ("batch1", "pgx1"))
    return (
        f"One core makes [{rate / 1e6:.1f} million steps a second](docs/speed.md), "
        f"{rate / peer:.1f} times Pgx's Connect Four"
    )


def as_table(result: Mapping[str, Any]) -> str:
    machine, rows = result["machine"], list(_rows(result["figures"]))
    versions = ", ".join(f"{name} {number}" for name, number in machine["versions"].items())
    pinned = "" if machine["pinned"] else ", not pinned"
    paths, rates = (max((len(row[k]) for row in rows), default=0) for k in (0, 1))
    lines = [f"{path:<{paths}}  {rate:>{rates}}  {other}".rstrip() for path, rate, other in rows]
    if "pgx" not in machine["versions"]:
        lines += ["", 'To time the peers too, install the bench extra: pip install ".[bench]"']
    title = f"{machine['processor']}, {machine['cores']} cores{pinned}, {machine['system']}"
    return "\n".join([title, versions, "", *lines])


def as_chart(result: Mapping[str, Any]) -> bytes:
    """A PNG."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

    figure = Figure(figsize=(8, 4.4), dpi=110, layout="constrained")
    axes = figure.subplots()
    for series, label, colour, style in (
        ("fill", "only filling the output, one core", "0.55", ":"),
        ("batch2", "Batch, two threads", "#1f5fa8", "--s"),
        ("batch1", "Batch, one core", "#1f5fa8", "-o"),
        ("pgx2", "Pgx Connect Four, two cores", "#c8641e", "--s"),
        ("pgx1", "Pgx Connect Four, one core", "#c8641e", "-o"),
    ):
        if rates := by_size(result["figures"], series):
            axes.loglog(list(rates), list(rates.values()), style, color=colour, ms=4, label=label)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(EngFormatter(sep=""))
        axis.set_minor_formatter(NullFormatter())
    axes.set(xlabel="games in the batch", ylabel="steps a second")
    axes.set_title(f"Classic Sequence on {result['machine']['processor']}", parse_math=False)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize="small")
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
