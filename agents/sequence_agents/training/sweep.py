"""Trying every combination of some settings, and comparing them across seeds."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from tabulate import tabulate

from sequence_agents.bots.loading.arguments import split_name
from sequence_agents.training.settings import SETTINGS, check_setting, join_policy, merge_settings
from sequence_env import Rules, load_rules
from sequence_env.errors import InputError, brief, suggest
from sequence_env.support.seeds import derive_seed
from sequence_env.variants.overrides import SETTINGS as RULES
from sequence_env.variants.overrides import tidy

OPTION = "policy."  # before the name of one of the network's own settings
RULE = "rules."  # before the name of a rule
_LONGEST_NAME = 80  # of a folder, since Windows limits a whole path to 260


def check_sweep(sweep: object) -> dict[str, list[Any]]:
    """The values of each setting, checked. A name that the trainer lacks is the network's."""
    if not isinstance(sweep, Mapping):
        raise InputError(f"a sweep maps settings to lists of values, not {brief(sweep)}")
    checked: dict[str, list[Any]] = {}
    flat = dict(sweep)
    for table in ("rules", "policy"):  # TOML reads `rules.line = [3, 4]` as a table
        if isinstance(flat.get(table), Mapping):
            flat |= {f"{table}.{key}": values for key, values in flat.pop(table).items()}
    for written, values in flat.items():
        name = str(written).strip().replace("-", "_")
        name = name.lower() if name.lower() in SETTINGS else name
        if name in ("seed", "seeds"):
            raise InputError("every combination is trained on the same seeds; give --seeds N")
        if name in ("variant", "players", "teams", "rule", "rules"):
            key = name if name in RULES else "hand_size"
            raise InputError(f"a sweep keeps its variant, and names a rule as in rules.{key}=2,3")
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise InputError(f"the sweep needs a list of values for {name}, not {brief(values)}")
        if name in checked:
            raise InputError(f"{name} is swept twice; give all its values at once")
        checked[name] = [_check_value(name, value) for value in values]
        if not checked[name] or any(checked[name].count(value) > 1 for value in checked[name]):
            raise InputError(f"the sweep needs different values for {name}, not {brief(values)}")
    return checked


def _check_value(name: str, value: Any) -> Any:
    if name in SETTINGS:
        return check_setting(name, value)
    if name.startswith(RULE):  # Loading each combination's rules checks these.
        return tidy(value)
    if not re.fullmatch(r"\w+", name.removeprefix(OPTION)) or not str(value).strip():
        raise InputError(
            f"cannot sweep {brief(name)} over {brief(value)}; {suggest(name, SETTINGS)}"
        )
    return str(value).strip()


def combinations(sweep: Mapping[str, Sequence[Any]]) -> dict[str, dict[str, Any]]:
    """Each combination, by the name of its folder. No sweep has one, with no name."""
    found = {}
    for values in itertools.product(*sweep.values()):
        combination = dict(zip(sweep, values, strict=True))
        exact = label(combination, ",")
        name = re.sub(r"[^a-z0-9_.,=-]+", "_", exact.lower())  # fit for any disk and any shell
        if name != exact or len(name) > _LONGEST_NAME or name.endswith((".", ".py")):
            name = f"{name[:_LONGEST_NAME]}-{derive_seed(0, exact) % 16**6:06x}"
        found[name] = combination
    return found


def label(combination: Mapping[str, Any], between: str = " ") -> str:
    """A combination as it is shown."""
    return between.join(f"{name}={value}" for name, value in combination.items())


def combine(base: Mapping[str, Any], combination: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of one combination's runs."""
    if "gae_lambda" in combination and base.get("final_gae_lambda") == base.get("gae_lambda"):
        base = {name: value for name, value in base.items() if name != "final_gae_lambda"}
    settings = merge_settings(base, {k: v for k, v in combination.items() if k in SETTINGS})
    network, options = split_name(settings.get("policy", "window"))
    for name in (name for name in combination if name not in SETTINGS):
        if not name.startswith(RULE):
            options[name.removeprefix(OPTION)] = combination[name]
    return settings | {"policy": join_policy(network, options)}


def combine_rules(base: Rules, combination: Mapping[str, Any]) -> Rules:
    """The rules of one combination's runs."""
    swept = (name for name in combination if name.startswith(RULE))
    return load_rules(base, **{name.removeprefix(RULE): combination[name] for name in swept})


def mean_and_margin(scores: ArrayLike) -> tuple[Any, Any]:
    """The mean over seeds, along the first axis, and half of Student's 95% interval, if any."""
    from scipy.special import stdtrit

    array = np.asarray(scores, float)
    if len(array) < 2:
        return array.mean(0), None
    return array.mean(0), stdtrit(len(array) - 1, 0.975) * array.std(0, ddof=1) / len(array) ** 0.5


def rank(rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Summaries of the combinations, best first, each with how far it is behind the best.

    All have the same seeds, so that difference is taken seed by seed.
    """
    ranked = [dict(row) for row in sorted(rows, key=lambda r: (bool(r["diverged"]), -r["mean"]))]
    for row in ranked:
        row["behind"] = row["behind_ci95"] = None
        is_alike = all(row[key] == ranked[0][key] for key in ("scored_against", "par"))
        if row is not ranked[0] and is_alike and not row["diverged"]:
            gap, margin = mean_and_margin(np.subtract(ranked[0]["scores"], row["scores"]))
            row["behind"] = gap
            row["behind_ci95"] = None if margin is None else [gap - margin, gap + margin]
    return ranked


def table_text(summary: Mapping[str, Any]) -> str:
    """What `sweep.json` holds, for a terminal."""

    def percent(value: float | None, interval: Sequence[float] | None) -> str:
        shown = "" if value is None else f"{100 * value:.1f}"
        return shown + (" [{:.1f}, {:.1f}]".format(*np.multiply(interval, 100)) if interval else "")

    rows = summary["combinations"]
    lines, headers = [], [*summary["sweep"], "score %", "behind the best", "each seed"]
    for row in rows:
        score = "diverged" if row["diverged"] else percent(row["mean"], row["ci95"])
        seeds = " ".join(percent(one, None) for one in row["scores"])
        behind = percent(row["behind"], row["behind_ci95"])
        lines.append([*map(str, row["settings"].values()), score, behind, seeds])
    text = [tabulate(lines, headers, "plain", disable_numparse=True)]
    against, *others = {row["scored_against"] for row in rows}
    where = ", each under its own rules" * any(name.startswith(RULE) for name in summary["sweep"])
    text.append(f"\nFinal scores against {'the opponent of each' if others else against}{where}.")
    if (count := len(summary["seeds"])) < 2:
        return "\n".join(text) + " One seed gives no interval; add --resume --seeds 3."
    unsettled = sum(bool(row["behind_ci95"]) and row["behind_ci95"][0] <= 0 for row in rows)
    doubt = f"\nThe best is not clearly ahead of {unsettled} of the others." if unsettled else ""
    return "\n".join(text) + f" The 95% intervals are across {count} seeds.{doubt}"
