"""Where the project's modules are."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = [ROOT / "sequence_env", ROOT / "agents" / "sequence_agents"]
SOURCES = {
    ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for package in PACKAGES
    for path in sorted(package.rglob("*.py"))
}
