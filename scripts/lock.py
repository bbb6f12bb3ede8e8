"""Print a constraints file: what the `dev` extra has installed here, or with --lowest, the lowest
versions that a base install accepts."""

import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path

# The locked versions have no wheels for a later Python, which takes the newest instead.
PYTHONS = 'python_version < "3.15"'


def locked(root: str, extra: str) -> list[str]:
    from packaging.requirements import Requirement  # --lowest runs before anything is installed
    from packaging.utils import canonicalize_name

    versions, elsewhere, seen, waiting = {}, [], set(), [(root, extra)]
    while waiting:
        name, extra = waiting.pop()
        if (name, extra) in seen:
            continue
        seen.add((name, extra))
        package = distribution(name)
        versions[name] = package.version.partition("+")[0]  # any build of torch will do
        for needed in map(Requirement, package.requires or ()):
            needed.name = canonicalize_name(needed.name)
            if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                waiting += [(needed.name, each) for each in ("", *needed.extras)]
            elif needed.marker.evaluate({"extra": extra, "sys_platform": "win32"}):
                elsewhere.append(needed)
    del versions[root]
    refused = {
        n.name for n in elsewhere if n.name in versions and versions[n.name] not in n.specifier
    }
    return [
        f"{name}=={version}; {PYTHONS}" + (' and sys_platform != "win32"' * (name in refused))
        for name, version in sorted(versions.items())
    ]


def lowest() -> list[str]:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    return [needed.replace(">=", "==", 1) for needed in project["project"]["dependencies"]]


if __name__ == "__main__":
    if sys.argv[1:] == ["--lowest"]:
        print(*lowest(), sep="\n")
    else:
        print("# The versions that the tests pass with. Written by `make constraints`.")
        print(*locked("sequence-env", "dev"), sep="\n")
