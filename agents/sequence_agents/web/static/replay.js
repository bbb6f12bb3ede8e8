// A finished game or an opened record: stepping through it, and the coach's review.

import { get, remembered } from "./api.js";
import {
  Consultation, adviceSummary, chosenCoach, coachControls, heatMap, reviewChart,
} from "./coach.js";
import { announce, button, field, html, icon, isShortcut, redraw, select, tell } from "./dom.js";
import { Layout, cardPicture, chipOf, heading, loadKit } from "./layout.js";

const EVERYONE = "all";
const AUTOPLAY_MS = 800;

export class Replay {
  constructor(path, { people, notices }, signal) {
    Object.assign(this, { path, notices, signal });
    // `step` is null for the end. `reviewed` is the seat of the chart: the last one looked from.
    this.memory = remembered(path, {});
    const defaults = { game: 0, step: null, seat: people[0] ?? EVERYONE, reviewed: people[0] ?? 0 };
    if (this.memory.game === undefined) Object.assign(this.memory, defaults, { coaching: false });
    this.advice = new Consultation(() => this.draw());
    this.review = new Consultation(() => this.draw());
    // Made once: a slider that is redrawn slips from the hand that drags it.
    this.slider = html("input", {
      id: "step", type: "range", min: 0, "aria-label": "Move",
      oninput: (event) => this.go(Number(event.target.value)),
    });
    [this.top, this.bottom] = [html("div", { class: "stack" }), html("div", { class: "stack" })];
    addEventListener("keydown", (event) => this.press(event), { signal });
    signal.addEventListener("abort", () => clearInterval(this.autoplay));
  }

  async open() {
    const kit = await loadKit(this.path, { game: this.memory.game });
    if (this.signal.aborted) return;
    [this.kit, this.frame, this.layout] = [kit, null, new Layout(kit)];
    this.layout.turn.dataset.stage = "replay";
    this.layout.turn.append(this.top, this.slider, this.bottom);
    await this.change({});
    document.getElementById("heading")?.focus({ preventScroll: true });
  }

  async change(changes) {
    const { game, seat, step } = Object.assign(this.memory, changes);
    const asked = (this.asked = get(`${this.path}/replay`, { game, seat, ...(step !== null && { step }) }));
    try {
      const frame = await asked;
      if (asked !== this.asked) return;
      this.frame = frame;
      this.draw();
    } catch (error) {
      tell(error.message);
    }
  }

  async openGame(game) {
    try {
      await get(`${this.path}/replay`, { game }); // a damaged game leaves this one on show
      this.stop();
      Object.assign(this.memory, { game, step: null, seat: EVERYONE, reviewed: 0 });
      await this.open();
    } catch (error) {
      tell(error.message);
    }
  }

  get step() {
    return this.memory.step ?? this.frame.steps;
  }

  go(step) {
    this.stop();
    return this.change({ step: Math.max(0, Math.min(step, this.frame.steps)) });
  }

  stop() {
    clearInterval(this.autoplay);
    this.autoplay = null;
  }

  toggleAutoplay() {
    if (this.autoplay) return this.go(this.step);
    const advance = () => {
      if (this.step + 1 >= this.frame.steps) this.go(this.frame.steps);
      else this.change({ step: this.step + 1 });
    };
    this.autoplay = setInterval(advance, AUTOPLAY_MS);
    return this.change({ step: this.step === this.frame.steps ? 0 : this.step });
  }

  press(event) {
    if (!this.frame || !isShortcut(event)) return;
    const steps = { ArrowLeft: this.step - 1, ArrowRight: this.step + 1, Home: 0, End: Infinity };
    if (event.key in steps) {
      event.preventDefault();
      this.go(steps[event.key]);
    } else if (event.key.toLowerCase() === "c") {
      document.getElementById("coach").click();
    }
  }

  draw() {
    if (this.signal.aborted || !this.frame) return;
    const { kit, layout, memory, frame, path } = this;
    const { position } = frame;
    const asking = { coach: chosenCoach(kit, memory), game: memory.game };
    const moverShown = position.hands.some(({ seat }) => seat === position.toMove);
    this.advice.ask(memory.coaching && moverShown ? { ...asking, step: frame.step } : null,
      (query) => get(`${path}/advice`, query));
    this.review.ask({ ...asking, seat: memory.reviewed }, (query) => get(`${path}/review`, query));
    layout.board.show(position, null, heatMap(this.advice.answer));
    layout.showPublic(position, this.notices);
    this.drawControls();
    const reviewed = position.seats[memory.reviewed];
    const showCostly = (step) => {
      memory.coaching = true;
      this.go(step);
    };
    redraw(layout.coach,
      html("h2", {}, chipOf(kit, reviewed.team), `${reviewed.name}: the chance to win`),
      reviewChart(this.review, frame, showCostly),
      coachControls(kit, memory, () => this.draw()),
      adviceSummary(this.advice),
      memory.coaching && !moverShown &&
        html("p", { class: "note" }, "The heat map shows at each move of a seat whose hand is on view."));
    redraw(layout.tools,
      html("a", { id: "download", class: "button quiet", href: `/api/${path}/record?game=${memory.game}`, download: true },
        "Save this game"));
  }

  drawControls() {
    const { kit, memory } = this;
    const { position, step, steps, games } = this.frame;
    const mover = position.seats[position.toMove];
    const title = position.outcome ?? `${mover.name} to move`;
    const stepper = (name, text, onclick) =>
      button(name, onclick, { "aria-label": text, title: text }, icon(name));
    const seats = [...position.seats.map(({ name }, seat) => [seat, name]), [EVERYONE, "Everyone"]];
    const look = (seat) => this.change(seat === EVERYONE ? { seat } : { seat, reviewed: seat });
    const onchange = (event) => this.openGame(Number(event.target.value));
    const hand = ({ seat, cards }) => [
      html("h3", {}, chipOf(kit, position.seats[seat].team), position.seats[seat].name),
      html("div", { class: "pile" }, cards.map((card) => cardPicture(kit, card))),
    ];
    Object.assign(this.slider, { max: steps, value: step });
    this.layout.turn.classList.toggle("won", position.winner !== null);
    redraw(this.top,
      heading(kit, position.winner ?? mover?.team ?? null, title),
      html("div", { class: "row steppers" },
        stepper("first", "To the start", () => this.go(0)),
        stepper("back", "One move back", () => this.go(this.step - 1)),
        button("autoplay", () => this.toggleAutoplay(), { "aria-label": this.autoplay ? "Pause" : "Play" },
          icon(this.autoplay ? "pause" : "play")),
        stepper("next", "One move on", () => this.go(this.step + 1)),
        stepper("last", "To the end", () => this.go(steps)),
        html("small", { id: "progress" }, `${step} / ${steps}`)));
    redraw(this.bottom,
      html("div", { class: "row" },
        field("Show the hand of", select("seat", seats, memory.seat, look)),
        games > 1 && field(`Game, 0 to ${games - 1}`,
          html("input", { id: "game", type: "number", min: 0, max: games - 1, value: memory.game, onchange }))),
      html("div", { id: "hands" }, position.hands.map(hand)));
    announce(`${position.log.at(-1)?.text ?? ""} ${title}`);
  }
}
