"""Naming the line that installs an optional part."""

from importlib.util import find_spec


class MissingExtra(ImportError):
    """An optional dependency is not installed."""


def require_extra(extra: str, *modules: str) -> None:
    """Raise unless the top-level `modules`, which the extra installs, can be imported."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtra(
                f"this needs {module}, from the '{extra}' extra. Install it with: "
                f'pip install "sequence-env[{extra}]" (in a clone: pip install ".[{extra}]")'
            )
