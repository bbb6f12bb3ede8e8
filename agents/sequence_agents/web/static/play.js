// A game in play. The server decides everything; this shows its state and sends the clicks.

import { get, post, remembered, report, tellOtherTabs } from "./api.js";
import { Consultation, adviceSummary, chosenCoach, coachControls, heatMap } from "./coach.js";
import {
  announce, askWhich, button, closeQuestion, html, icon, isShortcut, moveFocus, picture, redraw, tell,
} from "./dom.js";
import {
  Layout, LockChoice, USUAL_PACE, advisedCard, cardPicture, chipOf, handCard, heading, paceChooser, readKit, takeButtons,
} from "./layout.js";

const BOT_PAUSE_MS = 650; // so that the eye can follow; none for those who ask for less motion
const RETRY_MS = 1000;
const PATIENCE_SECONDS = 5;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export class Play {
  constructor(path, signal, onOver) {
    Object.assign(this, { path, signal, onOver });
    // `slot` is the place in the hand of the card that was chosen at `version`.
    this.memory = remembered(path, { slot: null, version: null, coaching: false, pace: USUAL_PACE });
    // The table's, of the last curtain lifted on this very screen. Stored, it would outlive the screen.
    this.revealedAt = null;
    this.advice = new Consultation(() => this.draw(), signal);
    this.locks = new LockChoice(() => this.draw(), (move) => this.act("move", { move }));
  }

  async open(state) {
    this.kit = readKit(await get(`${this.path}/kit`));
    if (this.signal.aborted) return;
    this.layout = new Layout(this.kit, (cell) => this.clickCell(cell));
    addEventListener("keydown", (event) => this.press(event), { signal: this.signal });
    document.addEventListener("visibilitychange", () => this.coverIfHidden(), { signal: this.signal });
    this.signal.addEventListener("abort", () => clearTimeout(this.timer));
    this.update(state);
  }

  // What the server says unasked, which is news only if another tab has acted.
  hear(state) {
    if (!this.acting && state.version > this.table.version) this.update(state);
  }

  // A tab in the background is not told of moves in time, so it keeps no shared hand on show.
  coverIfHidden() {
    if (!document.hidden) return;
    this.revealedAt = null;
    closeQuestion();
    this.draw();
  }

  // The table as this tab may show it.
  get state() {
    const { table } = this;
    const isCovered = table.shared && table.stage === "person" && table.revealedAt !== this.revealedAt;
    return isCovered ? { ...table, stage: "curtain", turn: null, position: { ...table.position, hands: [] } } : table;
  }

  update(table) {
    const before = this.table;
    if (this.signal.aborted || table.version < before?.version) return;
    this.table = table;
    if (table.version !== before?.version) closeQuestion(); // which was put to whoever was to move
    if (table.stage === "over") return void this.onOver();
    this.draw();
    this.awaitBot();
  }

  get isWatching() {
    return this.table.people.length === 0;
  }

  // `stepFrom` is the version at which one move of a paused table was asked for.
  get isPaused() {
    return this.table.paused && this.stepFrom !== this.table.version;
  }

  awaitBot(leastPause = 0) {
    const { table, memory } = this;
    clearTimeout(this.timer);
    if (table.stage !== "bot" || this.isPaused || this.signal.aborted) return;
    const pace = this.isWatching ? memory.pace : calm.matches ? 0 : BOT_PAUSE_MS;
    const ask = () => post(`${this.path}/bot`, { version: table.version, step: table.paused }).then(
      (news) => this.update(news),
      (error) => this.awaitBot(RETRY_MS, report(error)));
    this.timer = setTimeout(ask, Math.max(leastPause, table.thinking || table.paused ? 0 : pace));
  }

  async act(action, fields = {}) {
    if (this.acting) return;
    this.acting = true;
    try {
      const { version, stage, revealedAt } = this.table;
      const isUp = action === "reveal" && stage === "person"; // lifted on another screen
      const table = isUp ? await get(this.path) : await post(`${this.path}/${action}`, { version, ...fields });
      if (action === "reveal") this.revealedAt = isUp ? revealedAt : table.revealedAt;
      tellOtherTabs();
      this.update(table);
    } catch (error) {
      report(error);
      if (error.status === 409) await get(this.path).then((table) => this.update(table), report);
    } finally {
      this.acting = false;
    }
  }

  get hand() {
    return this.state.position.hands[0]?.cards ?? [];
  }

  get slot() {
    return this.memory.version === this.state.version ? this.memory.slot : null;
  }

  get card() {
    return this.hand[this.slot];
  }

  // Why no card can be chosen now, if that is so.
  get obstacle() {
    const { stage, turn, position } = this.state;
    if (stage === "cut") return "Start the game first.";
    if (stage === "curtain") return "Look at your hand first.";
    if (stage === "bot") return `It is the turn of ${position.seats[position.toMove].name}.`;
    return turn.phase === "play" ? null : turn.prompt;
  }

  choose(slot, byKeyboard) {
    if (slot !== null && this.obstacle) return tell(this.obstacle);
    Object.assign(this.memory, { slot, version: this.state.version });
    this.draw();
    const target = this.layout.board.firstLit();
    if (byKeyboard) (target ?? document.getElementById("dead"))?.focus();
    else target?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  clickCell(cell) {
    if (this.locks.chosen) return this.locks.reach(cell);
    if (this.obstacle) return tell(this.obstacle);
    if (this.card) return this.act("move", { move: `${this.card} ${cell}` });
    const own = this.state.turn.moves.find((move) => move.cell === cell && move.kind === "card");
    return own ? this.choose(this.hand.indexOf(own.card), false) : tell("Choose a card first.");
  }

  press(event) {
    if (!isShortcut(event)) return;
    if (/^[1-9]$/.test(event.key) && this.state.turn?.phase === "take") {
      if (!event.repeat) document.getElementById(`take-${event.key - 1}`)?.click();
    } else if (/^[1-9]$/.test(event.key) && event.key <= this.hand.length) {
      event.preventDefault();
      this.choose(event.key - 1, true);
    } else if (event.key === "Escape" && this.card) {
      const { slot } = this;
      this.choose(null, false);
      document.getElementById(`card-${slot}`).focus();
    } else if (event.key.toLowerCase() === "c") {
      event.preventDefault();
      document.getElementById("coach")?.click();
    }
  }

  draw() {
    if (this.signal.aborted) return;
    const { kit, layout, memory, state, card } = this;
    const advised = memory.coaching && state.stage === "person";
    const question = { coach: chosenCoach(kit, memory), version: state.version };
    this.advice.ask(advised ? question : null, (query) => get(`${this.path}/advice`, query));
    this.locks.offer(state.turn?.moves ?? [], this.advice.answer);
    const plays = state.turn?.moves.filter((move) => move.card === card && move.cell);
    const lit = card ? new Set(plays.map(({ cell }) => cell)) : this.locks.lit;
    const wasPlaying = document.activeElement.matches("body, .board *, .turn :not(.pace *)");
    layout.board.show(state.position, lit, heatMap(this.advice.answer, card));
    layout.showPublic(state.position, state.notices);
    layout.turn.dataset.stage = state.stage;
    layout.turn.dataset.version = state.version;
    const mover = state.position.seats[state.position.toMove];
    redraw(layout.turn, this[`${state.stage}Panel`](mover.name, mover.team));
    layout.coach.hidden = this.isWatching;
    redraw(layout.coach, coachControls(kit, memory, () => this.draw()), adviceSummary(this.advice, kit, mover));
    redraw(layout.tools,
      button("save", () => this.save(), { class: "quiet" }, "Save"),
      !this.isWatching && button("resign", () => this.giveUp(mover.name),
        { class: "quiet", disabled: state.stage !== "person" }, "Give up"));
    announce(`${state.position.log.at(-1)?.text ?? ""} ${document.getElementById("heading").textContent}`);
    const shown = `${state.version} ${state.stage}`;
    // Never on to the curtain's button: a second Enter must not lift it.
    if (wasPlaying && shown !== this.shown) moveFocus(".turn .option", "#draw", "[data-stage=person] .card", "#pass");
    this.shown = shown;
  }

  async giveUp(name) {
    const { version, shared, position } = this.table;
    const title = shared ? `${name}, give this game up?` : "Give this game up?";
    const action = await (position.seats.length === 2
      ? askWhich(title, "The other player wins.", [["end", "Give up"]])
      : askWhich(title, "Giving up ends the game for everyone at the table. Or a bot can take your seat, and the others play on.",
        [["leave", "Let greedy take my seat"], ["end", "End the game for everyone"]]));
    if (action) this.act(action === "end" ? "resign" : action, { version });
  }

  actionButton(id, symbol, text, action, fields, kind = "primary") {
    return button(id, () => this.act(action, fields), { class: kind }, icon(symbol), text);
  }

  cutPanel() {
    const { kit } = this;
    const { cut, position } = this.state;
    const drawn = ([seat, card]) =>
      html("figure", {}, cardPicture(kit, card),
        html("figcaption", {}, chipOf(kit, position.seats[seat].team), position.seats[seat].name));
    return [
      heading(kit, position.seats[position.toMove].team, "The cut for deal"),
      cut.rounds.map((round) => html("div", { class: "cut" }, round.map(drawn))),
      html("p", {}, cut.story),
      html("p", { class: "note" }, kit.goal),
      this.actionButton("start", "play", "Start", "start", {}, "primary big"),
    ];
  }

  curtainPanel(name, team) {
    const { kit } = this;
    const { held } = this.state.position.seats[this.state.position.toMove];
    return [
      heading(kit, team, `${name} is next`),
      html("div", { class: "hand" }, Array.from({ length: held }, () => picture(kit.back))),
      html("p", { class: "note" }, "Hands are secret, from team-mates too. Everyone else, look away."),
      this.actionButton("reveal", "eye", "Show my hand", "reveal", {}, "primary big"),
    ];
  }

  botPanel(name, team) {
    const { thinking, position } = this.state;
    const { isPaused } = this;
    return [
      heading(this.kit, team, isPaused ? `Paused: ${name} is next` : `${name} is thinking`),
      this.handButtons(),
      this.isWatching && this.paceControls(),
      html("p", { class: isPaused ? "prompt" : "prompt busy" },
        thinking && !isPaused ? "A bot's first move can take a while, as its code is compiled" : position.log.at(-1)?.text),
      thinking > PATIENCE_SECONDS && !isPaused &&
        this.actionButton("replace-bot", "next", "Let greedy take this seat", "replace-bot", {}, "quiet"),
    ];
  }

  paceControls() {
    const { paused } = this.table;
    const step = () => this.update(this.table, (this.stepFrom = this.table.version));
    return html("div", { class: "row pace" },
      button("pause", () => this.act(paused ? "go-on" : "pause"), {}, icon(paused ? "play" : "pause"), paused ? "Go on" : "Pause"),
      button("one-move", step, { disabled: !paused, "data-repeats": true }, icon("next"), "One move"),
      paceChooser(this.memory, () => this.awaitBot()));
  }

  personPanel(name, team) {
    const { turn, shared, position } = this.state;
    const offers = {
      dead: ["swap", "Turn it in"],
      pass: ["next", "Pass"],
      draw: ["draw", "Draw a card"],
      wait: ["pause", "Wait"],
    };
    const offered = turn.moves.filter(({ cell, card }) => !cell && (!card || card === this.card));
    const offer = ({ kind, text }) =>
      this.actionButton(kind, ...offers[kind], "move", { move: text }, kind === "wait" ? "" : "primary");
    const task = turn.phase === "take" ? "Take a card" : "Your turn";
    return [
      heading(this.kit, team, shared ? `${name}, ${task.toLowerCase()}` : task),
      turn.phase === "take" && takeButtons(this.kit, position, this.advice.answer, (move) => this.act("move", { move })),
      this.handButtons(),
      html("p", { class: "prompt" },
        this.card ? turn.cards[this.slot].note : turn.prompt,
        !this.card && position.log.slice(this.kit.draft ? -2 : -1).map(({ text }) => html("small", {}, text))),
      offered.length > 0 && html("div", { class: "row" }, offered.map(offer)),
      this.locks.chosen && this.locks.buttons(),
    ];
  }

  handButtons() {
    const best = advisedCard(this.advice.answer);
    const cardButton = (card, slot) => {
      const marks = { chosen: slot === this.slot, dead: this.state.turn?.cards[slot]?.dead, advised: card === best };
      const choose = (event) => this.choose(marks.chosen ? null : slot, event.detail === 0 && !marks.chosen);
      return handCard(this.kit, card, slot, marks, choose);
    };
    return html("div", { class: "hand", role: "group", "aria-label": "Hand" }, this.hand.map(cardButton));
  }

  save() {
    const saved = ({ path }) => tell(`Saved as ${path}. It is listed under New game.`);
    post(`${this.path}/save`).then(saved, report);
  }
}
