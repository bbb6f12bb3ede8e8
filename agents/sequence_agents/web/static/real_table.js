// Advice at a real table. The browser keeps the set-up and the entries; the server judges them.

import { post, remembered, report } from "./api.js";
import { Consultation, LISTED_MOVES, adviceSummary, chosenCoach, coachChooser, heatMap } from "./coach.js";
import {
  announce, button, field, html, icon, isShortcut, moveFocus, percent, redraw, tell, toggle, whose,
} from "./dom.js";
import { Layout, LockChoice, handCard, heading, readKit } from "./layout.js";
import { picker, sortedCards } from "./picker.js";
import { NEW_DEAL, TableSetUp } from "./table_set_up.js";

const FORMAT = 1;
const SECOND_TAP = { milliseconds: 500, pixels: 24 };

// `entries` is null during the set-up. `earlier` is the game as it was before a correction.
export const tableMemory = () => remembered(`real table ${FORMAT}`, { quarters: 0 }, localStorage);

export function beginAtTable(choice) {
  const memory = tableMemory();
  if (memory.entries?.length && !memory.isOver && !confirm("Forget the game that you were following?")) return;
  Object.assign(memory, { choice, setUp: NEW_DEAL, entries: null, earlier: null, tab: "hand" });
  location.hash = "advice";
}

export class RealTable {
  constructor(signal) {
    this.signal = signal;
    this.memory = tableMemory();
    this.setUp = new TableSetUp(this);
    this.advice = new Consultation(() => this.draw());
    this.locks = new LockChoice(() => this.draw(), (move, event) => this.enter(move, event));
    this.queue = Promise.resolve();
    this.card = null; // chosen for the next tap on a cell
    this.isTurningIn = false; // another player's dead card is being picked
  }

  async open() {
    const { memory, signal } = this;
    if (!memory.choice) return location.replace("#table");
    this.kit = readKit(await post("table/kit", memory.choice));
    this.state = await post("table/state", this.question(memory));
    if (signal.aborted) return;
    this.layout = new Layout(this.kit, (cell, event) => this.tapCell(cell, event));
    this.layout.element.classList.add("real");
    this.layout.piles.parentElement.hidden = true; // whose a card was is not known
    this.layout.board.turn(memory.quarters);
    addEventListener("keydown", (event) => this.press(event), { signal });
    this.draw();
  }

  question({ setUp, entries }) {
    return { ...this.memory.choice, ...setUp, entries: entries ?? [] };
  }

  get isFollowing() {
    return this.memory.entries !== null;
  }

  // Changes are made in the order of the taps, and kept only if the server finds them possible.
  change(edit) {
    const attempt = async () => {
      const { setUp, entries, earlier } = this.memory;
      const wanted = { setUp, entries, earlier, ...edit(this.memory) };
      const state = await post("table/state", this.question(wanted));
      if (this.signal.aborted) return;
      Object.assign(this.memory, wanted, { entries: wanted.entries && state.entries, isOver: state.stage === "over" });
      Object.assign(this, { state, card: null, isTurningIn: false });
      tell("");
    };
    return (this.queue = this.queue.then(attempt).catch(report).finally(() => this.draw()));
  }

  follow() {
    this.change(() => ({ entries: [] })).then(() => scrollTo(0, 0));
  }

  // A second tap would land on whatever the first has brought under the finger.
  isSecondTap({ detail, timeStamp, clientX: x, clientY: y }) {
    const last = this.lastTap;
    this.lastTap = { timeStamp, x, y };
    return detail > 0 && timeStamp - last?.timeStamp < SECOND_TAP.milliseconds &&
      Math.hypot(x - last.x, y - last.y) < SECOND_TAP.pixels;
  }

  enter(text, event) {
    if (this.isSecondTap(event)) return tell("That tap came twice; the second changed nothing.");
    this.change(({ entries }) => ({ entries: [...entries, text] }));
  }

  // Back by one entry, then to the set-up, and then to the game before it was corrected.
  undo() {
    this.change(({ entries, earlier }) => {
      if (entries === null) return earlier ?? {};
      return { entries: entries.length ? entries.slice(0, -1) : null };
    });
  }

  correct() {
    this.memory.tab = "chips";
    this.change(({ setUp, entries, earlier }) =>
      ({ setUp: this.state.setUp, entries: null, earlier: { setUp, entries, earlier } })).then(() => scrollTo(0, 0));
  }

  tapCell(cell, event) {
    if (!this.isFollowing) return this.setUp.tapCell(cell);
    if (this.locks.chosen) return this.locks.reach(cell);
    if (this.state.stage === "drew" && !this.isSecondTap(event)) return tell("First tap the card that you drew.");
    this.enter(this.card ? `${this.card} ${cell}` : cell, event);
  }

  choose(card) {
    this.card = card === this.card ? null : card;
    this.draw();
  }

  press(event) {
    if (!isShortcut(event)) return;
    if (event.key.toLowerCase() === "u") this.undo();
    else if (event.key === "Escape") this.draw(Object.assign(this, { card: null, isTurningIn: false }));
    else if (/^[1-9]$/.test(event.key) && this.isFollowing) {
      document.getElementById(`card-${event.key - 1}`)?.click();
      this.layout.board.firstLit()?.focus();
    }
  }

  draw() {
    if (this.signal.aborted) return;
    const { kit, layout, memory, state, card, isFollowing } = this;
    const { position } = state;
    const question = { ...this.question(memory), coach: chosenCoach(kit, memory) };
    this.advice.ask(isFollowing && state.canAdvise ? question : null, (body) => post("table/advice", body));
    this.locks.offer(isFollowing ? state.choices : []);
    const plays = state.choices.filter((move) => move.card === card && move.cell);
    const lit = card && state.canAdvise ? new Set(plays.map(({ cell }) => cell)) : this.locks.lit;
    const wasPlaying = document.activeElement.matches("body, .picker *, .turn > .row:not(.title) *");
    const heat = [...heatMap(this.advice.answer, card)].filter(([, { rank }]) => card || rank <= LISTED_MOVES);
    layout.board.show(position, lit, new Map(heat));
    layout.showPublic({ ...position, seats: position.seats.map((seat) => ({ ...seat, discards: [] })) }, []);
    layout.turn.dataset.stage = isFollowing ? state.stage : "set-up";
    layout.turn.dataset.entries = state.entries.length;
    redraw(layout.turn, this.titleRow(), isFollowing ? this.entryPanel() : this.setUp.panel());
    layout.coach.hidden = !isFollowing;
    redraw(layout.coach,
      adviceSummary(this.advice, kit, position.seats[0]),
      field("Coach", coachChooser(kit, memory, () => this.draw())),
      state.assumptions.length > 0 && html("div", { id: "assumed" },
        html("h3", {}, "Assumed at the start"), state.assumptions.map((text) => html("p", { class: "note" }, text))));
    redraw(layout.tools,
      isFollowing && button("correct", () => this.correct(), { class: "quiet" }, "Correct the position"),
      html("a", { class: "button quiet", href: "#table" }, "Another game"));
    announce(`${position.log.at(-1)?.text ?? ""} ${document.getElementById("heading").textContent}`);
    const shown = `${layout.turn.dataset.stage} ${state.entries.length} ${this.isTurningIn}`;
    const isLost = wasPlaying || document.activeElement === document.body || state.stage === "drew";
    if (shown !== this.shown && isLost) moveFocus(".picker button", ".turn .option", "#draw", ".cell[tabindex='0']");
    this.shown = shown;
  }

  titleRow() {
    const { kit, memory, state, layout } = this;
    const { seats, toMove, outcome, winner } = state.position;
    const titles = () => {
      if (!this.isFollowing) return [null, this.setUp.title];
      if (state.stage === "drew") return [0, "What did you draw?"];
      if (outcome) return [winner, outcome];
      const { name, team } = seats[toMove];
      return [team, this.isTurningIn ? "Which card is dead?" : `${whose(name)} ${state.stage === "lock" ? "sequence" : "move"}`];
    };
    const turn = () => this.draw(layout.board.turn((memory.quarters = (memory.quarters + 1) % 4)));
    const tool = (id, symbol, text, onclick, disabled) =>
      button(id, onclick, { "aria-label": text, title: text, disabled }, icon(symbol));
    return html("div", { class: "row title" },
      heading(kit, ...titles()),
      tool("turn-board", "turn", "Turn the board", turn),
      tool("undo", "undo", "Undo", () => this.undo(), !this.isFollowing && !memory.earlier));
  }

  entryPanel() {
    const { kit, state } = this;
    const latest = html("small", {}, state.position.log.at(-1)?.text);
    const entry = (id, text, move = id) => button(id, (event) => this.enter(move, event), {}, text);
    if (state.stage === "drew") {
      return [html("p", {}, latest), picker(kit, (card, event) => this.enter(card, event))];
    }
    if (this.isTurningIn) {
      return [
        picker(kit, (card, event) => this.enter(`dead ${card}`, event), { specials: false }),
        button("cancel-dead", () => this.draw((this.isTurningIn = false)), {}, "Cancel"),
      ];
    }
    const own = state.choices.filter(({ cell, card }) => !cell && (!card || card === this.card));
    const labels = { dead: "Turn it in", pass: "Pass", draw: "Drew a card", wait: "Did not draw" };
    const isOthersPlay = state.stage === "play" && !state.canAdvise;
    const buttons = !isOthersPlay ? own.map(({ kind, text }) => entry(kind, labels[kind], text)) : [
      toggle("wild", this.card === kit.wild, () => this.choose(kit.wild), { class: "option" }, kit.cards.get(kit.wild).title),
      button("dead", () => this.draw((this.isTurningIn = true)), {}, "Dead card"),
      entry("pass", "Pass"),
    ];
    return [
      html("p", { class: "prompt" }, this.prompt, latest),
      this.locks.chosen && this.locks.buttons(this.advice.answer),
      buttons.length > 0 && html("div", { class: "row" }, buttons),
      this.handButtons(),
    ];
  }

  get prompt() {
    const { state, advice, card } = this;
    if (state.stage === "over") return "";
    if (state.stage === "lock") return "Which chips are the sequence?";
    if (state.stage !== "play") return state.stage === "draw" ? "Was a card drawn?" : "Was a card drawn, at the last chance?";
    if (!state.canAdvise) return card ? "Tap the cell where it went." : "Tap the cell played, or the chip taken off.";
    if (card) return state.turn.cards[state.position.hands[0].cards.indexOf(card)].note;
    if (!advice.answer) return advice.error || "The coach is thinking…";
    return html("span", { id: "best" },
      "Best: ", html("b", {}, advice.answer.moves[0].title), `. Your chance: ${percent(advice.answer.chance)}.`);
  }

  handButtons() {
    const { kit, state } = this;
    const { cards } = state.position.hands[0];
    const best = this.advice.answer?.moves[0].card;
    const canChoose = state.canAdvise && state.stage === "play";
    const cardButton = (card, slot) => {
      const dead = state.turn?.cards[cards.indexOf(card)]?.dead;
      const choose = () => (canChoose ? this.choose(card) : tell("It is not your turn to play a card."));
      return handCard(kit, card, slot, { chosen: canChoose && card === this.card, dead, advised: card === best }, choose);
    };
    return html("div", { class: "hand", role: "group", "aria-label": "Hand" }, sortedCards(kit, cards).map(cardButton));
  }
}
