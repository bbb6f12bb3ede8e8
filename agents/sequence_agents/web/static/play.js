// A game in play. The server decides everything; this shows its state and sends the clicks.

import { get, post, remembered } from "./api.js";
import { Consultation, adviceSummary, chosenCoach, coachControls, heatMap } from "./coach.js";
import { announce, button, html, icon, isShortcut, picture, redraw, tell } from "./dom.js";
import { Layout, cardPicture, chipOf, heading, loadKit } from "./layout.js";

const BOT_PAUSE_MS = 650; // so that the eye can follow; none for those who ask for less motion
const RETRY_MS = 2000;
const PATIENCE_SECONDS = 5;
const DOUBLED = "That click came twice; the second changed nothing.";
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export class Play {
  constructor(path, signal, onOver) {
    Object.assign(this, { path, signal, onOver });
    // `slot` is the place in the hand of the card that was chosen at `version`.
    this.memory = remembered(path, { slot: null, version: null, coaching: false });
    this.advice = new Consultation(() => this.draw());
  }

  async open(state) {
    this.kit = await loadKit(this.path);
    if (this.signal.aborted) return;
    this.layout = new Layout(this.kit, (cell, event) => this.clickCell(cell, event));
    addEventListener("keydown", (event) => this.press(event), { signal: this.signal });
    this.signal.addEventListener("abort", () => clearTimeout(this.timer));
    this.update(state);
  }

  update(state) {
    const before = this.state;
    if (this.signal.aborted || state.version < before?.version) return;
    this.state = state;
    clearTimeout(this.timer);
    if (state.stage === "over") return void this.onOver();
    // A thinking bot changes nothing on the screen but for the two remarks on its slowness.
    const look = ({ version, thinking }) => [version, thinking > 0, thinking > PATIENCE_SECONDS].join();
    if (!before || look(before) !== look(state)) this.draw();
    if (state.stage === "bot") this.awaitBot(state.thinking || calm.matches ? 0 : BOT_PAUSE_MS);
  }

  awaitBot(delay) {
    this.timer = setTimeout(async () => {
      try {
        this.update(await post(`${this.path}/bot`, { version: this.state.version }));
      } catch (error) {
        if (this.signal.aborted) return;
        tell(error.message);
        if (error.status === 0) this.awaitBot(RETRY_MS);
      }
    }, delay);
  }

  async act(action, event, fields = {}) {
    if (this.acting || event.detail > 1) return tell(DOUBLED);
    this.acting = true;
    tell(""); // now, and not with the answer, which would wipe out the word on a doubled click
    try {
      this.update(await post(`${this.path}/${action}`, { version: this.state.version, ...fields }));
    } catch (error) {
      tell(error.message);
      if (error.status === 409) this.update(await get(this.path));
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
    return turn.moves.some(({ kind }) => kind === "draw") ? "First draw a card, or wait." : null;
  }

  choose(slot, byKeyboard) {
    if (slot !== null && this.obstacle) return tell(this.obstacle);
    Object.assign(this.memory, { slot, version: this.state.version });
    this.draw();
    const target = this.layout.board.firstLit();
    if (byKeyboard) (target ?? document.getElementById("dead"))?.focus();
    else target?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  clickCell(cell, event) {
    if (event.detail > 1) return tell(DOUBLED);
    if (this.obstacle) return tell(this.obstacle);
    if (this.card) return this.act("move", event, { move: `${this.card} ${cell}` });
    const own = this.state.turn.moves.find((move) => move.cell === cell && move.kind === "card");
    return own ? this.choose(this.hand.indexOf(own.card), false) : tell("Choose a card first.");
  }

  press(event) {
    if (!isShortcut(event)) return;
    if (/^[1-9]$/.test(event.key) && event.key <= this.hand.length) {
      this.choose(event.key - 1, true);
    } else if (event.key === "Escape" && this.card) {
      const { slot } = this;
      this.choose(null, false);
      document.getElementById(`card-${slot}`).focus();
    } else if (event.key.toLowerCase() === "c") {
      document.getElementById("coach")?.click();
    }
  }

  draw() {
    if (this.signal.aborted) return;
    const { kit, layout, memory, state, card } = this;
    const advised = memory.coaching && state.stage === "person";
    const question = { coach: chosenCoach(kit, memory), version: state.version };
    this.advice.ask(advised ? question : null, (query) => get(`${this.path}/advice`, query));
    const plays = state.turn?.moves.filter((move) => move.card === card && move.cell);
    const lit = card ? new Set(plays.map(({ cell }) => cell)) : null;
    layout.board.show(state.position, lit, heatMap(this.advice.answer, card));
    layout.showPublic(state.position, state.notices);
    layout.turn.dataset.stage = state.stage;
    layout.turn.dataset.version = state.version;
    const { name, team } = state.position.seats[state.position.toMove];
    redraw(layout.turn, this[`${state.stage}Panel`](name, team));
    redraw(layout.coach, coachControls(kit, memory, () => this.draw()), adviceSummary(this.advice));
    redraw(layout.tools,
      button("save", () => this.save(), { class: "quiet" }, "Save"),
      button("resign", (event) => confirm("Give this game up?") && this.act("resign", event),
        { class: "quiet", disabled: state.stage !== "person" }, "Give up"));
    const title = document.getElementById("heading");
    announce(`${state.position.log.at(-1)?.text ?? ""} ${title.textContent}`);
    // On the heading, not on a button: a second Enter must not lift the next player's curtain.
    if (document.activeElement === document.body || (this.turnShown !== state.version && this.onBoard)) {
      title.focus({ preventScroll: true });
    }
    this.turnShown = state.version;
  }

  get onBoard() {
    return this.layout.board.element.contains(document.activeElement);
  }

  actionButton(id, symbol, text, action, fields, kind = "primary") {
    return button(id, (event) => this.act(action, event, fields), { class: kind }, icon(symbol), text);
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
    return [
      heading(this.kit, team, `${name} is thinking`),
      this.handButtons(),
      html("p", { class: "prompt busy" },
        thinking ? "A bot's first move can take a while, as its code is compiled" : position.log.at(-1)?.text),
      thinking > PATIENCE_SECONDS &&
        this.actionButton("replace-bot", "next", "Let greedy take this seat", "replace-bot", {}, "quiet"),
    ];
  }

  personPanel(name, team) {
    const { turn, people, position } = this.state;
    const offers = {
      dead: ["swap", "Turn it in"],
      pass: ["next", "Pass"],
      draw: ["draw", "Draw a card"],
      wait: ["pause", "Wait"],
    };
    const offered = turn.moves.filter(({ cell, card }) => !cell && (!card || card === this.card));
    const offer = ({ kind, text }) =>
      this.actionButton(kind, ...offers[kind], "move", { move: text }, kind === "wait" ? "" : "primary");
    return [
      heading(this.kit, team, people.length > 1 ? `${name}, your turn` : "Your turn"),
      this.handButtons(),
      html("p", { class: "prompt" },
        this.card ? turn.cards[this.slot].note : turn.prompt,
        !this.card && html("small", {}, position.log.at(-1)?.text)),
      offered.length > 0 && html("div", { class: "row" }, offered.map(offer)),
    ];
  }

  handButtons() {
    const best = this.advice.answer?.moves[0].card;
    const cardButton = (card, slot) => {
      const dead = this.state.turn?.cards[slot]?.dead;
      const attributes = {
        class: ["card", dead && "dead", card === best && "advised"].filter(Boolean).join(" "),
        "aria-pressed": String(slot === this.slot),
        "aria-label": `${this.kit.cards.get(card).title}${dead ? ", dead" : ""}`,
      };
      const choose = (event) => this.choose(slot, event.detail === 0);
      return button(`card-${slot}`, choose, attributes,
        cardPicture(this.kit, card), dead ? icon("swap") : card === best && icon("bulb"));
    };
    return html("div", { class: "hand", role: "group", "aria-label": "Hand" }, this.hand.map(cardButton));
  }

  async save() {
    try {
      const { path } = await post(`${this.path}/save`);
      tell(`Saved as ${path}. To play on from it later: sequence play --resume FILE`);
    } catch (error) {
      tell(error.message);
    }
  }
}
