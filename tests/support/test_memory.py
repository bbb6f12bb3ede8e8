"""The guard against allocations that a container would kill."""

import pytest

from sequence_env.support import memory

VERSION_1 = "8:pids:/other\n4:memory:/jobs/mine\n0::/\n"


@pytest.mark.parametrize(
    ("groups", "limit"),
    [
        ("0::/jobs/mine\n", "jobs/memory.max"),
        (VERSION_1, "memory/jobs/memory.limit_in_bytes"),
        (VERSION_1, "memory/memory.limit_in_bytes"),  # Docker mounts the group as the root.
    ],
)
def test_a_control_groups_limit_counts_in_either_version(groups, limit, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUP", tmp_path / "cgroup")
    (tmp_path / "cgroup").write_text(groups)
    memory.require_memory("a batch", 100_000_000)
    (tmp_path / limit).parent.mkdir(parents=True)
    (tmp_path / limit).write_text("100000000\n")
    with pytest.raises(MemoryError, match="a batch needs"):
        memory.require_memory("a batch", 100_000_000)
