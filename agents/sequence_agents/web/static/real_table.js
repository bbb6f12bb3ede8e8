// Advice at a real table. The browser keeps the entries, one for each tap; the server judges them.

import { post, remembered, report } from "./api.js";
import { Consultation, LISTED_MOVES, adviceSummary, chosenCoach, coachChooser, heatMap } from "./coach.js";
import {
  announce, askWhich, button, field, html, isShortcut, moveFocus, percent, redraw, tell, toggle, tool, whose,
} from "./dom.js";
import { Layout, LockChoice, advisedCard, handCard, heading, readKit, takeButtons } from "./layout.js";
import { picker, sortedCards } from "./picker.js";
import { TableEditor, tabOf } from "./table_editor.js";

// `tab` is the editor's, and null while moves are followed. Until `begun`, the editor is the set-up.
export const tableMemory = () => remembered("real table 2", { entries: [], quarters: 0, ...fromFormat1() }, localStorage);

// That format kept the set-up apart from the entries.
function fromFormat1() {
  const { setUp, entries, choice, quarters } = JSON.parse(localStorage.getItem("real table 1")) ?? {};
  if (!setUp) return {};
  const fixes = [
    ...setUp.hand.map((card) => `hand + ${card}`),
    ...setUp.othersHold.map((size, other) => `holds ${other + 2} ${size}`),
    ...setUp.chips.flatMap((cells, team) => (cells.match(/\w+/g) ?? []).map((cell) => `chip ${cell} ${team + 1}`)),
    ...setUp.locked.map((cells) => `locked ${cells}`),
    ...(setUp.guess ? [] : ["reshuffled", ...setUp.discards.map((card) => `discards + ${card}`)]),
    `next ${setUp.toMove + 1}`,
  ].map((fix) => `fix ${fix}`);
  return { choice, quarters, entries: [...fixes, ...(entries ?? [])], tab: entries ? null : "hand", begun: Boolean(entries) };
}

export async function beginAtTable(choice) {
  const memory = tableMemory();
  const mayForget = !memory.entries.length || await askWhich("Begin another game?",
    `All that you entered of your game of ${memory.choice.variant} is then lost.`, [["forget", "Forget that game"]]);
  if (!mayForget) return;
  Object.assign(memory, { choice, entries: [], tab: "hand", begun: false });
  location.hash = "advice";
}

export class RealTable {
  constructor(signal) {
    this.signal = signal;
    this.memory = tableMemory();
    this.editor = new TableEditor(this);
    this.advice = new Consultation(() => this.draw(), signal);
    this.locks = new LockChoice(() => this.draw(), (move) => this.enter(move));
    this.queue = Promise.resolve();
    this.card = null; // chosen for the next tap on a cell
    this.isTurningIn = false; // another player's dead card is being picked
  }

  async open() {
    const { memory, signal } = this;
    if (!memory.choice) return location.replace("#table");
    this.kit = readKit(await post("table/kit", memory.choice));
    this.state = await this.judge(memory.entries);
    if (signal.aborted) return;
    const { refusal, accepted } = this.state;
    if (refusal) { // as when the board has been mended since
      const answer = ["go-back", `Go back to before it, and drop ${memory.entries.length - accepted} entries`];
      if (!(await askWhich("An entry no longer fits", refusal, [answer]))) return signal.aborted || location.replace("#table");
      memory.entries = memory.entries.slice(0, accepted);
    }
    this.layout = new Layout(this.kit, (cell) => this.tapCell(cell));
    this.layout.element.classList.add("real");
    this.layout.piles.parentElement.hidden = true; // whose a card was is not known
    this.layout.board.turn(memory.quarters);
    addEventListener("keydown", (event) => this.press(event), { signal });
    this.draw();
  }

  judge(entries) {
    return post("table/state", { ...this.memory.choice, entries });
  }

  get isFollowing() {
    return !this.memory.tab;
  }

  // Changes are made in the order of the taps, and kept only if the server finds them possible.
  change(edit) {
    const attempt = async () => {
      const wanted = edit(this.memory.entries);
      const state = await this.judge(wanted.entries);
      if (this.signal.aborted) return;
      if (state.refusal) return tell(state.refusal);
      Object.assign(this.memory, wanted);
      Object.assign(this, { state, card: null, isTurningIn: false });
    };
    this.queue = this.queue.then(attempt).catch(report).finally(() => this.draw());
  }

  // `entry` may be a function, which is called once the earlier taps have been judged.
  enter(entry, changes) {
    this.change((entries) => ({ entries: [...entries, entry.call?.() ?? entry], ...changes }));
  }

  // A correction is undone on the tab that shows it.
  undo() {
    this.change((entries) => ({ entries: entries.slice(0, -1), tab: entries.length ? tabOf(entries.at(-1)) : this.memory.tab }));
  }

  show(tab) {
    Object.assign(this.memory, { tab }, !tab && { begun: true });
    this.draw(Object.assign(this, { card: null, isTurningIn: false }));
    scrollTo(0, 0);
  }

  tapCell(cell) {
    if (!this.isFollowing) return this.editor.tapCell(cell);
    if (this.locks.chosen) return this.locks.reach(cell);
    if (this.state.stage === "drew") return tell("First tap the card that came off the deck.");
    if (this.state.stage === "take") return tell("First tap the card that was taken.");
    // A cell alone stands for its own card, and so is still right once the board has been mended.
    const isOwn = this.kit.cells.some(({ name, card }) => name === cell && card === this.card);
    this.enter(this.card && !(isOwn && !(cell in this.state.position.chips)) ? `${this.card} ${cell}` : cell);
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
      document.getElementById(`${this.state.stage === "take" ? "take" : "card"}-${event.key - 1}`)?.click();
      this.layout.board.firstLit()?.focus();
    }
  }

  draw() {
    if (this.signal.aborted) return;
    const { kit, layout, memory, state, card, isFollowing } = this;
    const { position } = state;
    const question = { ...memory.choice, entries: memory.entries, coach: chosenCoach(kit, memory) };
    this.advice.ask(isFollowing && state.canAdvise ? question : null, (body) => post("table/advice", body));
    this.locks.offer(isFollowing ? state.choices : [], this.advice.answer);
    const plays = state.choices.filter((move) => move.card === card && move.cell);
    const lit = card && state.canAdvise ? new Set(plays.map(({ cell }) => cell)) : this.locks.lit;
    const wasPlaying = document.activeElement.matches("body, .picker *, .turn > .row:not(.title) *");
    const heat = [...heatMap(this.advice.answer, card)].filter(([, { rank }]) => card || rank <= LISTED_MOVES);
    layout.board.show(position, lit, new Map(heat));
    layout.showPublic({ ...position, seats: position.seats.map((seat) => ({ ...seat, discards: [] })) }, []);
    layout.turn.dataset.stage = isFollowing ? state.stage : "editing";
    layout.turn.dataset.entries = state.accepted;
    redraw(layout.turn, this.titleRow(), isFollowing ? this.entryPanel() : this.editor.panel());
    layout.coach.hidden = !isFollowing;
    redraw(layout.coach,
      adviceSummary(this.advice, kit, position.seats[0]),
      field("Coach", coachChooser(kit, memory, () => this.draw())),
      state.guessed > 0 && html("p", { id: "assumed", class: "note" }, this.editor.guesses));
    redraw(layout.tools, isFollowing && !["drew", "over"].includes(state.stage) && this.editor.deckButton(),
      html("a", { class: "button quiet", href: "#table" }, "Another game"));
    announce(`${position.log.at(-1)?.text ?? ""} ${document.getElementById("heading").textContent}`);
    const shown = `${layout.turn.dataset.stage} ${state.accepted} ${this.isTurningIn}`;
    const isLost = wasPlaying || document.activeElement === document.body || state.stage === "drew";
    if (shown !== this.shown && isLost) moveFocus(".picker button", ".turn .option", "#take-0", "#draw", ".cell[tabindex='0']");
    this.shown = shown;
  }

  titleRow() {
    const { kit, memory, state, layout } = this;
    const { seats, toMove, outcome, winner } = state.position;
    const titles = () => {
      if (!this.isFollowing) return [null, this.editor.title];
      if (state.stage === "drew") return kit.draft ? [null, "What was turned up?"] : [0, "What did you draw?"];
      if (outcome) return [winner, outcome];
      const { name, team } = seats[toMove];
      const task = { lock: "sequence", take: "new card" }[state.stage] ?? "move";
      return [team, this.isTurningIn ? "Which card is dead?" : `${whose(name)} ${task}`];
    };
    const turn = () => this.draw(layout.board.turn((memory.quarters = (memory.quarters + 1) % 4)));
    return html("div", { class: "row title" },
      heading(kit, ...titles()),
      tool("turn-board", "turn", "Turn the board", turn),
      tool("undo", "undo", "Undo", () => this.undo(), !state.accepted),
      this.isFollowing ? tool("correct", "pencil", "Correct the position", () => this.show("chips")) : this.editor.doneButton());
  }

  entryPanel() {
    const { kit, state } = this;
    const latest = html("small", {}, state.position.log.at(-1)?.text);
    const entry = (id, text, move = id) => button(id, () => this.enter(move), {}, text);
    if (state.stage === "drew") {
      return [html("p", {}, latest, kit.draft > 0 && html("small", {}, ` Face up: ${state.position.draft.length} of ${kit.draft}.`)), picker(kit, (card) => this.enter(card)), this.editor.deckButton()];
    }
    if (this.isTurningIn) {
      return [
        picker(kit, (card) => this.enter(`dead ${card}`), { specials: false }),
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
      this.locks.chosen && this.locks.buttons(),
      state.stage === "take" && takeButtons(kit, state.position, this.advice.answer, (move) => this.enter(move)),
      buttons.length > 0 && html("div", { class: "row" }, buttons),
      this.handButtons(),
    ];
  }

  get prompt() {
    const { state, advice, card } = this;
    if (state.stage === "over") return "";
    if (state.stage === "lock") return "Which chips are the sequence?";
    if (state.stage === "take" && !state.canAdvise) return "Tap the card that was taken.";
    if (state.stage.endsWith("draw")) return state.stage === "draw" ? "Was a card drawn?" : "Was a card drawn, at the last chance?";
    if (!state.canAdvise) return card ? "Tap the cell where it went." : "Tap the cell played, or the chip taken off.";
    if (card) return state.turn.cards[state.position.hands[0].cards.indexOf(card)].note;
    if (!advice.answer) return advice.error || "The coach is thinking…";
    return html("span", { id: "best" },
      "Best: ", html("b", {}, advice.answer.moves[0].title), `. Your chance: ${percent(advice.answer.chance)}.`);
  }

  handButtons() {
    const { kit, state } = this;
    const { cards } = state.position.hands[0];
    const best = advisedCard(this.advice.answer);
    const canChoose = state.canAdvise && state.stage === "play";
    const cardButton = (card, slot) => {
      const dead = state.turn?.cards[cards.indexOf(card)]?.dead;
      const choose = () => (canChoose ? this.choose(card) : tell("It is not your turn to play a card."));
      return handCard(kit, card, slot, { chosen: canChoose && card === this.card, dead, advised: card === best }, choose);
    };
    return html("div", { class: "hand", role: "group", "aria-label": "Hand" }, sortedCards(kit, cards).map(cardButton));
  }
}
