"""The gradient of the all-hands value's cross-entropy."""

import math
from typing import Any

from sequence_agents.network.all_hands import forward
from sequence_agents.network.all_hands import vocabulary as v
from sequence_agents.network.all_hands.forward import Matrix, Survey, add, load, put, splat
from sequence_agents.network.all_hands.replay import moment_at
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Integers, Table, Vector, entry, inlined


@inlined
def _through_layer(
    weights: Matrix, gradient: Matrix, first: int, rows: Any, inputs: int, change: Vector
) -> Vector:
    """From the change in a layer's sums to that in its inputs, which are overwritten."""
    for index in range(v.WIDTH):
        place = inputs * v.WIDTH + index
        add(gradient, first + index, change * rows[place])
        rows[place] = core.total(load(weights, first + index) * change) * (rows[place] > 0)
    return load(rows, inputs)


@inlined
def _through_cells(rules: Table, survey: Survey, gradient: Matrix, change: Vector) -> None:
    context, in_all = load(survey.activations, forward.CONTEXT), splat(0)
    for cell in range(rules.cells):
        own = core.where_positive(load(survey.cells, cell) + context, change)
        put(survey.cells, cell, own)
        add(gradient, v.CELL_ROWS + survey.cell_token[cell], own)
        in_all += own
    for index in range(v.CELL_COUNTS):
        add(gradient, v.CONTEXT_ROWS + index * v.COUNT_VALUES + survey.counts[index], in_all)
    for window in range(rules.window_count):
        if survey.window_row[window] != v.NO_TOKEN:
            shared = splat(0)
            for place in range(rules.line):
                shared += load(survey.cells, rules.window_cells[window][place])
            add(gradient, survey.window_row[window], shared)


@entry
def add_gradient(
    table: Bytes, weights: Matrix, moments: Bytes, chosen: Integers, gradient: Matrix
) -> float:
    """For the chosen moments, against their `scores`. Returns the summed loss."""
    rules, survey, loss = core.table_at(table, 0), forward.new_survey(), 0.0
    rows = survey.activations
    for index in chosen:
        moment = moment_at(moments, index)
        forward.read_position(rules, moment, weights, survey)
        forward.pool(rules, moment.game, weights, survey)
        forward.judge(rules, moment.game, weights, survey)
        top, change = load(rows, forward.SECOND_LAYER), splat(0)
        for team in range(rules.teams):
            row = v.TEAM_ROWS + forward.teams_ahead(rules, moment.game, team)
            error = survey.scores[team] - moment.scores[team]
            loss -= moment.scores[team] * math.log(survey.scores[team])
            add(gradient, row, top * error)
            change += load(weights, row) * error
        change = core.where_positive(top, change)
        add(gradient, v.SECOND_LAYER_ROWS + v.WIDTH, change)
        change = _through_layer(
            weights, gradient, v.SECOND_LAYER_ROWS, rows, forward.FIRST_LAYER, change
        )
        for count in range(v.COUNTS):
            add(gradient, v.COUNT_ROWS + count * v.COUNT_VALUES + survey.counts[count], change)
        for count in range(v.HEART_COUNTS if rules.heart else 0):
            add(gradient, survey.heart_rows[count], change)
        change = _through_layer(weights, gradient, v.FIRST_LAYER_ROWS, rows, forward.POOLED, change)
        _through_cells(rules, survey, gradient, change * forward.POOLING)
    return loss
