"""Print a constraints file for all that the `dev` extra has installed in this environment."""

from importlib.metadata import distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def locked_versions(root: str, extra: str) -> dict[str, str]:
    versions, seen, waiting = {}, set(), [(root, extra)]
    while waiting:
        name, extra = waiting.pop()
        if (name, extra) in seen:
            continue
        seen.add((name, extra))
        package = distribution(name)
        versions[name] = package.version.partition("+")[0]  # any build of torch will do
        for needed in map(Requirement, package.requires or ()):
            if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                waiting += [(canonicalize_name(needed.name), e) for e in ("", *needed.extras)]
    del versions[root]
    return versions


if __name__ == "__main__":
    print("# The versions that the tests pass with. Written by `make constraints`.")
    for name, version in sorted(locked_versions("sequence-env", "dev").items()):
        print(f"{name}=={version}")
