"""The window network's backward pass, and Adam."""

import math

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.kernels import forward as net
from sequence_agents.network.kernels.forward import HALVES, QUERY, SHIFT, TRUNK, Workspace
from sequence_agents.network.kernels.lanes import LANES, add, load, splat, store
from sequence_agents.network.kernels.layers import Floats, embed, spread
from sequence_agents.training.window.notes import Notes, decision_at
from sequence_env.core import api as core
from sequence_env.core.api import entry, inlined, kernel

_FIRST_DECAY, _SECOND_DECAY, _EPSILON = 0.9, 0.999, 1e-6
_FLOOR = 1e-15  # keeps the moments of unused tokens from becoming denormal, which is slow


@kernel
def _through_dense(
    weights: Floats,
    first: int,
    inputs: Floats,
    d_inputs: Floats,
    d_outputs: Floats,
    work: Workspace,
    gradient: Floats,
) -> None:
    """Through the layer from row `first`, and through the ReLU that made its inputs."""
    size = net.list_active(inputs, 0, len(inputs), work.active)
    for lane in range(0, weights.shape[1], LANES):
        change = load(d_outputs, 0, lane)
        add(gradient, first + inputs.size, lane, change)
        for index in range(size):
            unit = work.active[index]
            add(gradient, first + unit, lane, change * inputs.flat[unit])
            d_inputs.flat[unit] += core.total(change * load(weights, first + unit, lane))


@entry
def add_gradient(
    weights: Floats,
    work: Workspace,
    notes: Notes,
    row: int,
    d_value: float,
    d_lead: float,
    gradient: Floats,
) -> None:
    """Add one decision's, given those of its value and of its move's lead over the rival."""
    note, tokens = decision_at(notes.decisions, row), notes.tokens[row]
    units, changes, width = notes.activations[row], notes.changes, weights.shape[1]
    shift_rows, query_rows, value_rows = net.first_rows(width)
    gradient[value_rows + 1, 0] += d_value
    for lane in range(0, width, LANES):
        for layer in range(net.LAYERS):
            store(changes, layer, lane, splat(0))
        trunk = load(units, TRUNK, lane)
        add(gradient, value_rows, lane, trunk * d_value)
        store(
            changes,
            TRUNK,
            lane,
            core.where_positive(trunk, load(weights, value_rows, lane) * d_value),
        )
        for move in range(2 * note.is_paired):
            start, stop = note.sizes[move], note.sizes[move + 1]
            sums = embed(
                weights[net.MOVE_ROWS :], lane, tokens, start, stop, load(units, SHIFT, lane)
            )
            gate = core.where_positive(sums, splat(-d_lead if move else d_lead))
            add(changes, QUERY, lane, gate * sums)
            change = gate * load(units, QUERY, lane)
            add(changes, SHIFT, lane, change)
            spread(gradient[net.MOVE_ROWS :], lane, tokens, start, stop, change)
    if note.is_paired:
        for layer, first in ((SHIFT, shift_rows), (QUERY, query_rows)):
            _through_dense(
                weights, first, units[TRUNK:SHIFT], changes[TRUNK:], changes[layer:], work, gradient
            )
    _through_dense(
        weights, net.TRUNK_ROWS, units[:HALVES], changes, changes[TRUNK:], work, gradient
    )
    for lane in range(0, HALVES * width, LANES):
        change = load(changes, 0, lane)
        for index in range(note.sizes[0]):
            add(gradient, HALVES * tokens[np.uint64(index)], lane, change)


@inlined
def _adam(
    state: Floats, row: int, lane: int, slope: core.Vector, rate: float, epsilon: float
) -> None:
    first = load(state[1], row, lane) * _FIRST_DECAY + (slope + _FLOOR) * (1 - _FIRST_DECAY)
    second = load(state[2], row, lane) * _SECOND_DECAY + (slope * slope + _FLOOR**2) * (
        1 - _SECOND_DECAY
    )
    store(state[1], row, lane, first)
    store(state[2], row, lane, second)
    add(state[0], row, lane, first * -rate / (core.root(second) + epsilon))


@entry
def take_step(
    state: Floats,
    gradients: Floats,
    scale: Floats,
    families: NDArray[np.int64],
    moves: float,
    rates: Floats,
    step: int,
    weights: Floats,
) -> None:
    """Move `state`, the parameters and their two moments, and fold the parameters into `weights`.

    `gradients`, one for each thread, are sums over `moves` decisions, and are left at zero.
    """
    rows, correction = len(weights), math.sqrt(1 - _SECOND_DECAY**step)
    factor = correction / (1 - _FIRST_DECAY**step)
    for row in range(state.shape[1]):  # The shared rows come last, once their sums are whole.
        for lane in range(0, weights.shape[1], LANES):
            slope = splat(0)
            for thread in range(len(gradients)):
                slope += load(gradients[thread], row, lane)
                store(gradients[thread], row, lane, splat(0))
            if row < len(scale):
                slope *= scale[row]
                add(gradients[0], rows + families[row, 0], lane, slope)
                add(gradients[0], rows + families[row, 1], lane, slope)
            _adam(state, row, lane, slope * (1 / moves), factor * rates[row], _EPSILON * correction)
    for row in range(rows):
        for lane in range(0, weights.shape[1], LANES):
            sums = load(state[0], row, lane)
            if row < len(scale):
                sums += load(state[0], rows + families[row, 0], lane)
                sums = (sums + load(state[0], rows + families[row, 1], lane)) * scale[row]
            store(weights, row, lane, sums)
