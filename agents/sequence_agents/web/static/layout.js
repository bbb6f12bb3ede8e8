// What every screen with a board shows: the board, the teams, the discards and the moves.

import { Board } from "./board.js";
import { button, html, icon, mount, picture, redraw, select, toggle } from "./dom.js";

export const readKit = (kit) => ({ ...kit, cards: new Map(kit.cards) });

export function cardPicture(kit, card) {
  const { picture: drawing, title } = kit.cards.get(card);
  return picture(drawing, { alt: title, title });
}

export const chipOf = (kit, team) => picture(kit.teams[team].chip, { class: "token" });

export const heading = (kit, team, text) =>
  html("h1", { id: "heading", tabindex: -1 }, team !== null && chipOf(kit, team), html("span", {}, text));

const PACES = [[2000, "slow"], [800, "normal"], [250, "fast"], [0, "fastest"]];
export const USUAL_PACE = 800; // milliseconds between moves

export const paceChooser = (memory, onChange) =>
  Object.assign(select("pace", PACES, memory.pace, (pace) => onChange((memory.pace = pace))), { ariaLabel: "Speed" });

export function handCard(kit, card, slot, { chosen, dead, advised }, onclick) {
  const attributes = {
    class: ["card", dead && "dead", advised && "advised"].filter(Boolean).join(" "),
    "aria-label": `${kit.cards.get(card).title}${dead ? ", dead" : ""}`,
  };
  return toggle(`card-${slot}`, chosen, onclick, attributes,
    cardPicture(kit, card), dead ? icon("swap") : advised && icon("bulb"));
}

// The card in the hand that the coach would use.
export const advisedCard = (advice) => advice?.moves[0].kind !== "take" && advice?.moves[0].card;

// The face-up cards, when one is to be taken.
export const takeButtons = (kit, { draft }, advice, onTake) =>
  html("div", { class: "takes hand", role: "group", "aria-label": "Take a card" }, draft.map((card, slot) =>
    button(`take-${slot}`, () => onTake(`take ${card}`), { class: "card", "aria-label": `Take the ${kit.cards.get(card).title}` },
      cardPicture(kit, card), card === advice?.moves[0].card && icon("bulb"))));

// Choosing which chips of a longer run lock: one choice is lit on the board until it is confirmed.
export class LockChoice {
  constructor(onChange, onLock) {
    Object.assign(this, { onChange, onLock });
  }

  // Until one is picked, the coach's best is lit.
  offer(moves, advice) {
    this.moves = moves.filter(({ kind }) => kind === "lock");
    this.values = new Map(advice?.moves.map((move) => [move.text, move]));
    const named = (wanted) => this.moves.find(({ text }) => text === wanted);
    this.picked = named(this.picked?.text);
    this.chosen = this.picked ?? named(advice?.moves[0].text) ?? this.moves[0];
  }

  get lit() {
    return this.chosen && new Set(this.chosen.cells);
  }

  // A tap on a chip outside the lit ones moves them to take it in.
  reach(cell) {
    const holding = this.moves.filter(({ cells }) => cells.includes(cell));
    if (holding.length) this.picked = holding.includes(this.chosen) ? this.chosen : holding[0];
    this.onChange();
  }

  buttons() {
    const option = (move) => {
      const { rank, shown } = this.values.get(move.text) ?? {};
      return toggle(`lock-${move.cell}`, move === this.chosen, () => this.onChange((this.picked = move)), { class: "option" },
        rank === 1 && icon("bulb"), html("span", {}, `${move.cell} to ${move.cells.at(-1)}`, shown && html("small", {}, shown)));
    };
    return html("div", { class: "row locks" }, this.moves.map(option),
      button("lock", () => this.onLock(this.chosen.text), { class: "primary" }, icon("lock"), "Lock"));
  }
}

export class Layout {
  constructor(kit, onCell) {
    this.kit = kit;
    this.board = new Board(kit, onCell);
    this.teams = html("section", { class: "teams", "aria-label": "Teams" });
    this.turn = html("section", { class: "panel turn", "--hand": kit.handSize });
    this.coach = html("section", { class: "panel coach", "aria-label": "Coach" });
    this.tools = html("div", { class: "row tools" });
    this.log = html("ol", { class: "log" });
    this.piles = html("div");
    const history = html("section", { class: "panel history" },
      html("details", { open: true }, html("summary", {}, "Moves"), this.log),
      html("details", {}, html("summary", {}, "Discard piles"), this.piles));
    const extras = html("div", { class: "extras" }, this.coach, this.tools, history);
    this.element = html("div", { class: "game" }, this.teams, this.turn, this.board.element, extras);
    mount(this.element);
    document.getElementById("rules-text").textContent = kit.rules;
  }

  showPublic(position, notices) {
    const { kit } = this;
    document.getElementById("subtitle").textContent = `${kit.name} · deck ${position.deck}`;
    redraw(this.teams,
      kit.teams.map((_, team) => this.teamCard(position, team)),
      kit.draft > 0 && html("div", { class: "draft" }, html("small", {}, "Face up"), position.draft.map((card) => cardPicture(kit, card))),
      notices.map((text) => html("p", { class: "notice" }, text)));
    const entry = ({ team, text }) => html("li", {}, chipOf(kit, team), text);
    redraw(this.log, position.log.map(entry).reverse());
    redraw(this.piles, position.seats.map(({ name, team, discards }) => [
      html("h3", {}, chipOf(kit, team), name),
      html("div", { class: "pile" }, discards.map((card) => cardPicture(kit, card))),
    ]));
  }

  teamCard(position, team) {
    const { kit } = this;
    const { sequences, chipsLeft } = position.scores[team];
    const active = team === (position.winner ?? position.seats[position.toMove]?.team);
    const made = `${Math.min(sequences, kit.toWin)} of ${kit.toWin}`; // one chip can make several
    const player = ({ name, held, discards, known }) =>
      html("li", {},
        html("span", { class: "name" }, name,
          held < kit.handSize && !position.outcome && html("small", {}, ` ${held}\u00a0in\u00a0hand`)),
        kit.draft ? html("span", { class: "known", title: "Taken, and still held" }, known.map((card) => cardPicture(kit, card)))
          : discards.length > 0 && cardPicture(kit, discards.at(-1)));
    return html("div", { class: active ? "team active" : "team" },
      chipOf(kit, team),
      html("div", {},
        html("ul", {}, position.seats.filter((seat) => seat.team === team).map(player)),
        html("small", { title: `${kit.teams[team].name}: ${made} sequences` },
          html("b", { class: sequences ? "scored" : "" }, made),
          ` · ${chipsLeft} chips`)));
  }
}
