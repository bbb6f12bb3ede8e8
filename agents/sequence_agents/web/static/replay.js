// A finished game or an opened record: stepping through it, the coach's review, and playing on.

import { get, post, remembered, report } from "./api.js";
import {
  Consultation, adviceSummary, chanceTitle, chosenCoach, coachControls, heatMap, reviewChart,
} from "./coach.js";
import {
  announce, button, field, html, icon, isShortcut, moveFocus, redraw, select, tell, tool, whose,
} from "./dom.js";
import { Layout, USUAL_PACE, cardPicture, chipOf, heading, paceChooser, readKit } from "./layout.js";
import { seatFields } from "./seats.js";

const [EVERYONE, NOBODY] = ["all", "none"];

export class Replay {
  // `place` may name the game's `number`, and the `move`, `seat` and `coach` to begin with.
  constructor(path, place, signal) {
    Object.assign(this, { path, place, signal });
    // `step` is null for the end. `reviewed` is the one seat that the chart and the coach judge.
    this.memory = remembered(`${path}/replay`, { pace: USUAL_PACE, coach: remembered(path, {}).coach });
    this.advice = new Consultation(() => this.draw(), signal);
    this.review = new Consultation(() => this.draw(), signal);
    addEventListener("keydown", (event) => this.press(event), { signal });
    signal.addEventListener("abort", () => this.stop());
  }

  async open({ first = 0, games = 1 }) {
    const { place, memory } = this;
    const number = (name) => (place.has(name) ? Number(place.get(name)) : null);
    this.games = games;
    if (place.has("coach")) memory.coach = place.get("coach");
    if (place.has("move")) memory.coaching = true;
    const asked = { game: number("number") ?? first, step: number("move"), seat: number("seat") };
    await this.openGame(memory.game === undefined || [...place].length > 1 ? asked : memory);
    if (this.signal.aborted) return;
    history.replaceState(null, "", `#${new URLSearchParams({ game: place.get("game") })}`);
    moveFocus();
  }

  // Nothing changes until the whole game has come, so its number is always that of the one on show.
  async openGame({ game, step = null, seat = null, reviewed }) {
    const asked = (this.asked = {});
    this.stop();
    const kit = readKit(await get(`${this.path}/kit`, { game }));
    const { people, unfinished } = kit;
    seat ??= people.length === 1 ? people[0] : unfinished ? NOBODY : EVERYONE;
    reviewed ??= Number.isInteger(seat) ? seat : people[0] ?? 0;
    const frame = await this.fetchFrame({ game, step, seat });
    if (asked !== this.asked || this.signal.aborted) return;
    Object.assign(this.memory, { game, step, seat, reviewed });
    Object.assign(this, { kit, frame, layout: new Layout(kit) });
    this.seats = unfinished.seats;
    this.layout.turn.dataset.stage = "replay";
    this.draw();
  }

  // With a `direction`, it goes on that way past damaged games.
  async chooseGame(game, direction = 0) {
    const focused = document.activeElement.id;
    const exists = (number) => Number.isInteger(number) && number >= 0 && number < this.games;
    if (!exists(game)) return this.restoreChooser(focused, tell(`The games are numbered from 0 to ${this.games - 1}.`));
    try {
      await this.openGame({ game });
    } catch (error) {
      report(error);
      if (error.status === 400 && direction && exists(game + direction)) return this.chooseGame(game + direction, direction);
    }
    this.restoreChooser(focused);
  }

  restoreChooser(focused) {
    if (this.signal.aborted) return;
    document.getElementById("game").value = this.memory.game;
    if (focused) document.getElementById(focused)?.focus();
  }

  fetchFrame({ game, seat, step }) {
    return get(`${this.path}/replay`, { game, seat, ...(step !== null && { step }) });
  }

  async change(changes) {
    const asked = (this.asked = this.fetchFrame(Object.assign(this.memory, changes)));
    try {
      const frame = await asked;
      if (asked !== this.asked) return;
      this.frame = frame;
      this.draw();
    } catch (error) {
      this.stop();
      report(error);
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
    clearTimeout(this.autoplay);
    this.autoplay = null;
  }

  // The next move is timed from the last one's arrival, so that requests never pile up.
  async playFrom(step) {
    const running = (this.autoplay = step < this.frame.steps ? setTimeout(() => {}) : null);
    await this.change({ step });
    if (running && running === this.autoplay) {
      this.autoplay = setTimeout(() => this.playFrom(step + 1), this.memory.pace);
    }
  }

  toggleAutoplay() {
    if (this.autoplay) this.go(this.frame.step);
    else this.playFrom(this.step === this.frame.steps ? 0 : this.step);
  }

  press(event) {
    if (!this.frame || !isShortcut(event)) return;
    const steps = { ArrowLeft: this.step - 1, ArrowRight: this.step + 1, Home: 0, End: Infinity };
    if (event.key in steps) {
      event.preventDefault();
      this.go(steps[event.key]);
    } else if (event.key.toLowerCase() === "c") {
      event.preventDefault();
      document.getElementById("coach")?.click();
    }
  }

  draw() {
    if (this.signal.aborted) return;
    const { kit, layout, memory, frame, path } = this;
    const { position } = frame;
    const asking = { coach: chosenCoach(kit, memory), game: memory.game };
    const isJudged = memory.seat !== NOBODY; // what the coach says tells of the hand
    const isAdvised = isJudged && memory.coaching && position.toMove === memory.reviewed;
    this.advice.ask(isAdvised ? { ...asking, step: frame.step } : null, (query) => get(`${path}/advice`, query));
    this.review.ask(isJudged ? { ...asking, seat: memory.reviewed } : null, (query) => get(`${path}/review`, query));
    const played = isAdvised && frame.played ? frame.played.cells ?? [frame.played.cell].filter(Boolean) : [];
    layout.board.show(position, null, heatMap(this.advice.answer), played);
    layout.showPublic(position, frame.notices);
    layout.turn.classList.toggle("won", position.winner !== null);
    redraw(layout.turn, this.controls());
    layout.coach.hidden = !isJudged;
    redraw(layout.coach, isJudged && this.judgement(isAdvised));
    const href = `api/${path}/record?game=${memory.game}`;
    redraw(layout.tools, this.showsAll &&
      html("a", { id: "download", class: "button quiet", href, download: true }, "Save this game"));
    announce(`${position.log.at(-1)?.text ?? ""} ${document.getElementById("heading").textContent}`);
  }

  get showsAll() {
    return this.kit.openHands.length === this.frame.position.seats.length;
  }

  get openSeats() {
    return this.kit.openHands.map((seat) => [seat, this.frame.position.seats[seat].name]);
  }

  judgement(isAdvised) {
    const { kit, memory, frame } = this;
    const reviewed = frame.position.seats[memory.reviewed];
    const showCostly = (step) => {
      memory.coaching = true;
      this.go(step).then(() => this.layout.board.element.scrollIntoView({ block: "nearest" }));
    };
    return [
      html("h2", {}, chipOf(kit, reviewed.team), chanceTitle(kit, reviewed)),
      reviewChart(this.review, frame, reviewed.name, showCostly),
      memory.seat === EVERYONE && field("Judge the moves of",
        select("reviewed", this.openSeats, memory.reviewed, (seat) => this.draw((memory.reviewed = seat)))),
      coachControls(kit, memory, () => this.draw()),
      adviceSummary(this.advice, kit, reviewed),
      memory.coaching && !isAdvised &&
        html("p", { class: "note" }, `${whose(reviewed.name)} best moves show at each turn of that seat.`),
    ];
  }

  controls() {
    const { kit, memory, games } = this;
    const { position, step, steps } = this.frame;
    const mover = position.seats[position.toMove];
    const seats = [...this.openSeats, ...(this.showsAll ? [[EVERYONE, "Everyone"]] : []), [NOBODY, "Nobody"]];
    const look = (seat) => this.change(Number.isInteger(seat) ? { seat, reviewed: seat } : { seat });
    const onchange = (event) => this.chooseGame(event.target.valueAsNumber);
    const oninput = (event) => this.go(event.target.valueAsNumber);
    const hand = ({ seat, cards }) => [
      html("h3", {}, chipOf(kit, position.seats[seat].team), position.seats[seat].name),
      html("div", { class: "pile" }, cards.map((card) => cardPicture(kit, card))),
    ];
    return [
      heading(kit, position.winner ?? mover?.team ?? null, position.outcome ?? `${whose(mover.name)} move`),
      this.verdict(),
      kit.unfinished && this.resumption(),
      html("div", { class: "row steppers" },
        tool("first", "first", "To the start", () => this.go(0)),
        tool("back", "back", "One move back", () => this.go(this.step - 1)),
        tool("autoplay", this.autoplay ? "pause" : "play", this.autoplay ? "Pause" : "Play",
          () => this.toggleAutoplay()),
        tool("next", "next", "One move on", () => this.go(this.step + 1)),
        tool("last", "last", "To the end", () => this.go(steps)),
        html("small", { id: "progress" }, `${step} / ${steps}`)),
      html("input", { id: "step", type: "range", min: 0, max: steps, value: this.step, "aria-label": "Move", oninput }),
      html("div", { class: "row" },
        field("Show the hand of", select("seat", seats, memory.seat, look)),
        field("Speed", paceChooser(memory, () => {}))),
      games > 1 && html("div", { class: "games row" },
        field(`Game ${memory.game}, of 0 to ${games - 1}`,
          html("input", { id: "game", type: "number", min: 0, max: games - 1, value: memory.game, onchange })),
        tool("earlier-game", "back", "The game before", () => this.chooseGame(memory.game - 1, -1), memory.game === 0),
        tool("later-game", "next", "The next game", () => this.chooseGame(memory.game + 1, 1), memory.game === games - 1)),
      html("div", { id: "hands" }, position.hands.map(hand)),
    ];
  }

  // Beside the board, so that on a phone both are on the screen.
  verdict() {
    const moves = this.advice.answer?.moves ?? [];
    const played = moves.find(({ text }) => text === this.frame.played?.text);
    return played && html("p", { id: "verdict" },
      html("b", {}, "Played: "), `${played.title} (${played.shown})`,
      html("small", {}, !played.mistake ? "The coach finds nothing clearly better." : `The coach's choice: ${moves[0].title} (${moves[0].shown})`));
  }

  resumption() {
    const { missing, named } = this.kit.unfinished;
    const isUnsure = !named || missing.length > 0;
    const choose = (seat, who) => this.draw((this.seats[seat] = who));
    const opened = ({ key }) => (location.hash = `game=${key}`);
    const resume = () => post(`${this.path}/resume`, { game: this.memory.game, seats: this.seats }).then(opened, report);
    return html("div", { class: "stack" },
      button("continue", resume, { class: "primary big" }, icon("play"), "Continue"),
      !named && html("p", { class: "note" }, "This file does not say who sat where. Check the seats."),
      missing.length > 0 && html("p", { class: "notice" },
        `Not on offer here: ${missing.join(", ")}. Choose another bot, or start sequence play with --bot.`),
      html("details", { open: isUnsure }, html("summary", {}, "Seats"),
        html("div", { class: "seats" }, seatFields(this.seats, this.kit.teams, this.kit.about, choose))));
  }
}
