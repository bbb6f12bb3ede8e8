// The coach: a heat map for the move at hand, and the chart of a finished game.

import { button, html, icon, percent, select, svg } from "./dom.js";

const LISTED_MOVES = 3;
const digits = (value) => String(Number(value.toPrecision(2))).replace("-", "−");

// The latest answer to a question that changes. Answers to earlier questions are dropped.
export class Consultation {
  constructor(onAnswer) {
    this.onAnswer = onAnswer;
  }

  // `question` is any JSON value, or null for none.
  ask(question, request) {
    const key = JSON.stringify(question);
    if (key === this.key) return;
    Object.assign(this, { key, answer: null, error: null, waiting: question !== null });
    if (question === null) return;
    const settle = (outcome) => {
      if (key !== this.key) return;
      Object.assign(this, outcome, { waiting: false });
      this.onAnswer();
    };
    request(question).then((answer) => settle({ answer }), ({ message }) => settle({ error: message }));
  }

  get status() {
    if (this.waiting) return html("p", { class: "note busy" }, "The coach is thinking");
    return this.error && html("p", { class: "notice" }, this.error);
  }
}

// Each cell's best move, of one card or of all: its rank, and its share of the range of values.
export function heatMap(advice, card) {
  const heat = new Map();
  const moves = advice?.moves ?? [];
  const [best, worst] = [moves[0]?.value, moves.at(-1)?.value];
  for (const { cell, value, card: played } of moves) {
    if (!cell || heat.has(cell) || (card && card !== played)) continue;
    const rank = 1 + moves.findIndex((move) => move.value === value);
    heat.set(cell, { rank, share: best > worst ? (value - worst) / (best - worst) : 1 });
  }
  return heat;
}

export const chosenCoach = (kit, memory) =>
  kit.coaches.includes(memory.coach) ? memory.coach : kit.coaches[0];

export function coachControls(kit, memory, onChange) {
  const change = (changes) => {
    Object.assign(memory, changes);
    onChange();
  };
  const choices = kit.coaches.map((coach) => [coach, coach]);
  const chooser = select("coach-bot", choices, chosenCoach(kit, memory), (coach) => change({ coach }));
  chooser.ariaLabel = "The coach's bot";
  return html("div", { class: "row" },
    button("coach", () => change({ coaching: !memory.coaching }),
      { "aria-pressed": String(Boolean(memory.coaching)) }, icon("bulb"), "Coach"),
    chooser);
}

export function adviceSummary({ answer, status }) {
  if (!answer) return status;
  const line = ({ title, value }) => html("li", {}, title, html("small", {}, digits(value)));
  return html("div", { id: "advice" },
    html("div", { class: "chance", "--share": answer.chance },
      html("span", {}, "Chance to win"), html("b", {}, percent(answer.chance))),
    html("ol", { class: "ranked" }, answer.moves.slice(0, LISTED_MOVES).map(line)),
    html("div", { class: "scale" }, "worse", html("span"), "better"));
}

const CHART = { width: 360, height: 150, left: 36, right: 12, top: 12, bottom: 22 };

export function reviewChart({ answer, status }, { step, steps }, onStep) {
  if (!answer) return status;
  const { width, height, left, right, top, bottom } = CHART;
  const x = (at) => left + ((width - left - right) * at) / Math.max(steps, 1);
  const y = (chance) => top + (height - top - bottom) * (1 - chance);
  const end = answer.score === null ? [] : [{ step: steps, chance: answer.score }];
  const points = [...answer.points, ...end];
  if (!answer.points.length) return html("p", { class: "note" }, "This seat made no move to review.");
  const line = `M${points.map((point) => `${x(point.step)} ${y(point.chance)}`).join(" ")}`;
  const level = (chance) => [
    svg("path", { class: "level", d: `M${left} ${y(chance)}H${width - right}` }),
    svg("text", { x: left - 5, y: y(chance) + 4, "text-anchor": "end" }, percent(chance)),
  ];
  const marker = (move, index) =>
    svg("g", {
      class: "costly",
      transform: `translate(${x(move.step)} ${y(move.chance)})`,
      onclick: () => onStep(move.step),
    }, svg("circle", { r: 8 }), svg("text", { y: 4, "text-anchor": "middle" }, index + 1));
  const entry = (move, index) =>
    html("li", {}, button(`costly-${index}`, () => onStep(move.step), { class: "link" },
      `Move ${move.step + 1}: ${move.played}`,
      html("small", {}, `Better by ${digits(move.cost)}: ${move.best}`)));
  const label = `The chance to win, from ${percent(points[0].chance)} to ${percent(points.at(-1).chance)}`;
  return [
    svg("svg", { id: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
      [0, 0.5, 1].map(level),
      svg("path", { class: "area", d: `${line}V${y(0)}H${x(points[0].step)}Z` }),
      svg("path", { class: "curve", d: line }),
      svg("path", { class: "now", d: `M${x(step)} ${top}V${y(0)}` }),
      svg("text", { x: left, y: height - 5 }, "start"),
      svg("text", { x: width - right, y: height - 5, "text-anchor": "end" }, `move ${steps}`),
      answer.costliest.map(marker).reverse()),
    html("h3", {}, answer.costliest.length ? "Costliest moves" : "The coach found no better move"),
    html("ol", { class: "ranked costliest" }, answer.costliest.map(entry)),
  ];
}
