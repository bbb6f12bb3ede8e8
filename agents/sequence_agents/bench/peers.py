"""The peers' jobs, from the `bench` extra: Connect Four with random legal actions."""

from typing import Any

from sequence_agents.bench.ours import aec_loop
from sequence_agents.bench.timing import Job

_PGX_STEPS = 4  # queued before waiting, since JAX dispatches one step while it runs another


def pgx(size: int, devices: int = 1) -> Job:
    """One compiled call chooses, steps and resets. With several devices, each takes a share."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env, share = pgx.make("connect_four"), size // devices
    step_all = jax.vmap(auto_reset(env.step, env.init))

    def begin(key: Any) -> Any:
        return jax.vmap(env.init)(jax.random.split(key, share)), key

    def advance(state: Any, key: Any) -> Any:
        key, choosing, resetting = jax.random.split(key, 3)
        actions = act_randomly(choosing, state.legal_action_mask)
        return step_all(state, actions, jax.random.split(resetting, share)), key

    compile_for: Any = jax.jit if devices == 1 else jax.pmap
    keys = jax.random.split(jax.random.PRNGKey(0), devices)
    carried, step = compile_for(begin)(keys[0] if devices == 1 else keys), compile_for(advance)

    def job() -> int:
        nonlocal carried
        for _ in range(_PGX_STEPS):
            carried = step(*carried)
        jax.block_until_ready(carried)
        return _PGX_STEPS * share * devices

    return job


def pettingzoo() -> Job:
    from pettingzoo.classic import connect_four_v3

    return aec_loop(connect_four_v3.env())
