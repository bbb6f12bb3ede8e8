// The coach: a heat map for the move at hand, and the chart of a finished game.

import { button, html, icon, percent, select, svg, toggle, whose } from "./dom.js";

export const LISTED_MOVES = 3;

// The latest answer to a question that changes. Answers to earlier questions are dropped.
export class Consultation {
  constructor(onAnswer, signal) {
    Object.assign(this, { onAnswer, signal });
  }

  // `question` is any JSON value, or null for none.
  async ask(question, request) {
    const key = JSON.stringify(question);
    if (key === this.key) return;
    const asked = {};
    Object.assign(this, { key, asked, answer: null, error: null, judged: 0, waiting: question !== null });
    // While the coach works, the server says only how many moves it has judged.
    while (this.waiting && !this.signal.aborted) {
      const outcome = await request(question).then(
        (answer) => ("judged" in answer ? answer : { answer, waiting: false }),
        ({ message }) => ({ error: message, waiting: false }));
      if (asked !== this.asked) return;
      this.onAnswer(Object.assign(this, outcome));
    }
  }

  get status() {
    const progress = this.judged ? `The coach has judged ${this.judged} moves` : "The coach is thinking. Its first answer after installing takes a minute";
    if (this.waiting) return html("p", { class: "note busy" }, progress);
    return Boolean(this.error) && html("p", { class: "notice" }, this.error, " ",
      button(null, () => this.onAnswer((this.key = undefined)), { class: "quiet" }, "Ask again"));
  }
}

// Each cell's best move, of one card or of all: its rank, and its share of the range of values.
export function heatMap(advice, card) {
  const heat = new Map();
  const moves = advice?.moves ?? [];
  const [best, worst] = [moves[0]?.value, moves.at(-1)?.value];
  for (const { cell, value, rank, card: played } of moves) {
    if (!cell || heat.has(cell) || (card && card !== played)) continue;
    heat.set(cell, { rank, share: best > worst ? (value - worst) / (best - worst) : 1 });
  }
  return heat;
}

export const chosenCoach = (kit, memory) =>
  kit.coaches.includes(memory.coach) ? memory.coach : kit.coaches[0];

export function coachChooser(kit, memory, onChange) {
  const chooser = select("coach-bot", kit.coaches.map((coach) => [coach, coach]), chosenCoach(kit, memory),
    (coach) => onChange((memory.coach = coach)));
  return Object.assign(chooser, { ariaLabel: "The coach's bot" });
}

export const coachControls = (kit, memory, onChange) =>
  html("div", { class: "row" },
    toggle("coach", memory.coaching, () => onChange((memory.coaching = !memory.coaching)), {},
      icon("bulb"), "Coach"),
    coachChooser(kit, memory, onChange));

export const chanceTitle = (kit, { name, team }) => `${whose(name)} chance to win, as ${kit.teams[team].name}`;

// `mover` is the seat, of a position's `seats`, that the advice is for.
export function adviceSummary({ answer, status }, kit, mover) {
  if (!answer) return status;
  const line = ({ title, shown, rank }) => html("li", { "data-rank": rank }, title, html("small", {}, shown));
  return html("div", { id: "advice" },
    html("div", { class: "chance", "--share": answer.chance },
      html("span", {}, chanceTitle(kit, mover)), html("b", {}, percent(answer.chance))),
    html("ol", { class: "ranked" }, answer.moves.slice(0, LISTED_MOVES).map(line)),
    html("small", {}, `Each number is ${answer.meaning}. Deeper pink is better.`));
}

const CHART = { width: 360, height: 150, left: 36, right: 12, top: 12, bottom: 22 };

export function reviewChart({ answer, status }, { step, steps }, name, onStep) {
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
    html("li", { "data-rank": index + 1 }, button(`costly-${index}`, () => onStep(move.step), { class: "link" },
      `Move ${move.step + 1}${move.by === name ? "" : `, by ${move.by.replace(/^You$/, "you")}`}: ${move.played} (${move.playedValue})`,
      html("small", {}, `Better: ${move.best} (${move.bestValue})`)));
  const now = answer.points.find((point) => point.step === step);
  const reading = now &&
    svg("text", {
      id: "reading", x: x(step) + (step > steps / 2 ? -12 : 12), y: y(now.chance) + (now.chance > 0.8 ? 20 : -10),
      "text-anchor": step > steps / 2 ? "end" : "start",
    }, percent(now.chance));
  const label = `The chance to win, from ${percent(points[0].chance)} to ${percent(points.at(-1).chance)}`;
  return [
    svg("svg", { id: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
      [0, 0.5, 1].map(level),
      svg("path", { class: "area", d: `${line}V${y(0)}H${x(points[0].step)}Z` }),
      svg("path", { class: "curve", d: line }),
      svg("path", { class: "now", d: `M${x(step)} ${top}V${y(0)}` }),
      svg("text", { x: left, y: height - 5 }, "start"),
      svg("text", { x: width - right, y: height - 5, "text-anchor": "end" }, `move ${steps}`),
      now && svg("circle", { class: "dot", cx: x(step), cy: y(now.chance), r: 4 }),
      answer.costliest.map(marker).reverse(), reading),
    html("h3", {}, answer.costliest.length ? "Costliest moves" : "The coach found no clear mistake"),
    html("ol", { class: "ranked costliest" }, answer.costliest.map(entry)),
  ];
}
