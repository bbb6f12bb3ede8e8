// What a game in play and a replay both show: the board, the teams, the discards and the moves.

import { get } from "./api.js";
import { Board } from "./board.js";
import { html, picture, redraw } from "./dom.js";

export async function loadKit(path, query) {
  const kit = await get(`${path}/kit`, query);
  return { ...kit, cards: new Map(kit.cards) };
}

export function cardPicture(kit, card) {
  const { picture: drawing, title } = kit.cards.get(card);
  return picture(drawing, { alt: title, title });
}

export const chipOf = (kit, team) => picture(kit.teams[team].chip, { class: "token" });

export const heading = (kit, team, text) =>
  html("h1", { id: "heading", tabindex: -1 }, team !== null && chipOf(kit, team), html("span", {}, text));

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
    redraw(document.querySelector("main"),
      html("div", { class: "game" }, this.teams, this.turn, this.board.element, extras));
  }

  showPublic(position, notices) {
    const { kit } = this;
    document.getElementById("subtitle").textContent = `${kit.name} · deck ${position.deck}`;
    redraw(this.teams,
      kit.teams.map((_, team) => this.teamCard(position, team)),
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
    const score = `${kit.teams[team].name}: ${sequences} of ${kit.toWin} sequences`;
    const player = ({ name, held, discards }) =>
      html("li", {},
        html("span", { class: "name", title: `${name} holds ${held} cards` }, name),
        held < kit.handSize && !position.outcome && html("small", {}, `holds ${held}`),
        discards.length > 0 && cardPicture(kit, discards.at(-1)));
    return html("div", { class: active ? "team active" : "team" },
      chipOf(kit, team),
      html("div", {},
        html("ul", {}, position.seats.filter((seat) => seat.team === team).map(player)),
        html("small", { title: score },
          html("b", { class: sequences ? "scored" : "" }, `${sequences} of ${kit.toWin}`),
          ` · ${chipsLeft} chips`)));
  }
}
